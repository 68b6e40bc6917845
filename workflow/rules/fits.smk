"""Train one model in each job, for the MRF chapter and for the experiments."""

MRF_FITS = {
    f"{RUN}/work/mrf/{name}.npz": fit
    for name, fit in MRF.list_fits(STUDY.seeds, is_public=IS_PUBLIC, device=CONFIG.device).items()
}
EXPERIMENT_FITS = {
    name: experiment.list_fits({"device": CONFIG.device, "keep_flat": CONFIG.keep_flat})
    for name, experiment in EXPERIMENTS.items()
}
FITS = MRF_FITS | {
    f"results/{name}/models/{key}.npz": fit
    for name, fits in EXPERIMENT_FITS.items()
    for key, fit in fits.items()
}


rule fit:
    input:
        unpack(get_fit_inputs),
    output:
        model="results/{run}/{fit}.npz",
    wildcard_constraints:
        fit=r"(work/mrf|models)/[^/]+/[^/]+",
    log:
        "results/{run}/logs/fit/{fit}.log",
    benchmark:
        "results/{run}/benchmarks/fit/{fit}.tsv"
    resources:
        mem_mb=scale_by_attempt(1500),
        runtime=scale_by_attempt(20),
        gpu=lambda wildcards: int(get_fit(wildcards).options.get("device") == "cuda"),
    conda:
        ENV
    script:
        "../scripts/fit_model.py"
