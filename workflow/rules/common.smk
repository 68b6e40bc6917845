"""The validated config, and the constants and helpers that all rules share."""

import os
import sys
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from scenestats.errors import InputError
from scenestats.models.registry import COMMANDS
from scenestats.studies.common.chapter import Chapter
from scenestats.studies.common.chapter import read_chapters
from scenestats.studies.common.config import reject_duplicate_keys
from scenestats.studies.common.fingerprints import fingerprint_code
from scenestats.studies.common.job import record_specification
from scenestats.studies.common.slurm import install_sacct_wrapper
from scenestats.studies.config import Config


@contextmanager
def exit_on_input_error():
    try:
        yield
    except InputError as error:
        sys.exit(f"error: {error}")


with exit_on_input_error():
    for config_path in workflow.configfiles:
        reject_duplicate_keys(Path(config_path))
    CONFIG = Config.parse(config, workflow.config_settings.config_args or ())

STUDY = CONFIG.selected_study
EXPERIMENTS = CONFIG.experiments
SEEDS = range(STUDY.seeds)
IS_PUBLIC = CONFIG.data == "public"
RUN = f"results/{CONFIG.run_name}"
PROJECT = Path(os.path.relpath(workflow.basedir))  # relative, so that a move changes no input
PUBLISHED = PROJECT / "results" / "published"
MODULE_CACHE = Path(".snakemake", "scenestats-modules")
ENV = str(Path(workflow.basedir, "envs", "scenestats.yaml"))


wildcard_constraints:
    run=r"[^/]+",
    seed=r"\d+",


def track_job(script, options=None, *, modules=(), run=CONFIG.run_name, job="", **sources):
    """Return an input function, for `unpack`, that reruns a job when its specification changes.

    The specification covers `script` with all it imports, the lazily imported `modules`, library
    versions, the `options` that `start_job` returns, and the contents of the `sources`. Each
    keyword in `sources` becomes an input: the listing of the source of that name, if not None.
    `job` distinguishes rules that share a script and have no wildcards.
    """
    sources = {key: name for key, name in sources.items() if name}

    def get_inputs(wildcards):
        specification = fingerprint_code(PROJECT / f"workflow/scripts/{script}.py", modules, MODULE_CACHE)
        listings = {key: record_listing(run, name) for key, name in sources.items()}
        specification |= {"data": listings, "options": options or {}}
        directory = Path("results", run, "work", "specifications", script, job, *wildcards)
        markers = (CONFIG.get_source(run, name).download_marker for name in sources.values())
        return listings | {
            "downloads": sorted({str(marker) for marker in markers if marker}),
            "specification": record_specification(directory, specification),
        }

    return get_inputs


@cache
def record_listing(run, name):
    with exit_on_input_error():
        return CONFIG.get_source(run, name).record_listing(Path("results", run, "data", name))


def scale_by_attempt(amount):
    """Return a resource request that doubles on each retry."""
    return lambda wildcards, attempt: amount * 2 ** (attempt - 1)


def prefix_run(paths):
    return [f"{RUN}/{path}" for path in paths]


def get_dataset_inputs(wildcards):
    options = {"tile_size": MRF.get_tile_size(max(MRF.sizes)), "keep_flat": CONFIG.keep_flat}
    source = "train400" if wildcards.dataset == "train400" else IMAGES
    return track_job("prepare_dataset", options, listing=source)(wildcards)


def get_fit(wildcards):
    return FITS[f"results/{wildcards.run}/{wildcards.fit}.npz"]


def get_fit_inputs(wildcards):
    fit = get_fit(wildcards)
    options, modules = {"kind": fit.kind, "options": fit.options}, [COMMANDS[fit.kind].module]
    if wildcards.run in EXPERIMENTS:
        return get_experiment_fit_inputs(wildcards, fit, options, modules)
    inputs = track_job("fit_model", options, modules=modules)(wildcards)
    return inputs | {"dataset": DATASET.format(dataset=fit.dataset)}


def select_mrf_fits(**labels):
    """Map the model file of each MRF chapter fit that has these `labels` to all of its labels."""
    return {path: fit.labels for path, fit in MRF_FITS.items() if labels.items() <= fit.labels.items()}


def get_description_inputs(wildcards):
    seed = int(wildcards.seed)
    models = select_mrf_fits(seed=seed)
    options = {"models": models, "random_sizes": MRF.sizes if seed in SEEDS else []}
    options["receptive_field_size"] = max(MRF.sizes) if MRF_CELLS else 0
    foe = MRF_FOE if seed == 0 else None
    return track_job("describe_filters", options, foe=foe)(wildcards) | {"models": list(models)}


def get_refit_inputs(wildcards):
    labels = {"variant": "main", "size": max(MRF.sizes), "seed": int(wildcards.seed)}
    models = select_mrf_fits(model="mrf", **labels) | select_mrf_fits(model="ica", **labels)
    return track_job("fit_heavy_tailed", {"models": models})(wildcards) | {"models": list(models)}


def get_publication_inputs(wildcards):
    if not IS_PUBLIC:
        sys.exit("error: only a study of the public data is published; use --config study=paper")
    options = {
        "run_directory": RUN,
        "destination": str(PUBLISHED),
        "chapters": [chapter._asdict() for chapter in SELECTED_CHAPTERS],
        "configs": {chapter.name: CONFIG.dump_resolved(chapter.name) for chapter in SELECTED_CHAPTERS},
        "chapter_order": [chapter.name for chapter in CHAPTERS],
    }
    files = prefix_run(file for chapter in SELECTED_CHAPTERS for file in chapter.published_files)
    get_inputs = track_job("publish_chapters", options, **{name: name for name in SOURCES})
    return get_inputs(wildcards) | {"files": files}


def get_redrawn_chapters(wildcards):
    with exit_on_input_error():
        chapters = read_chapters(Path(REDRAW_SOURCE))
    return [f"{REDRAW_DESTINATION}/.{chapter.name}" for chapter in chapters]


def print_summary():
    from scenestats.studies.common.summary import format_comparison
    from scenestats.studies.common.summary import format_verdicts

    targets = {job.name for job in workflow.dag.targetjobs}
    if "all" in targets:
        targets |= {chapter.name for chapter in SELECTED_CHAPTERS}
    if chapters := [chapter for chapter in CHAPTERS if chapter.name in targets]:
        print(format_verdicts(Path(RUN), chapters))
    if "all" in targets:
        print(f"Report:  {RUN}/report.html")
        if IS_RERUN:
            print(format_comparison(Path(RUN, "comparison.csv")))
    if "experiments" in targets:
        from scenestats.studies.experiments.report import format_findings

        print(*(format_findings(Path("results", name)) for name in EXPERIMENTS), sep="\n")
    if "figures" in targets:
        print(f"\nFigures: {REDRAW_DESTINATION}\nReport:  {REBUILT_REPORT}")
