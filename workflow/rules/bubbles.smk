"""The bubbles slides: each experiment writes its measures, and one rule evaluates the claims."""

BUBBLES = STUDY.bubbles
BUBBLES_SEEDS = SEEDS[: BUBBLES.max_seeds]
CLIPS = "own_video" if CONFIG.video else "davis" if IS_PUBLIC else IMAGES
SOUND = "own_sound" if CONFIG.sound else "sound" if IS_PUBLIC else None
VIDEO_OPTIONS = BUBBLES.video.model_dump() | {"keep_flat": CONFIG.keep_flat}
BUBBLES_CHAPTER = Chapter(
    name="bubbles",
    title="Bubbles: sparseness, topography and time",
    figures=["fields", "sparse", "joint", "bowties", "mixtures", "energy", "sample", "corners"]
    + ["map", "recovery", "pools", "series", "learning", "cells"],
    tables=["models", "pairs", "numbers"],
    files=["bubbles/measures.csv.gz", "bubbles/examples.npz", "bubbles/movie.gif"],
    sources=[name for name in (IMAGES, CLIPS, SOUND) if name],
    skipped_claims=BUBBLES.get_skipped_claims(has_sound=bool(SOUND)),
)

# Each experiment is a rule and a script of the same name: (options, source, data set, seeds).
BUBBLES_EXPERIMENTS = {
    "fit_sparse_codes": (BUBBLES.stills.model_dump(), None, PLAIN_DATASET, [0]),
    "measure_image_dependence": (
        BUBBLES.stills.model_dump(exclude={"max_steps"}) | {"keep_flat": CONFIG.keep_flat},
        IMAGES,
        PLAIN_DATASET,
        BUBBLES_SEEDS,
    ),
    "fit_video_models": (VIDEO_OPTIONS, CLIPS, [], BUBBLES_SEEDS),
    "recover_planted_models": (BUBBLES.planted.model_dump(), None, [], BUBBLES_SEEDS),
    "compare_optimizers": (VIDEO_OPTIONS, CLIPS, [], [0]),
    "measure_sound_dependence": (
        {"n_samples": BUBBLES.stills.n_samples},
        SOUND,
        [],
        BUBBLES_SEEDS if SOUND else [],
    ),
}
BUBBLES_JOBS = [
    f"{RUN}/work/bubbles/{experiment}_{seed}"
    for experiment, (*_, seeds) in BUBBLES_EXPERIMENTS.items()
    for seed in seeds
]

for experiment, (options, source, dataset, _) in BUBBLES_EXPERIMENTS.items():

    rule:
        name:
            experiment
        input:
            unpack(track_job(experiment, options, listing=source)),
            dataset=dataset,
        output:
            measures=f"{RUN}/work/bubbles/{experiment}_{{seed}}.csv",
            arrays=f"{RUN}/work/bubbles/{experiment}_{{seed}}.npz",
        params:
            experiment=experiment,
        log:
            f"{RUN}/logs/{experiment}/{{seed}}.log",
        benchmark:
            f"{RUN}/benchmarks/{experiment}/{{seed}}.tsv"
        # These read every clip or sound first, so an invalid file stops the run early.
        priority: int(experiment in ("fit_video_models", "measure_sound_dependence"))
        resources:
            mem_mb=scale_by_attempt(1500),
            runtime=scale_by_attempt(20),
        conda:
            ENV
        script:
            "../scripts/{params.experiment}.py"


rule evaluate_bubbles:
    input:
        unpack(track_job("evaluate_bubbles", {"skipped": BUBBLES_CHAPTER.skipped_claims, "jobs": BUBBLES_JOBS})),
        measures=[f"{job}.csv" for job in BUBBLES_JOBS],
        examples=[f"{job}.npz" for job in BUBBLES_JOBS if job.endswith("_0")],
    output:
        **{table: f"{RUN}/bubbles/{table}.csv" for table in BUBBLES_CHAPTER.tables},
        evidence=f"{RUN}/bubbles/evidence.csv",
        measures=f"{RUN}/bubbles/measures.csv.gz",
        examples=f"{RUN}/bubbles/examples.npz",
        movie=f"{RUN}/bubbles/movie.gif",
    log:
        f"{RUN}/logs/evaluate_bubbles.log",
    benchmark:
        f"{RUN}/benchmarks/evaluate_bubbles.tsv"
    resources:
        mem_mb=scale_by_attempt(400),
        runtime=scale_by_attempt(5),
    conda:
        ENV
    script:
        "../scripts/evaluate_bubbles.py"
