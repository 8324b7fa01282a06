import os
import subprocess

from support.browser import needs_browser
from support.installed import ENVIRONMENT, Installed, install


def test_logging_in_says_in_one_line_what_it_lacks(plain, serve):
    *_, line = plain.run("login", serve({}).url, status=1).splitlines()
    assert line.startswith('A browser needs the extra "browser". To install it, run: uv pip install')


@needs_browser
def test_the_line_about_a_missing_extra_installs_it(tmp_path, serve):
    windrow = Installed(install(tmp_path / "own environment"), tmp_path)
    site = serve({"/": "<h1></h1><script>document.querySelector('h1').append(6 * 7)</script>"})
    for status, *steps in (
        [2, "rows: [{a: 6}]", "javascript: {script: 'var n = a * 7', columns: {n: integer}}"],
        [1, f"urls: [{site.url}]", "browse:", "extract: {n: h1}"],
    ):
        flow = windrow.flow(*steps, "select: [n]", "write_file: out.csv")
        (line,) = windrow.run("run", flow, status=status).splitlines()
        command = line.partition("run: ")[2]
        subprocess.run(command, shell=True, check=True, cwd=tmp_path, env=os.environ | ENVIRONMENT)
        windrow.run("run", flow)
        assert windrow.lines("out.csv") == ["n", "42"]
        (tmp_path / "out.csv").unlink()
