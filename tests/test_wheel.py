import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent


def test_the_wheel_holds_the_app_and_fits_with_stan_outside_the_checkout(tmp_path):
    site = tmp_path / "site"
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", site, ROOT], check=True
    )
    code = (
        "import circpc_core as cpc; from circpc_core.bundle_path import BUNDLE; print(BUNDLE);"
        "cpc.write_report(cpc.fit(cpc.load_example('ants')), 'ants.html')"
    )
    done = subprocess.run(
        [sys.executable, "-c", code],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(site)},
        capture_output=True,
        text=True,
    )
    bundle = site / "circpc_core/bundle"
    assert done.stdout.strip() == str(bundle), done.stderr
    assert "R-hat" in (tmp_path / "ants.html").read_text("utf-8")
    for wanted in (ROOT / "app.py", ROOT / ".streamlit/config.toml", *(ROOT / "pages").rglob("*.py")):
        assert (bundle / wanted.relative_to(ROOT)).exists()
