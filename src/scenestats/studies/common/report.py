"""Render a run as one self-contained HTML page."""

import base64
import io
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import pandas as pd
import yaml
from PIL import Image

from scenestats.datasets.registry import BASE_URLS
from scenestats.studies.common.captions import Captions, format_number
from scenestats.studies.common.chapter import read_chapters
from scenestats.studies.common.summary import summarise_verdicts

MAX_WEBP_SIDE = 16383


class EmbeddedImage(NamedTuple):
    url: str
    width: int
    height: int


def render_page(
    template: Path, run_directory: Path, figure_directory: Path, /, **context: Any
) -> str:
    """Fill ``template``, which extends ``base.html``. It and its captions receive ``context``."""
    captions = Captions(run_directory, template.parent, context)
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(template.parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters |= {
        "number": format_number,
        "yaml": lambda value: yaml.safe_dump(value, sort_keys=False),
    }
    environment.tests["missing"] = pd.isna
    environment.globals |= context | {
        "render_caption": captions.render,
        "select_rows": captions.select_rows,
        "embed_figure": lambda name: _embed_image(figure_directory / f"{name}.png"),
    }
    return environment.get_template(template.name).render()


def render_report(
    template: Path,
    run_directory: Path,
    figure_directory: Path,
    comparison: pd.DataFrame | None = None,
) -> str:
    """Render a study's page. It has the chapters that the run's ``provenance.yaml`` lists."""
    provenance = yaml.safe_load((run_directory / "provenance.yaml").read_bytes())
    chapters = read_chapters(run_directory)
    sources = {name for chapter in chapters for name in chapter.sources}
    return render_page(
        template,
        run_directory,
        figure_directory,
        config=provenance["config"],
        versions=provenance["versions"],
        chapters=chapters,
        base_urls={name: url for name, url in BASE_URLS.items() if name in sources},
        summary=summarise_verdicts(pd.read_csv(run_directory / "verdicts.csv")),
        comparison=comparison,
    )


def _embed_image(path: Path) -> EmbeddedImage:
    """Encode a figure as lossless WebP, which is half the size of its PNG, if that format fits."""
    with Image.open(path) as image:
        content, kind = io.BytesIO(), "webp" if max(image.size) <= MAX_WEBP_SIDE else "png"
        image.convert("RGB").save(content, kind, lossless=True, method=1, quality=25)
        url = f"data:image/{kind};base64,{base64.b64encode(content.getvalue()).decode()}"
        return EmbeddedImage(url, *image.size)
