"""The nginx example in docs/deployment.md, in front of two replicas."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import expect

from benchmarks.browser import free_port, served_app, wait_until_serving
from benchmarks.data import csv_file
from tests.browser.steps import upload

PAGE = (Path(__file__).parents[2] / "docs/deployment.md").read_text("utf-8")
# Chromium sends any such name to loopback.
NAME = "angles.localhost"


@pytest.fixture
def proxy(missing, tmp_path):
    if not shutil.which("nginx"):
        missing("nginx is not on PATH")
    (example,), port = re.findall(r"```nginx\n(.*?)```", PAGE, re.S), free_port()
    allowed = {"STREAMLIT_SERVER_ALLOWED_HOSTS": NAME}
    with served_app(**allowed) as first, served_app(**allowed) as second:
        for written, here in {
            "127.0.0.1:8501": first.removeprefix("http://"),
            "127.0.0.1:8502": second.removeprefix("http://"),
            "listen 80": f"listen 127.0.0.1:{port}",
            "angles.example.org": NAME,
        }.items():
            example = example.replace(written, here)
        folders = "".join(
            f"{use}_temp_path {use};" for use in ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
        )
        (tmp_path / "nginx.conf").write_text(
            "daemon off; master_process off; pid nginx.pid; events {} http {"
            f"log_format routes '$visitor $upstream_addr'; access_log routes.log routes; {folders} {example} }}"
        )
        nginx = subprocess.Popen(["nginx", "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"])
        try:
            wait_until_serving(nginx, port)
            yield f"http://{NAME}:{port}"
        finally:
            nginx.terminate()
            nginx.wait(30)


def test_each_visitor_stays_with_one_replica_and_can_upload(visit, proxy, tmp_path):
    for size in (100_000, 300):
        page = visit("/data", proxy)
        upload(page, "angles.csv", csv_file("diffuse", size))
        expect(page.get_by_text(f"{size:,} used").first).to_be_visible()
    routes = [tuple(line.split()) for line in (tmp_path / "routes.log").read_text().splitlines()]
    assert len(routes) > 20
    assert len(set(routes)) == len(dict(routes))
