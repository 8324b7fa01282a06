import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def run(*command, cwd=ROOT):
    return subprocess.run(command, cwd=cwd, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_demo_works_when_installed_elsewhere(tmp_path, source):
    if not shutil.which("uv") or not (ROOT / ".git").exists():
        pytest.skip("needs uv and a git checkout")
    if source == "wheel":
        run("uv", "build", "--quiet", "--wheel", "--out-dir", tmp_path)
    package = next(tmp_path.glob("*.whl")) if source == "wheel" else f"git+{ROOT.as_uri()}"
    install = [
        "--isolated",
        "--python",
        sys.executable,
        "--constraints",
        ROOT / "constraints.txt",
        "--from",
        package,
    ]
    assert "200 rows" in run("uv", "tool", "run", "--quiet", *install, "windrow", "demo", cwd=tmp_path)
    assert (tmp_path / "companies.xlsx").exists()
