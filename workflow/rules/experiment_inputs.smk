"""The input functions of the experiments' rules."""

import json

from scenestats.studies.experiments.config import LIKELIHOOD_SOURCE


def get_experiment_labels(name):
    """Map each model file of an experiment, relative to its directory, to its labels."""
    return {f"models/{key}.npz": fit.labels for key, fit in EXPERIMENT_FITS[name].items()}


def get_experiment_fit_inputs(wildcards, fit, options, modules):
    experiment = EXPERIMENTS[wildcards.run]
    listing = json.loads(Path(record_listing(wildcards.run, fit.dataset)).read_bytes())
    if (count := len(listing["paths"])) < experiment.part_count:
        sys.exit(
            f"error: experiments.{wildcards.run}: {fit.dataset} has {count} files or clips, too few "
            f"to split between {experiment.part_count} seeds; lower seeds, or set split: false"
        )
    options["selection"] = {
        "seed": fit.labels["seed"],
        "part_count": experiment.part_count,
        "shuffle_frames": experiment.datasets[fit.dataset].shuffle_frames,
    }
    return track_job("fit_model", options, modules=modules, run=wildcards.run, listing=fit.dataset)(wildcards)


def get_tabulation_inputs(wildcards):
    run, seed = wildcards.run, int(wildcards.seed)
    files = [file for file, labels in get_experiment_labels(run).items() if labels["seed"] == seed]
    options = {"files": files, "view": EXPERIMENTS[run].view}
    inputs = track_job("tabulate_filters", options, run=run)(wildcards)
    return inputs | {"models": [f"results/{run}/{file}" for file in files]}


def get_likelihood_inputs(wildcards):
    options, modules = {"file": f"{wildcards.fit}.npz"}, [COMMANDS[get_fit(wildcards).kind].module]
    return track_job(
        "estimate_likelihood", options, modules=modules, run=wildcards.run, listing=LIKELIHOOD_SOURCE
    )(wildcards)


def get_likelihood_table_inputs(wildcards):
    run = wildcards.run
    inputs = track_job("collect_likelihoods", {"labels": get_experiment_labels(run)}, run=run)(wildcards)
    return inputs | {"tables": [f"results/{run}/work/likelihood/models/{key}.csv" for key in EXPERIMENT_FITS[run]]}


def get_analysis_inputs(wildcards):
    run, experiment = wildcards.run, EXPERIMENTS[wildcards.run]
    options = {"labels": get_experiment_labels(run), "view": experiment.view, "min_r2": experiment.min_r2}
    return track_job("analyse_experiment", options, run=run)(wildcards) | {
        "tables": [f"results/{run}/work/filters_{seed}.csv" for seed in range(experiment.seeds)],
        "models": [f"results/{run}/{file}" for file in options["labels"]],
    }


def get_experiment_report_inputs(wildcards):
    run, experiment = wildcards.run, EXPERIMENTS[wildcards.run]
    labels = [*experiment.datasets, *[LIKELIHOOD_SOURCE] * bool(experiment.likelihood)]
    sources = {f"source{index}": label for index, label in enumerate(labels)}
    options = {"config": experiment.dump_resolved(), "sources": sources}
    inputs = track_job("report_experiment", options, run=run, **sources)(wildcards)
    return inputs | {"likelihood": [f"results/{run}/likelihood.csv"] * bool(experiment.likelihood)}


def get_experiment_reports(wildcards):
    if not EXPERIMENTS:
        sys.exit("error: the config has no experiments; add --configfile FILE (see docs/experiments.md)")
    return [f"results/{name}/report.html" for name in EXPERIMENTS]


def get_experiment_publication_inputs(wildcards):
    if any(data.path for experiment in EXPERIMENTS.values() for data in experiment.datasets.values()):
        sys.exit("error: only experiments on public data sets are published")
    options = {"names": list(EXPERIMENTS), "destination": str(PUBLISHED)}
    inputs = track_job("publish_experiments", options)(wildcards)
    return inputs | {"reports": get_experiment_reports(wildcards)}
