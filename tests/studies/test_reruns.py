"""Reruns follow file contents, and an interrupted run resumes."""

import os
import shutil
import signal
import subprocess
import time

import numpy as np
import pytest

import scenestats as ss
from scenestats.studies.common import fingerprints
from scenestats.studies.common.listing import SourceConfig
from scenestats.studies.common.sources import Source

PHOTOS = "trip #2 {a}"
MODELS = [f"results/007/work/mrf/main/{name}_6_0.npz" for name in ("ica", "mrf")]
ARGUMENTS = [*MODELS, "--config", f"images={PHOTOS}", "name=007"]
ALL_MODELS = {"ica_6_0", "mrf_6_0"}


def load_filters(project):
    return [ss.load(project.directory / path).filters_ for path in MODELS]


@pytest.fixture(scope="module")
def study(project):
    project.copy_photographs(PHOTOS, [2, 5])
    start = time.monotonic()
    project.run(*ARGUMENTS)
    project.duration = time.monotonic() - start
    return project


def test_moving_the_study_and_touching_a_file_reruns_nothing(study):
    study.directory = study.directory.rename(study.directory.with_name("moved"))
    (study.directory / PHOTOS / "camera.png").touch()
    assert "Nothing to be done" in study.run(*ARGUMENTS)
    (listing,) = study.directory.glob("results/007/data/own_images/*.json")
    assert Source.load(listing).paths[0] == str(study.directory / PHOTOS / "camera.png")


def test_same_size_and_time_with_other_contents_retrains(study):
    path = study.directory / PHOTOS / "camera.png"
    original, status = path.read_bytes(), path.stat()
    path.write_bytes(original[::-1])
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    _, models = study.plan(*ARGUMENTS)
    path.write_bytes(original)
    assert models == ALL_MODELS


def test_run_resumes_after_20_interruptions(study):
    expected = load_filters(study)
    shutil.rmtree(study.directory / "results")
    rng, interruption_count = np.random.default_rng(0), 0
    while interruption_count < 20:
        process = study.start(*ARGUMENTS, start_new_session=True)
        try:
            output, _ = process.communicate(timeout=rng.uniform(0, 0.8) * study.duration)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGINT)  # as Ctrl-C does
            output, _ = process.communicate(timeout=120)
            interruption_count += 1
        else:  # it finished, so check it and start again
            assert process.returncode == 0, output
            np.testing.assert_array_equal(load_filters(study), expected)
            shutil.rmtree(study.directory / "results")
        assert "IncompleteFilesException" not in output and "LockException" not in output
    study.run(*ARGUMENTS)
    np.testing.assert_array_equal(load_filters(study), expected)


def test_changes_are_detected_without_snakemake_metadata(study):
    study.run(*ARGUMENTS, "--forceall", "--touch")  # independent of the previous tests
    shutil.rmtree(study.directory / ".snakemake")
    assert study.plan(*ARGUMENTS) == (set(), set())
    option = "studies={quick: {mrf: {ica: {max_steps: 50}}}}"
    assert study.plan(*ARGUMENTS, option)[1] == {"ica_6_0"}
    shutil.copy(study.directory / PHOTOS / "camera.png", study.directory / PHOTOS / "added.png")
    assert study.plan(*ARGUMENTS)[1] == ALL_MODELS


def test_incomplete_download_is_marked_for_another_attempt(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    source = SourceConfig("foe")
    source.download_marker.parent.mkdir(parents=True)
    source.download_marker.touch()
    source.record_listing(tmp_path / "listing")
    assert not source.download_marker.exists()


def test_checksum_cache_reads_only_changed_files(tmp_path, monkeypatch):
    paths, read_paths, hash_file = [tmp_path / "a", tmp_path / "b"], [], fingerprints.hash_file
    monkeypatch.setattr(fingerprints, "TIMESTAMP_RESOLUTION_NS", 0)
    monkeypatch.setattr(fingerprints, "hash_file", lambda p: read_paths.append(p) or hash_file(p))
    for path in paths:
        path.write_text("1")
    fingerprints.hash_files(paths, tmp_path / "cache")
    time.sleep(0.02)
    status = paths[1].stat()
    paths[1].write_text("2")
    os.utime(paths[1], ns=(status.st_atime_ns, status.st_mtime_ns))
    assert fingerprints.hash_files(paths, tmp_path / "cache") == list(map(hash_file, paths))
    assert read_paths == [*paths, paths[1]]
