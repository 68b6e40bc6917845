import re
from pathlib import Path

import pytest

import scenestats
from scenestats.studies.common.fingerprints import parse_module

PACKAGE = Path(scenestats.__file__).parent
# Each entry may import only from the entries before it.
LAYERS = """errors validation numerics io datasets preprocessing potentials optimization sampling
objectives models restoration analysis plots studies cli""".split()  # noqa: SIM905


def test_every_top_level_package_has_a_layer():
    names = {
        path.relative_to(PACKAGE).parts[0].removesuffix(".py") for path in PACKAGE.rglob("*.py")
    }
    assert names - {"__init__"} <= set(LAYERS)


@pytest.mark.parametrize("package", LAYERS)
def test_imports_follow_the_layer_order(package):
    for path in [*(PACKAGE / package).rglob("*.py"), *PACKAGE.glob(f"{package}.py")]:
        imports = parse_module(path).imports
        assert not any(name.startswith("snakemake") for name in imports), path
        for name in filter(re.compile("scenestats").match, imports):
            layer = [*name.split("."), ""][1]
            assert layer not in LAYERS[LAYERS.index(package) + 1 :], f"{path} imports {name}"
