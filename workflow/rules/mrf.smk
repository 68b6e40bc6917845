"""The MRF paper: describe the filters of its four models and of their variants, and compare them."""

HAS_CHECKS = MRF.check_seeds > 0
MRF_FOE = "foe" if IS_PUBLIC and HAS_CHECKS else None
MRF_CELLS = "physiology" if IS_PUBLIC else None
MRF_SKIPPED = MRF.get_skipped_claims(STUDY.seeds, is_public=IS_PUBLIC)
HAS_POWER = "mrf-4" not in MRF_SKIPPED
CROSSED_SEEDS = range(MRF.check_seeds if MRF_FOE and MRF.crossed else 0)
MRF_TABLES = ["runs", "tuning", "tests", "rotation", "evidence"] + ["sensitivity", "effects"] * HAS_POWER
MRF_TABLES += ["factors"] * bool(CROSSED_SEEDS) + ["physiology", "physiology_histograms"] * IS_PUBLIC
CROSSED_BANKS = ["mrf/factors.npz"] * bool(CROSSED_SEEDS)
EXPORTED_MODELS = {  # the first seed's models, which the figures show
    f"models/{labels['model'] if variant == 'main' else variant}_{labels['size']}.npz": path
    for variant in ("main", "within")
    for path, labels in select_mrf_fits(variant=variant, seed=0).items()
}
MRF_CHAPTER = Chapter(
    name="mrf",
    title="Markov random fields by score matching",
    figures=["filters", "cliques", "banks", "quality", "surrogates", "polar", "histograms", "effects"]
    + ["robustness"] * HAS_POWER
    + ["tiling", "training"]
    + ["checks", "small"] * HAS_CHECKS
    + ["crossed"] * bool(CROSSED_SEEDS)
    + ["bandwidths"] * IS_PUBLIC,
    tables=["tuning", "tests"]
    + ["sensitivity"] * HAS_POWER
    + ["rotation"] * HAS_CHECKS
    + ["factors"] * bool(CROSSED_SEEDS)
    + ["physiology"] * IS_PUBLIC,
    files=["gabors.csv.gz", "mrf/gabors_in_pixels.csv.gz", "mrf/null.csv.gz", "mrf/runs.csv"]
    + ["mrf/curves.csv.gz", *EXPORTED_MODELS, *CROSSED_BANKS]
    + ["mrf/effects.csv"] * HAS_POWER
    + ["mrf/physiology_histograms.csv"] * IS_PUBLIC,
    sources=[IMAGES] + ["train400", "foe"] * bool(MRF_FOE) + [MRF_CELLS] * IS_PUBLIC,
    skipped_claims=MRF_SKIPPED,
    private_files=["mrf/roth_black.npz"] * bool(MRF_FOE),
)


# One job takes all fits of a seed: a single bank needs less time than a job needs to start.
rule describe_filters:
    input:
        unpack(get_description_inputs),
    output:
        table=f"{RUN}/work/mrf/filters_{{seed}}.csv",
    log:
        f"{RUN}/logs/describe_filters/{{seed}}.log",
    benchmark:
        f"{RUN}/benchmarks/describe_filters/{{seed}}.tsv"
    resources:
        mem_mb=scale_by_attempt(600),
        runtime=scale_by_attempt(10),
    conda:
        ENV
    script:
        "../scripts/describe_filters.py"


rule fit_heavy_tailed:
    input:
        unpack(get_refit_inputs),
        dataset=PLAIN_DATASET,
    output:
        table=f"{RUN}/work/mrf/student_{{seed}}.csv",
    log:
        f"{RUN}/logs/fit_heavy_tailed/{{seed}}.log",
    benchmark:
        f"{RUN}/benchmarks/fit_heavy_tailed/{{seed}}.tsv"
    resources:
        mem_mb=scale_by_attempt(800),
        runtime=scale_by_attempt(10),
    conda:
        ENV
    script:
        "../scripts/fit_heavy_tailed.py"


rule cross_factors:
    input:
        unpack(track_job("cross_factors", MRF.crossed and MRF.crossed.model_dump(), foe="foe")),
        datasets=[PLAIN_DATASET, DATASET.format(dataset="raw")],
    output:
        filters=f"{RUN}/work/mrf/crossed_{{seed}}.csv",
        similarity=f"{RUN}/work/mrf/similarity_{{seed}}.csv",
        banks=f"{RUN}/work/mrf/crossed_{{seed}}.npz",
    log:
        f"{RUN}/logs/cross_factors/{{seed}}.log",
    benchmark:
        f"{RUN}/benchmarks/cross_factors/{{seed}}.tsv"
    resources:
        mem_mb=scale_by_attempt(800),
        runtime=scale_by_attempt(20),
    conda:
        ENV
    script:
        "../scripts/cross_factors.py"


rule export_models:
    input:
        unpack(track_job("export_models", {"models": select_mrf_fits(variant="main")}, foe=MRF_FOE)),
        exported=list(EXPORTED_MODELS.values()),
        main=list(select_mrf_fits(variant="main")),
    output:
        exported=prefix_run(EXPORTED_MODELS),
        curves=f"{RUN}/mrf/curves.csv.gz",
        gabors=f"{RUN}/mrf/gabors_in_pixels.csv.gz",
        references=prefix_run(MRF_CHAPTER.private_files),
    log:
        f"{RUN}/logs/export_models.log",
    benchmark:
        f"{RUN}/benchmarks/export_models.tsv"
    resources:
        mem_mb=scale_by_attempt(600),
        runtime=scale_by_attempt(5),
    conda:
        ENV
    script:
        "../scripts/export_models.py"


rule evaluate_mrf:
    input:
        unpack(
            track_job(
                "evaluate_mrf",
                {"min_r2": MRF.min_r2, "skipped": MRF_SKIPPED, "seeds": STUDY.seeds}
                | {"patches": {"main": MRF.n_patches} | MRF.get_sweep()},
                cells=MRF_CELLS,
            )
        ),
        tables=expand(rules.describe_filters.output.table, seed=range(max(STUDY.seeds, MRF.check_seeds)))
        + expand(rules.fit_heavy_tailed.output.table, seed=SEEDS[: MRF.check_seeds])
        + expand(rules.cross_factors.output.filters, seed=CROSSED_SEEDS),
        crossed=expand(rules.cross_factors.output.banks, seed=CROSSED_SEEDS[:1]),
        mrf=list(select_mrf_fits(variant="main", model="mrf", size=max(MRF.sizes))),
        ica=list(select_mrf_fits(variant="main", model="ica", size=max(MRF.sizes))),
        large=list(select_mrf_fits(variant="large")),
    output:
        **{table: f"{RUN}/mrf/{table}.csv" for table in MRF_TABLES},
        gabors=f"{RUN}/gabors.csv.gz",
        null=f"{RUN}/mrf/null.csv.gz",
        crossed=prefix_run(CROSSED_BANKS),
    log:
        f"{RUN}/logs/evaluate_mrf.log",
    benchmark:
        f"{RUN}/benchmarks/evaluate_mrf.tsv"
    resources:
        mem_mb=scale_by_attempt(600),
        runtime=scale_by_attempt(5),
    conda:
        ENV
    script:
        "../scripts/evaluate_mrf.py"
