import numpy as np
import pandas as pd

from scenestats.analysis.physiology import read_histograms
from scenestats.io.files import write_arrays, write_table
from scenestats.models.serialization import load
from scenestats.studies.common.job import start_job
from scenestats.studies.common.sources import Source
from scenestats.studies.mrf.physiology import compare_with_cells
from scenestats.studies.mrf.tables import create_tables

options = start_job(snakemake)
inputs, outputs = snakemake.input, snakemake.output
filters = pd.concat(map(pd.read_csv, inputs.tables), ignore_index=True)
banks = {
    f"banks, {name}": [load(path).filters_ for path in inputs[name]]
    for name in ("mrf", "ica", "large")
}
tables = create_tables(filters, banks, options["min_r2"], options["skipped"], options["patches"])
if inputs.get("cells"):
    published = read_histograms(Source.load(inputs.cells).paths)
    fields = filters[filters["variant"] == "pixels"]
    tables |= compare_with_cells(fields, published, options["min_r2"])
for name in tables.keys() & outputs.keys():
    write_table(outputs[name], tables[name])
if inputs.crossed:
    write_arrays(outputs.crossed[0], **np.load(inputs.crossed[0]))
