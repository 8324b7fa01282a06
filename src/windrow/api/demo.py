"""The demo: the practice site's company directory, crawled into a folder."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib.resources import files
from pathlib import Path

from windrow.errors import WindrowError
from windrow.flow.document import Flow
from windrow.language import tr
from windrow.practice import DEFAULT_PORT, practice_site

_OUTPUTS = ("companies.db", "companies.xlsx")


@contextmanager
def demo_site() -> Iterator[str]:
    """On the flow's default port where that is free, so that a second demo meets the same links."""
    with ExitStack() as stack:
        for port in range(DEFAULT_PORT, DEFAULT_PORT + 100):
            with suppress(OSError):
                site = stack.enter_context(practice_site(port))
                break
        else:
            site = stack.enter_context(practice_site())
        yield site


def demo_flow(folder: Path) -> Flow:
    """The demo's flow, saved in the folder. Files of the user's own with the same names are left alone."""
    flow = Flow(
        files("windrow.practice").joinpath("companies.yaml").read_text("utf-8"), folder / "companies.yaml"
    )
    if flow.path.exists() and Flow.load(flow.path).text == flow.text:
        return flow
    for name in (name for name in (flow.path.name, *_OUTPUTS) if (folder / name).exists()):
        raise WindrowError(
            tr(
                f"The demo would overwrite {name}. Run it in another folder.",
                f"演示会覆盖 {name}。请换一个文件夹运行。",
            )
        )
    flow.save()
    return flow
