"""The Slurm profile on a real one-node cluster: tests/cluster/with-slurm pytest tests/cluster"""

import os
import subprocess
import time
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest

from scenestats.cli import app

pytestmark = pytest.mark.skipif(
    "SCENESTATS_TEST_SLURM" not in os.environ, reason="run it through tests/cluster/with-slurm"
)

STUDY = ["snakemake", "--configfile", Path(__file__).parents[1] / "tiny.yaml"]
PROFILE = ["--profile", "workflow/profiles/slurm"]
FAST_POLLING = [
    "--slurm-init-seconds-before-status-checks",
    "5",
    "--seconds-between-status-checks",
    "2",
]


def list_jobs():
    """List every submitted job. Snakemake puts its rule and wildcards in the comment."""
    listing = subprocess.check_output(
        ["squeue", "--noheader", "--states=all", "--sort=i", "--format=%i|%T|%m|%k"], text=True
    )
    keys = ("id", "state", "memory", "task")
    rows = (zip(keys, line.split("|"), strict=True) for line in listing.splitlines())
    return [SimpleNamespace(**dict(row)) for row in rows]


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """The tiny study run locally, and through Slurm with one running fit cancelled."""
    local, cluster = (tmp_path_factory.mktemp(name) for name in ("local", "cluster"))
    for directory in (local, cluster):
        app(["init", str(directory)], standalone_mode=False)
    subprocess.run([*STUDY, "--cores", "2"], cwd=local, check=True)
    cancelled = None
    with subprocess.Popen([*STUDY, *PROFILE, *FAST_POLLING], cwd=cluster) as snakemake:
        while snakemake.poll() is None and not cancelled:
            time.sleep(1)
            fits = [job for job in list_jobs() if job.task.startswith("rule_fit_wildcards")]
            running = [job for job in fits if job.state == "RUNNING"]
            if running and any(job.state == "COMPLETED" for job in fits):
                cancelled = running[-1]
                subprocess.run(["scancel", cancelled.id], check=True)
    assert snakemake.returncode == 0
    return SimpleNamespace(
        local=local / "results", cluster=cluster / "results", cancelled=cancelled
    )


def test_the_cluster_gives_the_same_numbers(runs):
    tables = [path.relative_to(runs.local) for path in runs.local.rglob("*.csv*")]
    assert {"verdicts.csv", "gabors.csv.gz"} <= {path.name for path in tables}
    for path in tables:
        local, cluster = (
            pd.read_csv(directory / path, dtype=str, usecols=lambda name: name != "seconds")
            for directory in (runs.local, runs.cluster)
        )
        pd.testing.assert_frame_equal(cluster, local, obj=str(path))


def test_a_cancelled_job_alone_is_run_again_with_more_memory(runs):
    unfinished = [(job.id, job.state) for job in list_jobs() if job.state != "COMPLETED"]
    assert unfinished == [(runs.cancelled.id, "CANCELLED")]
    tasks = Counter(job.task for job in list_jobs() if job.task.startswith("rule_"))
    assert [task for task, count in tasks.items() if count > 1] == [runs.cancelled.task]
    first, second = (int(job.memory[:-1]) for job in list_jobs() if job.task == runs.cancelled.task)
    assert second == 2 * first


def test_short_jobs_are_grouped_and_downloads_stay_local(runs):
    tasks = [job.task for job in list_jobs()]
    assert any("gabors" in task for task in tasks)
    assert not any(task.startswith(("rule_describe", "rule_download")) for task in tasks)
