"""Writing and running flows in a test's own folder."""

import subprocess
import sys
import textwrap

import pytest

import windrow

WINDROW = [sys.executable, "-m", "windrow"]


class Flows:
    def __init__(self, folder):
        self.folder = folder

    def write(self, steps, name="flow.yaml", top=""):
        """`steps` is the YAML list of steps; `top` holds other top-level keys."""
        path = self.folder / name
        steps = textwrap.indent(textwrap.dedent(steps).strip("\n"), "  ")
        path.write_text(f"windrow: 1\n{top + chr(10) if top else ''}steps:\n{steps}\n", encoding="utf-8")
        return path

    def run(self, steps, top="", **options):
        return windrow.run(self.write(steps, top=top), **options)

    def rows(self, steps, top="", **options):
        """The rows of a run that must be complete."""
        result = self.run(steps, top, **{"keep_rows": True, **options})
        assert result.status == "complete", (result.problems, result.failures(5))
        return result.dicts()

    def problems(self, steps, top=""):
        return [str(problem) for problem in windrow.check(self.write(steps, top=top))]

    def cli(self, *arguments, **options):
        command = [*WINDROW, *map(str, arguments)]
        return subprocess.run(command, cwd=self.folder, capture_output=True, encoding="utf-8", **options)


@pytest.fixture
def flows(tmp_path):
    return Flows(tmp_path)
