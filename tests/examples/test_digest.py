import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from urllib.request import urlopen

import windrow
from windrow.practice import tenders
from windrow.practice.server import practice_site

EXAMPLE = Path(__file__).parents[2] / "examples" / "digest" / "notices.yaml"


def test_each_days_digest_has_the_new_awards_that_concern_schools(tmp_path, monkeypatch):
    flow = shutil.copy(EXAMPLE, tmp_path)
    with practice_site() as site:
        for day, count in (("2024-06-01", 4), ("2024-06-02", 5), ("2024-06-03", 6)):
            monkeypatch.setattr(tenders, "COUNT", count)
            assert windrow.backfill(flow, {"site": site}, first=day, last=day).state == "complete"
        with urlopen(f"{site}/chat/") as page:
            _, first, third = page.read().decode().split("<pre")
    assert "2024-06-01 学校中标公告 (2 rows)" in first
    assert f"标题: {tenders.award(6).title}\n中标人: 云州青禾建设有限公司\n中标金额: 1690000.00\n" in third
    assert "2024-06-03 学校中标公告 (1 row)" in third
    with closing(sqlite3.connect(tmp_path / "notices.db")) as db:
        found = db.execute("select 标题, 中标人, cast(中标金额 as integer), 截止时间 from awards").fetchall()
    awards = map(tenders.award, range(1, 7))
    assert set(found) == {(*each[:3], f"2024-06-{each.day} 17:00:00") for each in awards}
