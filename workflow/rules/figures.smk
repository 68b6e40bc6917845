"""Draw each chapter's figures from its small outputs: those of this run, or of a finished one."""

IS_OWN_RUN = CONFIG.name or CONFIG.data == "own"
REDRAW_SOURCE = RUN if IS_OWN_RUN else str(PUBLISHED)
REDRAW_DESTINATION = f"{RUN}/figures" if IS_OWN_RUN else "results/redrawn"
REBUILT_REPORT = f"{RUN if IS_OWN_RUN else REDRAW_DESTINATION}/report.html"
REPORT_TEMPLATE = PROJECT / "workflow/report/page.html"

for chapter in CHAPTERS:
    module_name = f"scenestats.studies.{chapter.name}.figures"

    rule:
        name:
            f"draw_{chapter.name}"
        input:
            prefix_run([*chapter.outputs, *chapter.private_files]),
            unpack(track_job("draw_figures", modules=[module_name], job=chapter.name)),
        output:
            png=[
                report(path, f"../report/{chapter.name}/{figure}.rst", chapter.title, labels={"figure": figure})
                for figure, path in zip(chapter.figures, prefix_run(chapter.list_figure_files("png")))
            ],
            pdf=prefix_run(chapter.list_figure_files("pdf")),
        params:
            chapter=chapter.name,
            source=lambda wildcards: RUN,
            destination=lambda wildcards, output: str(Path(output.png[0]).parent),
        log:
            f"{RUN}/logs/draw_{chapter.name}.log",
        benchmark:
            f"{RUN}/benchmarks/draw_{chapter.name}.tsv"
        resources:
            mem_mb=scale_by_attempt(1000),
            runtime=scale_by_attempt(5),
        conda:
            ENV
        script:
            "../scripts/draw_figures.py"

    # The finished run is a parameter instead of an input, so that nothing in it is retrained.
    rule:
        name:
            f"redraw_{chapter.name}"
        output:
            temp(touch(f"{REDRAW_DESTINATION}/.{chapter.name}")),
        params:
            chapter=chapter.name,
            source=REDRAW_SOURCE,
            destination=f"{REDRAW_DESTINATION}/{chapter.name}",
        log:
            f"{REDRAW_DESTINATION}/{chapter.name}/redraw.log",
        localrule: True
        conda:
            ENV
        script:
            "../scripts/draw_figures.py"

    rule:
        name:
            chapter.name
        input:
            prefix_run(chapter.list_figure_files("png")),


# The page is a parameter, because `write_report` declares a run's own page as its output.
rule figures:
    input:
        get_redrawn_chapters,
        template=REPORT_TEMPLATE,
    params:
        source=REDRAW_SOURCE,
        figures=lambda wildcards: REDRAW_DESTINATION,
        page=REBUILT_REPORT,
    log:
        f"{REDRAW_DESTINATION}/report.log",
    localrule: True
    conda:
        ENV
    script:
        "../scripts/rebuild_report.py"
