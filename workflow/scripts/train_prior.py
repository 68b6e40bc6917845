from pathlib import Path

from scenestats.models.denoising_mrf import DenoisingMRF, default_prior, prepare_fine_tuning
from scenestats.studies.common.job import start_job
from scenestats.studies.common.sources import Source

options = start_job(snakemake)
# The checkpoint is no declared output, because Snakemake deletes those when a job fails. Its name
# contains the hash of the job's specification, so a changed run never resumes from it.
name = f"checkpoint-{Path(snakemake.input.specification).stem}.npz"
checkpoint = Path(snakemake.output.model).with_name(name)
source = Source.load(snakemake.input.listing)
model = DenoisingMRF() if source.name == "bsds500" else prepare_fine_tuning(default_prior())
model.set_params(random_state=0, **options).fit(source.paths, checkpoint=checkpoint)
model.save(snakemake.output.model)
checkpoint.unlink()
