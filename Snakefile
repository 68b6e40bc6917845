"""scenestats: `snakemake --cores 8` runs the quick study. See docs/workflow.md."""

from pathlib import Path


configfile: Path(workflow.basedir, "config.yaml")


if Path("config.yaml").is_file():  # in the working directory, which --directory may change

    configfile: "config.yaml"


report: "workflow/report/workflow.rst"


include: "workflow/rules/common.smk"
include: "workflow/rules/experiment_inputs.smk"
include: "workflow/rules/data.smk"
include: "workflow/rules/fits.smk"
include: "workflow/rules/experiments.smk"
include: "workflow/rules/mrf.smk"
include: "workflow/rules/bubbles.smk"
include: "workflow/rules/restoration.smk"
include: "workflow/rules/density.smk"


CHAPTERS = [MRF_CHAPTER, BUBBLES_CHAPTER, RESTORATION_CHAPTER, DENSITY_CHAPTER]


include: "workflow/rules/figures.smk"
include: "workflow/rules/report.smk"


rule all:
    default_target: True
    input:
        rules.write_report.output,


onstart:
    install_sacct_wrapper(Path(".snakemake", "bin"))


onsuccess:
    print_summary()
