"""Collect the verdicts, write the report, and publish."""

with exit_on_input_error():
    SELECTED_CHAPTERS = CONFIG.select_chapters(CHAPTERS)
IS_RERUN = CONFIG.run_name == "paper" and (PUBLISHED / "evidence.csv").exists()
SOURCES = sorted({name for chapter in SELECTED_CHAPTERS for name in chapter.sources})


rule collect_verdicts:
    input:
        unpack(
            track_job(
                "collect_verdicts",
                {
                    "config": CONFIG.dump_resolved(),
                    "sources": SOURCES,
                    "chapters": [chapter._asdict() for chapter in SELECTED_CHAPTERS],
                },
                **{name: name for name in SOURCES},
            )
        ),
        evidence=prefix_run(chapter.evidence for chapter in SELECTED_CHAPTERS),
    output:
        evidence=f"{RUN}/evidence.csv",
        verdicts=report(f"{RUN}/verdicts.csv", "../report/verdicts.rst", "Verdicts"),
        provenance=f"{RUN}/provenance.yaml",
    log:
        f"{RUN}/logs/collect_verdicts.log",
    localrule: True
    conda:
        ENV
    script:
        "../scripts/collect_verdicts.py"


rule write_report:
    input:
        unpack(track_job("write_report")),
        **rules.collect_verdicts.output,
        figures=prefix_run(file for chapter in SELECTED_CHAPTERS for file in chapter.list_figure_files("png")),
        template=REPORT_TEMPLATE,
        captions=sorted(REPORT_TEMPLATE.parent.rglob("*.*")),
        published=[PUBLISHED / "evidence.csv"] * IS_RERUN,
    output:
        page=f"{RUN}/report.html",
        comparison=[f"{RUN}/comparison.csv"] * IS_RERUN,
    log:
        f"{RUN}/logs/write_report.log",
    localrule: True
    conda:
        ENV
    script:
        "../scripts/write_report.py"


# It declares no output, because the published files must never be the product of a rule.
rule publish:
    input:
        unpack(get_publication_inputs),
        template=REPORT_TEMPLATE,
    log:
        f"{RUN}/logs/publish.log",
    localrule: True
    conda:
        ENV
    script:
        "../scripts/publish_chapters.py"
