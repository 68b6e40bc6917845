import asyncio
import logging
import os

from snakemake_executor_plugin_slurm.job_status_query import (
    query_job_status,
    query_job_status_sacct,
)

from scenestats.studies.common.slurm import install_sacct_wrapper


def test_plugin_reads_cancelled_state_through_wrapper(tmp_path, monkeypatch):
    (tmp_path / "sacct").write_text("#!/bin/sh\necho '1|CANCELLED by 1000'; echo '2|RUNNING'\n")
    (tmp_path / "sacct").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    for _ in range(2):  # a second call must not wrap the wrapper
        install_sacct_wrapper(tmp_path / "wrapper directory")
    states, _ = asyncio.run(query_job_status(query_job_status_sacct("run"), logging.getLogger()))
    assert states == {"1": "CANCELLED", "2": "RUNNING"}
