"""Writing job files, and waiting for what happens in the background."""

import textwrap
import time


def write_job(folder, entries, top="", name="job.yaml"):
    entries = textwrap.indent(textwrap.dedent(entries).strip("\n"), "  ")
    path = folder / name
    path.write_text(f"windrow: 1\n{top}\nentries:\n{entries}\n", encoding="utf-8")
    return path


def until(find, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := find()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return found
