"""Downloads, against a server that the test starts on loopback."""

import hashlib
import os
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from scenestats.datasets import registry as datasets
from scenestats.errors import InputError

CONTENTS = {
    name: name.encode() * 100 for name in ("a.bin", "clip/b.bin", "c.bin", "d.bin", "e.bin")
}


@pytest.fixture
def server(monkeypatch):
    """Serve the data set "toy". ``faults[name]`` lists the fault of each request for a file."""
    state = SimpleNamespace(requests=Counter(), faults={}, ports=set(), delays=[])

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_GET(self):
            state.ports.add(self.client_address[1])
            name = self.path.lstrip("/")
            state.requests[name] += 1
            fault = (state.faults.get(name) or [None]).pop(0)
            body = CONTENTS[name][::-1] if fault == "corrupt" else CONTENTS[name]
            status, retry_after = fault if isinstance(fault, tuple) else (200, None)
            self.send_response(status)
            if retry_after:
                self.send_header("Retry-After", retry_after)
            self.close_connection = fault == "truncated"
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body[:50] if fault == "truncated" else body)

        def log_message(self, *args):
            pass

    checksums = {name: hashlib.sha256(data).hexdigest() for name, data in CONTENTS.items()}
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as http:
        threading.Thread(target=http.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setattr(datasets, "BASE_URLS", {"toy": f"http://127.0.0.1:{http.server_port}/"})
        monkeypatch.setattr(datasets, "get_checksums", {"toy": checksums}.get)
        monkeypatch.setattr("time.sleep", state.delays.append)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield state
        http.shutdown()


def read_files(directory):
    return {
        str(p.relative_to(directory)): p.read_bytes() for p in directory.rglob("*") if p.is_file()
    }


def test_transient_failures_are_retried(server, tmp_path):
    server.faults = {"a.bin": [(503, None), "truncated"], "c.bin": ["corrupt"]}
    assert datasets.download_dataset("toy", tmp_path) == datasets.verify_dataset("toy", tmp_path)
    assert read_files(tmp_path) == CONTENTS


def test_failed_file_does_not_stop_the_others(server, tmp_path):
    server.faults = {"a.bin": ["corrupt"] * 3}
    with pytest.raises(InputError, match=r"a\.bin \(wrong checksum\).*data_dir"):
        datasets.download_dataset("toy", tmp_path)
    assert set(read_files(tmp_path)) == set(CONTENTS) - {"a.bin"}
    server.requests.clear()
    datasets.download_dataset("toy", tmp_path)
    assert server.requests == {"a.bin": 1}


def test_download_aborts_after_consecutive_failures(server, tmp_path):
    server.faults = {name: [(503, None)] * 3 for name in CONTENTS}
    with pytest.raises(InputError, match=r"HTTP 503 Service Unavailable.*data_dir"):
        datasets.download_dataset("toy", tmp_path)
    assert len(server.requests) == 3 and not read_files(tmp_path)


@pytest.mark.parametrize("status", [429, 503])
def test_retry_after_is_obeyed(server, tmp_path, status):
    server.faults = {"c.bin": [(status, "45")] * 5}
    datasets.download_dataset("toy", tmp_path)
    assert server.delays == [45] * 5 and read_files(tmp_path) == CONTENTS


def test_persistent_rate_limit_backs_off_then_aborts(server, tmp_path):
    server.faults = {"a.bin": [(429, None)] * 99}
    with pytest.raises(InputError, match=r"a\.bin \(HTTP 429 Too Many Requests\)"):
        datasets.download_dataset("toy", tmp_path)
    assert server.delays == [2, 4, 8, 16, 32, 64, 120] and set(server.requests) == {"a.bin"}


def test_one_connection_serves_all_files(server, tmp_path):
    datasets.download_dataset("toy", tmp_path)
    assert len(server.ports) == 1 and server.requests.total() == len(CONTENTS)


def test_file_mode_follows_the_umask(server, tmp_path):
    previous_umask = os.umask(0o027)
    try:
        paths = datasets.download_dataset("toy", tmp_path)
    finally:
        os.umask(previous_umask)
    assert {path.stat().st_mode & 0o777 for path in paths} == {0o640}


def test_progress_counts_files(server, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("scenestats.datasets.download.PROGRESS_DELAY_SECONDS", 0)
    datasets.download_dataset("toy", tmp_path)
    assert "5/5" in capsys.readouterr().err


def test_verification_does_not_modify_files(server, tmp_path):
    with pytest.raises(InputError, match=r"a\.bin is missing"):
        datasets.verify_dataset("toy", tmp_path)
    (tmp_path / "a.bin").write_bytes(b"edited")
    with pytest.raises(InputError, match=hashlib.sha256(b"edited").hexdigest()[:12]):
        datasets.verify_dataset("toy", tmp_path)
    assert read_files(tmp_path) == {"a.bin": b"edited"} and not server.requests


@pytest.mark.parametrize("name", datasets.BASE_URLS)
def test_the_manifest_matches_the_public_files(shared_data, name):
    on_disk = {path for path in (shared_data / name).rglob("*") if path.is_file()}
    on_disk -= {*shared_data.glob("bsds500/val/*"), shared_data / "cc15/License.txt"}
    assert set(datasets.verify_dataset(name, shared_data / name)) == on_disk


def test_bundled_photographs_are_readable():
    assert [image.std() > 0.05 for image in datasets.read_bundled_photographs()] == [True] * 8
