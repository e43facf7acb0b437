"""A served app and a Chromium to drive it, for the browser tests and the page benchmarks."""

import os
import shutil
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection
from typing import IO

from playwright.sync_api import Browser, Page, sync_playwright

from benchmarks.timing import CIRCPC

_QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


def find_chromium() -> str | None:
    names = [os.environ.get("CIRCPC_CHROMIUM", ""), "chromium", "chromium-browser", "google-chrome"]
    return next(filter(None, map(shutil.which, names)), None)


@contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_chromium(), args=_QUIET)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def wait_until_serving(server: subprocess.Popen[bytes], port: int) -> None:
    deadline = time.monotonic() + 90
    while not _answers(port):
        if server.poll() is not None or time.monotonic() > deadline:
            raise RuntimeError("The server did not start.")
        time.sleep(0.1)


@contextmanager
def served_app(log: IO[bytes] | None = None, **environment: str) -> Iterator[str]:
    """Start `circpc app` on a free loopback port, and yield its address."""
    port = free_port()
    server = subprocess.Popen(
        [CIRCPC, "app", "--port", str(port)],
        env=os.environ | {"STREAMLIT_SERVER_HEADLESS": "true"} | environment,
        stdout=log or subprocess.DEVNULL,
        stderr=log,
    )
    try:
        wait_until_serving(server, port)
        yield f"http://127.0.0.1:{port}"
    finally:
        server.terminate()
        server.wait(30)


def _answers(port: int) -> bool:
    with suppress(OSError), closing(HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
        connection.request("GET", "/_stcore/health")
        return connection.getresponse().status == 200
    return False


def settle(page: Page) -> None:
    """Wait until the page's script has run and nothing on it is stale or still loading."""
    idle = """() => document.querySelector('[data-test-script-state="notRunning"] h1')
        && !document.querySelector('[data-stale="true"], [data-testid="stSkeleton"]')"""
    for _ in range(2):
        page.wait_for_timeout(200)
        page.wait_for_function(idle)
