"""A run is told in its viewer's language and zone, whatever it ran in."""

from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from support.sites import Reply

from windrow.language import speaking
from windrow.steps.delivery import Delivery
from windrow.studio.rewording import reworded


@pytest.mark.parametrize(("written", "read"), [("en", "zh"), ("zh", "en")])
def test_a_stored_sentence_reads_as_if_it_had_been_written_for_the_reader(written, read):
    for delivery in (Delivery("失败", 1), Delivery("failed.csv", 1200, "b.csv"), Delivery("t", 0, "the run")):
        with speaking(written):
            stored = str(delivery)
        with speaking(read):
            assert reworded(stored, written) == str(delivery)


def test_what_is_no_wording_of_ours_stays():
    with speaking("zh"):
        for text in ("fetch: Connection reset by peer. Try again", "file", "    at line 3"):
            assert reworded(text, "en") == text


def test_a_runs_log_and_problems_follow_the_viewer(studio, serve):
    site = serve({"/a": "<p>a</p>", "/b": Reply("", 500)})
    flow = studio.flow(
        f"- urls: [{site.url}/a, {site.url}/b]\n- fetch: {{retries: 0}}\n- write_file: told.csv\n"
    )
    (studio.folder / "told.csv").write_text("a\n1\n", encoding="utf-8")
    queued = studio.post("/api/history", json={"flow": flow}, headers={"accept-language": "en"}).json()
    studio.wait(run := f"/history/{queued['id']}")
    viewer = {"accept-language": "zh", "time-zone": "Asia/Kathmandu"}
    shown = studio.get(f"/api{run}", headers=viewer).json()
    assert shown["problems"][0] == "1 行失败。"
    assert shown["problems"][1].startswith("因为有行缺失，")
    assert shown["log"][20:].startswith("开始运行。")
    logged = datetime.fromisoformat(shown["log"][:19]).replace(tzinfo=ZoneInfo("Asia/Kathmandu"))
    assert abs(logged - datetime.fromisoformat(shown["started"])) < timedelta(minutes=1)
