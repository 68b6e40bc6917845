"""The MRF as a model of whole images: denoise, inpaint, sample, and compare two estimators."""

RESTORATION = STUDY.restoration.model_dump()
RESTORATION_WORK = f"{RUN}/work/restoration"
BANK_SEEDS = SEEDS[: RESTORATION["max_seeds"]]
HAS_BANKS = bool(BANK_SEEDS)
TUNING_IMAGES = CONFIG.select_image_source("train400")
TEST_IMAGES = CONFIG.select_image_source("bsd68")
RESTORATION_FOE = "foe" if IS_PUBLIC else None
REAL_NOISE_SOURCES = ["cc15", "confocal"] if IS_PUBLIC else []
PRIOR_OPTIONS = CONFIG.prior.model_dump(exclude_none=True) | {"device": CONFIG.device}
SMALL_MODEL = f"{RUN}/work/mrf/main/{{model}}_{min(MRF.sizes)}_{{seed}}.npz"
FIRST_MRF = SMALL_MODEL.format(model="mrf", seed=0)
RESTORATION_CHAPTER = Chapter(
    name="restoration",
    title="Denoising, inpainting and sampling",
    figures=["examples", "prior", "scores", "samples"] + ["learners"] * HAS_BANKS,
    tables=["denoising", "real_noise", "inpainting"] + ["banks"] * HAS_BANKS,
    files=["restoration/pictures.npz"] + ["restoration/curves.csv", "restoration/learners.npz"] * HAS_BANKS,
    sources=[name for name in (IMAGES, TUNING_IMAGES, TEST_IMAGES, RESTORATION_FOE, *REAL_NOISE_SOURCES) if name],
    skipped_claims={f"restoration-{n}": "study=paper" for n in [1, 2, 3] * (not HAS_BANKS) + [4] * (not CROSSED_SEEDS)},
)


rule score_denoising:
    input:
        unpack(
            track_job(
                "score_denoising",
                {key: RESTORATION[key] for key in ("tuning", "test")},
                tuning=TUNING_IMAGES,
                test=TEST_IMAGES,
                foe=RESTORATION_FOE,
            )
        ),
        mrf=FIRST_MRF,
    output:
        scores=f"{RESTORATION_WORK}/denoising_{{sigma}}.csv",
    log:
        f"{RUN}/logs/score_denoising/{{sigma}}.log",
    benchmark:
        f"{RUN}/benchmarks/score_denoising/{{sigma}}.tsv"
    resources:
        mem_mb=scale_by_attempt(600),
        runtime=scale_by_attempt(15),
    conda:
        ENV
    script:
        "../scripts/score_denoising.py"


rule score_real_noise:
    input:
        unpack(
            track_job(
                "score_real_noise",
                RESTORATION["test"],
                **{name: name for name in REAL_NOISE_SOURCES},
            )
        ),
    output:
        scores=f"{RUN}/restoration/real_noise.csv",
    log:
        f"{RUN}/logs/score_real_noise.log",
    benchmark:
        f"{RUN}/benchmarks/score_real_noise.tsv"
    resources:
        mem_mb=scale_by_attempt(800),
        runtime=scale_by_attempt(10),
    conda:
        ENV
    script:
        "../scripts/score_real_noise.py"


rule score_inpainting:
    input:
        unpack(track_job("score_inpainting", RESTORATION["test"], test=TEST_IMAGES)),
    output:
        scores=f"{RESTORATION_WORK}/inpainting.csv",
    log:
        f"{RUN}/logs/score_inpainting.log",
    benchmark:
        f"{RUN}/benchmarks/score_inpainting.tsv"
    resources:
        mem_mb=scale_by_attempt(800),
        runtime=scale_by_attempt(10),
    conda:
        ENV
    script:
        "../scripts/score_inpainting.py"


