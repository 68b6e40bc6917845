from pathlib import Path

from scenestats.studies.common.chapter import Chapter
from scenestats.studies.common.job import start_job
from scenestats.studies.common.provenance import collect_provenance
from scenestats.studies.common.published_report import publish_chapter, publish_report
from scenestats.studies.common.sources import Source

options = start_job(snakemake)
run_directory, destination = Path(options["run_directory"]), Path(options["destination"])
for chapter in (Chapter(**fields) for fields in options["chapters"]):
    sources = [Source.load(snakemake.input[name]) for name in chapter.sources]
    provenance = collect_provenance(options["configs"][chapter.name], sources)
    publish_chapter(chapter, run_directory, destination, provenance)
    print(f"Published {chapter.name} to {destination}")
publish_report(destination, options["chapter_order"], Path(snakemake.input.template))
