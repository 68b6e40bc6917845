"""Download files over one HTTP session, with checksums, retries and rate limits."""

import logging
from functools import partial
from http import HTTPStatus
from pathlib import Path

import pooch
import requests
from requests.adapters import HTTPAdapter
from tqdm import tqdm
from urllib3.response import BaseHTTPResponse
from urllib3.util import Retry

TIMEOUT_SECONDS = 30
RETRY_COUNT = 2  # after a connection error, an error status or a wrong checksum
RATE_LIMIT_RETRY_COUNT = 8  # without Retry-After, the delays double from 2 s: about 4 minutes
MAX_CONSECUTIVE_FAILURES = 3
PROGRESS_DELAY_SECONDS = 2

logger = logging.getLogger(__name__)


class DownloadError(Exception):
    """A file could not be downloaded. The message has its URL and the cause."""


class _RateLimitError(OSError):
    """HTTP 429 persisted through all retries. pooch does not retry this class."""


class _LoggingRetry(Retry):
    def sleep(self, response: BaseHTTPResponse | None = None) -> None:
        if response is not None:
            delay = self.get_retry_after(response) or self.get_backoff_time()
            logger.warning("HTTP %d from the server; retrying in %.0f s", response.status, delay)
        super().sleep(response)


def download_files(base_url: str, checksums: dict[str, str], directory: Path) -> None:
    """Download each file in ``checksums`` (relative path: SHA-256) that ``directory`` lacks.

    A file is renamed to its path only once its checksum matches. One failure does not stop the
    other files; ``MAX_CONSECUTIVE_FAILURES``, or a rate limit that does not end, does.
    """
    source = pooch.create(directory, base_url, registry=checksums, retry_if_failed=RETRY_COUNT)
    pooch.get_logger().setLevel("WARNING")
    failures, consecutive_failures = [], 0
    label = f"Downloading {directory.name}"
    with (
        _create_session() as session,
        tqdm(
            checksums, desc=label, unit="file", delay=PROGRESS_DELAY_SECONDS, mininterval=2
        ) as names,
    ):
        for name in names:
            try:
                source.fetch(name, downloader=partial(_download_file, session))
                consecutive_failures = 0
            except (OSError, ValueError) as error:
                failures.append(f"{source.get_url(name)} ({_describe_failure(error)})")
                consecutive_failures += 1
                is_rate_limited = isinstance(error, _RateLimitError)
                if is_rate_limited or consecutive_failures == MAX_CONSECUTIVE_FAILURES:
                    break
    if failures:
        others = (
            f", {len(failures)} files in total, the last {failures[-1]}" if failures[1:] else ""
        )
        raise DownloadError(failures[0] + others)


def _create_session() -> requests.Session:
    """Create a session that waits out HTTP 429, and any status that has a Retry-After header."""
    retry = _LoggingRetry(
        total=RATE_LIMIT_RETRY_COUNT,
        connect=0,
        read=0,
        other=0,
        status_forcelist=[HTTPStatus.TOO_MANY_REQUESTS],
        backoff_factor=1,
        raise_on_status=False,
    )
    session = requests.Session()
    for scheme in ("http://", "https://"):
        session.mount(scheme, HTTPAdapter(max_retries=retry))
    return session


def _download_file(
    session: requests.Session, url: str, output_file: str, pooch_instance: object, **_: object
) -> None:
    with session.get(url, timeout=TIMEOUT_SECONDS) as response:
        if response.status_code == HTTPStatus.TOO_MANY_REQUESTS:
            raise _RateLimitError(f"HTTP 429 {response.reason}")
        response.raise_for_status()
        path = Path(output_file)
        path.unlink()  # pooch creates it with mode 0600; a new file follows the umask.
        path.write_bytes(response.content)


def _describe_failure(error: OSError | ValueError) -> str:
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return f"HTTP {error.response.status_code} {error.response.reason}"
    if isinstance(error, requests.RequestException):
        return type(error).__name__
    # pooch raises ValueError for a wrong checksum.
    return (error.strerror or str(error)) if isinstance(error, OSError) else "wrong checksum"