rule compare_estimators:
    input:
        unpack(
            track_job(
                "compare_estimators",
                {key: RESTORATION[key] for key in ("tuning", "bank_test", "race")},
                tuning=TUNING_IMAGES,
                test=TEST_IMAGES,
            )
        ),
        dataset=PLAIN_DATASET,
        mrf=SMALL_MODEL.replace("{model}", "mrf"),
        ica=SMALL_MODEL.replace("{model}", "ica"),
    output:
        banks=f"{RESTORATION_WORK}/banks_{{seed}}.csv",
        curves=f"{RESTORATION_WORK}/curves_{{seed}}.csv",
        filters=f"{RESTORATION_WORK}/filters_{{seed}}.npz",
    log:
        f"{RUN}/logs/compare_estimators/{{seed}}.log",
    benchmark:
        f"{RUN}/benchmarks/compare_estimators/{{seed}}.tsv"
    resources:
        mem_mb=scale_by_attempt(800),
        runtime=scale_by_attempt(10),
    conda:
        ENV
    script:
        "../scripts/compare_estimators.py"


rule create_examples:
    input:
        unpack(track_job("create_examples", {"side": RESTORATION["sample_side"]})),
        mrf=FIRST_MRF,
        dataset=PLAIN_DATASET,
    output:
        arrays=f"{RUN}/restoration/pictures.npz",
    log:
        f"{RUN}/logs/create_examples.log",
    benchmark:
        f"{RUN}/benchmarks/create_examples.tsv"
    resources:
        mem_mb=scale_by_attempt(600),
        runtime=scale_by_attempt(5),
    conda:
        ENV
    script:
        "../scripts/create_examples.py"


rule evaluate_restoration:
    input:
        unpack(track_job("evaluate_restoration", {"sigmas": RESTORATION["sigmas"]})),
        denoising=expand(rules.score_denoising.output.scores, sigma=RESTORATION["sigmas"]),
        inpainting=rules.score_inpainting.output.scores,
    output:
        denoising=f"{RUN}/restoration/denoising.csv",
        inpainting=f"{RUN}/restoration/inpainting.csv",
    log:
        f"{RUN}/logs/evaluate_restoration.log",
    benchmark:
        f"{RUN}/benchmarks/evaluate_restoration.tsv"
    resources:
        mem_mb=scale_by_attempt(400),
        runtime=scale_by_attempt(5),
    conda:
        ENV
    script:
        "../scripts/evaluate_restoration.py"


rule evaluate_banks:
    input:
        unpack(
            track_job(
                "evaluate_banks",
                {"skipped": RESTORATION_CHAPTER.skipped_claims, "seeds": [len(BANK_SEEDS), len(CROSSED_SEEDS)]},
            )
        ),
        banks=expand(rules.compare_estimators.output.banks, seed=BANK_SEEDS),
        curves=expand(rules.compare_estimators.output.curves, seed=BANK_SEEDS),
        filters=expand(rules.compare_estimators.output.filters, seed=BANK_SEEDS[:1]),
        similarity=expand(rules.cross_factors.output.similarity, seed=CROSSED_SEEDS),
    output:
        evidence=f"{RUN}/restoration/evidence.csv",
        banks=[f"{RUN}/restoration/banks.csv"] * HAS_BANKS,
        curves=[f"{RUN}/restoration/curves.csv"] * HAS_BANKS,
        filters=[f"{RUN}/restoration/learners.npz"] * HAS_BANKS,
    log:
        f"{RUN}/logs/evaluate_banks.log",
    benchmark:
        f"{RUN}/benchmarks/evaluate_banks.tsv"
    resources:
        mem_mb=scale_by_attempt(400),
        runtime=scale_by_attempt(5),
    conda:
        ENV
    script:
        "../scripts/evaluate_banks.py"


# Not part of any study. To ship its output, copy it over src/scenestats/models/default_prior.npz.
rule prior:
    input:
        unpack(track_job("train_prior", PRIOR_OPTIONS, run="prior", listing="own_images" if CONFIG.images else "bsds500")),
    output:
        model="results/prior/default_prior.npz",
    log:
        "results/prior/prior.log",
    benchmark:
        "results/prior/prior.tsv"
    threads: 2
    resources:
        mem_mb=scale_by_attempt(2000),
        runtime=scale_by_attempt(240),
    conda:
        ENV
    script:
        "../scripts/train_prior.py"
