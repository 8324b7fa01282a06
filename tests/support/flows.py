"""Writing and running flows in a test's own folder."""

import subprocess
import sys
import textwrap
from functools import partial

import pytest
from support.copied_steps import with_copied_steps, write_plugin

import windrow
from windrow.flow import plugins
from windrow.flow.workspace import Workspace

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


class FlowsOfPlugins(Flows):
    """Its flows use no built-in step, but copies of them in plugins with other names."""

    def __init__(self, folder):
        super().__init__(folder)
        plugins.allow(Workspace(folder))

    def write(self, steps, name="flow.yaml", top=""):
        path = super().write(steps, name, top)
        path.write_text(with_copied_steps(path.read_text("utf-8"), self.folder), encoding="utf-8")
        return path


# Runs a test a second time, with each step of its flows a plugin.
also_as_plugins = pytest.mark.parametrize(
    "flows", [Flows, FlowsOfPlugins], indirect=True, ids=["built in", "plugins"]
)


@pytest.fixture
def flows(tmp_path, request):
    yield getattr(request, "param", Flows)(tmp_path)
    plugins.use(Workspace(tmp_path / "nowhere"))


@pytest.fixture
def plugin(flows):
    """Writes a plugin's source into the workspace, where it is allowed."""
    windrow.plugins(allow=True, workspace=flows.folder)
    return partial(write_plugin, flows.folder)
