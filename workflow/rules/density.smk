"""The MRF as a density of whole images: its likelihood, samples, pools and textures."""

DENSITY = STUDY.density.model_dump(exclude={"max_seeds"})
DENSITY_WORK = f"{RUN}/work/density"
DENSITY_SEEDS = SEEDS[: STUDY.density.max_seeds]
DENSITY_CHAPTER = Chapter(
    name="density",
    title="The MRF as a density of whole images",
    figures=["likelihood", "sweep", "samples", "pools", "textures"],
    tables=["models", "statistics", "banks"],
    files=["density/runs.csv", "density/pictures.npz", "density/textures.npz"],
    sources=[IMAGES],
    skipped_claims={},
    private_files=["density/crops.npz"],  # pixels of the training and held-out images
)


rule fit_densities:
    input:
        unpack(track_job("fit_densities", {"settings": DENSITY, "keep_flat": CONFIG.keep_flat}, listing=IMAGES)),
    output:
        runs=f"{DENSITY_WORK}/runs_{{seed}}.csv",
        samples=f"{DENSITY_WORK}/samples_{{seed}}.csv",
        banks=f"{DENSITY_WORK}/banks_{{seed}}.csv",
        pictures=f"{DENSITY_WORK}/pictures_{{seed}}.npz",
    log:
        f"{RUN}/logs/fit_densities/{{seed}}.log",
    benchmark:
        f"{RUN}/benchmarks/fit_densities/{{seed}}.tsv"
    priority: 1  # the longest jobs start first
    resources:
        mem_mb=scale_by_attempt(1000),
        runtime=scale_by_attempt(30),
    conda:
        ENV
    script:
        "../scripts/fit_densities.py"


rule synthesise_textures:
    input:
        unpack(
            track_job(
                "synthesise_textures",
                {key: DENSITY[key] for key in ("n_filters", "size", "short_steps", "sample_side")},
            )
        ),
    output:
        textures=f"{RUN}/density/textures.npz",
    log:
        f"{RUN}/logs/synthesise_textures.log",
    benchmark:
        f"{RUN}/benchmarks/synthesise_textures.tsv"
    resources:
        mem_mb=scale_by_attempt(500),
        runtime=scale_by_attempt(10),
    conda:
        ENV
    script:
        "../scripts/synthesise_textures.py"


rule evaluate_density:
    input:
        unpack(
            track_job(
                "evaluate_density",
                {"reference": [DENSITY["n_filters"], DENSITY["size"]], "seeds": len(DENSITY_SEEDS)},
            )
        ),
        runs=expand(rules.fit_densities.output.runs, seed=DENSITY_SEEDS),
        samples=expand(rules.fit_densities.output.samples, seed=DENSITY_SEEDS),
        banks=expand(rules.fit_densities.output.banks, seed=DENSITY_SEEDS),
        pictures=expand(rules.fit_densities.output.pictures, seed=0)[0],
    output:
        runs=f"{RUN}/density/runs.csv",
        models=f"{RUN}/density/models.csv",
        statistics=f"{RUN}/density/statistics.csv",
        banks=f"{RUN}/density/banks.csv",
        evidence=f"{RUN}/density/evidence.csv",
        pictures=f"{RUN}/density/pictures.npz",
        crops=f"{RUN}/density/crops.npz",
    log:
        f"{RUN}/logs/evaluate_density.log",
    benchmark:
        f"{RUN}/benchmarks/evaluate_density.tsv"
    resources:
        mem_mb=scale_by_attempt(400),
        runtime=scale_by_attempt(5),
    conda:
        ENV
    script:
        "../scripts/evaluate_density.py"
