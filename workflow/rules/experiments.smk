"""The experiments of the config. The rule `fit` trains their models."""

import re

EXPERIMENT_PATTERN = "|".join(map(re.escape, EXPERIMENTS)) or "(?!)"


rule tabulate_filters:
    input:
        unpack(get_tabulation_inputs),
    output:
        table="results/{run}/work/filters_{seed}.csv",
    log:
        "results/{run}/logs/tabulate_filters/{seed}.log",
    benchmark:
        "results/{run}/benchmarks/tabulate_filters/{seed}.tsv"
    resources:
        mem_mb=scale_by_attempt(800),
        runtime=scale_by_attempt(10),
    conda:
        ENV
    script:
        "../scripts/tabulate_filters.py"


rule estimate_likelihood:
    input:
        unpack(get_likelihood_inputs),
        model="results/{run}/{fit}.npz",
    output:
        table="results/{run}/work/likelihood/{fit}.csv",
    log:
        "results/{run}/logs/estimate_likelihood/{fit}.log",
    benchmark:
        "results/{run}/benchmarks/estimate_likelihood/{fit}.tsv"
    resources:
        mem_mb=scale_by_attempt(1000),
        runtime=scale_by_attempt(30),
    conda:
        ENV
    script:
        "../scripts/estimate_likelihood.py"


rule collect_likelihoods:
    input:
        unpack(get_likelihood_table_inputs),
    output:
        table="results/{run}/likelihood.csv",
    wildcard_constraints:
        run=EXPERIMENT_PATTERN,
    log:
        "results/{run}/logs/collect_likelihoods.log",
    localrule: True
    conda:
        ENV
    script:
        "../scripts/collect_likelihoods.py"


rule analyse_experiment:
    input:
        unpack(get_analysis_inputs),
    output:
        gabors="results/{run}/gabors.csv.gz",
        tests="results/{run}/tests.csv",
        summary="results/{run}/summary.csv",
        figures=directory("results/{run}/figures"),
    wildcard_constraints:
        run=EXPERIMENT_PATTERN,
    log:
        "results/{run}/logs/analyse_experiment.log",
    benchmark:
        "results/{run}/benchmarks/analyse_experiment.tsv"
    resources:
        mem_mb=scale_by_attempt(1500),
        runtime=scale_by_attempt(10),
    conda:
        ENV
    script:
        "../scripts/analyse_experiment.py"


rule report_experiment:
    input:
        unpack(get_experiment_report_inputs),
        **rules.analyse_experiment.output,
        template=PROJECT / "workflow/report/experiment.html",
        captions=sorted(PROJECT.glob("workflow/report/experiments/*.rst")),
    output:
        page="results/{run}/report.html",
        provenance="results/{run}/provenance.yaml",
    wildcard_constraints:
        run=EXPERIMENT_PATTERN,
    log:
        "results/{run}/logs/report_experiment.log",
    localrule: True
    conda:
        ENV
    script:
        "../scripts/report_experiment.py"


rule experiments:
    input:
        get_experiment_reports,


rule publish_experiments:
    input:
        unpack(get_experiment_publication_inputs),
    log:
        f"{RUN}/logs/publish_experiments.log",
    localrule: True
    conda:
        ENV
    script:
        "../scripts/publish_experiments.py"
