"""What someone does who has a Flow in hand and no file."""

import json
from decimal import Decimal

import pytest
from support.sites import Reply

import windrow
from windrow import Flow, FlowError


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_an_unsaved_flow_is_retried_and_replayed(serve):
    answers = iter([Reply("gone", status=404), "<h1>青禾</h1>"])
    site = serve({"/a": lambda request: next(answers)})
    flow = Flow.build(
        [{"urls": f"{site.url}/a"}, "fetch", {"extract": {"fields": {"name": "h1"}, "keep": []}}]
    )
    assert repr(windrow.run(flow)).startswith("<Result incomplete: 0 rows, 1 failed")
    assert windrow.retry(flow).dicts() == windrow.replay(flow).result.dicts() == [{"name": "青禾"}]
    assert len(windrow.runs(flow)) == 2


def test_only_what_is_in_the_file_is_queued_or_scheduled():
    flow = Flow("windrow: 1\nsteps: [{range: 1}]\n")
    flow.save()
    assert windrow.schedule(flow, cron="09:00").flow == "flow.yaml"
    flow.text = flow.text.replace("range: 1", "range: 2")
    for start in (windrow.submit, lambda flow: windrow.schedule(flow, cron="09:00")):
        with pytest.raises(FlowError, match="Save the flow first"):
            start(flow)


def test_a_queued_run_can_skip_nothing():
    flow = Flow.build([{"rows": [{"id": "1"}]}, {"only_new": "id"}, {"write_table": "seen"}])
    flow.save()
    assert [windrow.run(flow).rows for _ in range(2)] == [1, 0]
    assert windrow.wait(windrow.submit(flow, full=True).id).rows == 1


def test_secrets_and_connections_are_set(tmp_path):
    windrow.set_secret("word", "龙井")
    windrow.set_connection("shop", "sqlite:///shop.db")
    rows = [{"word": "${secret.word}", "price": Decimal("1.50")}]
    result = windrow.run(Flow.build([{"rows": rows}, {"write_table": {"db": "shop", "table": "t"}}]))
    assert result.dicts() == [{"word": "龙井", "price": "1.50"}]
    assert (tmp_path / "shop.db").exists()


def test_what_is_no_flow_is_explained():
    for given in ([{"range": 1}], "windrow: 1\nsteps: []"):
        with pytest.raises(FlowError, match=r"Flow\.build"):
            windrow.run(given)
    with pytest.raises(FlowError, match="holds only"):
        Flow.build([{"rows": object()}])


def test_text_in_a_mixed_column_gets_no_quotes(flows):
    flow = flows.write("- rows: [{n: 1}, {n: …}, {n: [2]}]")
    assert windrow.run(flow).frame()["n"].to_list() == ["1", "…", "[2]"]
    flows.cli("rows", flow, "-o", "out.jsonl")
    lines = (flows.folder / "out.jsonl").read_text("utf-8").splitlines()
    assert [json.loads(line)["n"] for line in lines] == [1, "…", [2]]
