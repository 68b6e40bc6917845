"""Download the public data sets, and whiten the still images."""

MRF = STUDY.mrf
IMAGES = CONFIG.select_image_source("imageica")
DATASET = f"{RUN}/work/datasets/{{dataset}}.npz"
PLAIN_DATASET = DATASET.format(dataset="plain")


rule download_dataset:
    output:
        marker=touch("downloads/{name}/.complete"),
    log:
        "downloads/{name}.log",
    localrule: True  # compute nodes often have no network
    priority: 2
    conda:
        ENV
    script:
        "../scripts/download_dataset.py"


rule prepare_dataset:
    input:
        unpack(get_dataset_inputs),
    output:
        dataset=DATASET,
    log:
        f"{RUN}/logs/prepare_dataset/{{dataset}}.log",
    benchmark:
        f"{RUN}/benchmarks/prepare_dataset/{{dataset}}.tsv"
    priority: 1  # it reads every image, so an invalid file stops the run before any training
    resources:
        mem_mb=scale_by_attempt(1000),
        runtime=scale_by_attempt(20),
    conda:
        ENV
    script:
        "../scripts/prepare_dataset.py"
