"""Cells run in a real Jupyter kernel."""

import pytest
from jupyter_client.manager import start_new_kernel
from lxml import html
from support.manual import blocks


@pytest.fixture(scope="module")
def cell(tmp_path_factory):
    manager, client = start_new_kernel(cwd=str(tmp_path_factory.mktemp("notebook")), startup_timeout=200)

    def run(code, on_output=lambda message: None):
        outputs = []

        def take(message):
            if message["msg_type"] not in ("status", "execute_input"):
                outputs.append((message["msg_type"], message["content"]))
                on_output(manager)

        reply = client.execute_interactive(code, output_hook=take, timeout=200)["content"]
        assert reply["status"] == "ok", reply
        return outputs

    run("import pandas as pd, time, windrow")
    yield run
    client.stop_channels()
    manager.shutdown_kernel(now=True)


def shown(outputs):
    (content,) = (content for kind, content in outputs if kind == "execute_result")
    return html.fromstring(content["data"]["text/html"])


def test_the_manuals_example(cell):
    table = shown(cell(blocks("docs/notebooks.md", "python")[0]))
    assert table.xpath("//th/text()") == ["name", "capital", "size"]
    assert table.xpath("//td/text()") == ["青禾农业", "12000", "small", "远帆物流", "5000000", "large"]


def test_a_cells_function_uses_other_cells_and_prints_there(cell):
    cell("RATE = 2\nclass Money:\n    def __init__(self, n): self.yuan = n * RATE")
    cell("def price(row):\n    print('at', row['n'])\n    return {'yuan': Money(row['n']).yuan}")
    outputs = cell(
        "windrow.run(windrow.Flow.build([{'rows': pd.DataFrame({'n': [21]})}, {'python': price}]))"
    )
    assert shown(outputs).xpath("//td/text()") == ["21", "42"]
    assert "".join(content["text"] for kind, content in outputs if kind == "stream") == "at 21\n"


def test_text_stays_text_in_the_table(cell):
    text = "<img src=x onerror=alert(1)> $5 or $6"
    cell(f"text = {text!r}\ndef fail(row):\n    assert row['n'], text\n    return row")
    steps = "[{'rows': pd.DataFrame({text: text, 'n': range(50)})}, {'python': fail}]"
    page = shown(cell(f"windrow.run(windrow.Flow.build({steps}))"))
    assert not page.xpath("//img")
    assert page.xpath("//th")[0].text_content() == page.xpath("//td")[0].text_content() == text
    assert f"AssertionError: {text}" in page.text_content()
    assert len(page.xpath("//tbody/tr")) == 10


def test_a_long_run_shows_progress_and_is_interrupted_and_resumed(cell):
    cell("pause = [0.05]\ndef slow(row):\n    time.sleep(pause[0])\n    return row")
    cell("flow = windrow.Flow.build([{'rows': pd.DataFrame({'n': range(10_000)})}, {'python': slow}])")
    interrupts = []

    def interrupt_once(manager):
        if not interrupts:
            interrupts.append(manager.interrupt_kernel())

    outputs = cell(
        "try: windrow.run(flow)\nexcept windrow.RunError as error: stopped = error.result", interrupt_once
    )
    (kind, first), (last_kind, last) = outputs[0], outputs[-1]
    assert (kind, last_kind) == ("display_data", "update_display_data")
    assert " rows (" in first["data"]["text/plain"]
    assert (last["data"]["text/plain"], last["transient"]) == ("", first["transient"])
    cell("pause[0] = 0\nresult = windrow.run(flow, resume=True)")
    cell("assert result.run_id == stopped.run_id and [row['n'] for row in result] == list(range(10_000))")
