from scenestats.io.files import write_arrays
from scenestats.studies.common.job import start_job
from scenestats.studies.density.config import DensitySettings
from scenestats.studies.density.experiments import synthesise_textures

settings = DensitySettings(**start_job(snakemake))
write_arrays(snakemake.output.textures, **synthesise_textures(settings))
