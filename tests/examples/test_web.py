import csv
import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from support.browser import needs_browser

import windrow
from windrow.flow.workspace import Workspace
from windrow.practice import courses, members, news, notices, products, quotes, reports

EXAMPLES = Path(__file__).parents[2] / "examples" / "web"
PRODUCTS = [
    {"name": each["name"], "price": each["price"]}
    for each in map(products.product, range(1, products.COUNT + 1))
]


@pytest.fixture
def run(tmp_path, practice_url):
    def run(name, **params):
        result = windrow.run(
            shutil.copy(EXAMPLES / f"{name}.yaml", tmp_path), {"site": practice_url, **params}
        )
        assert result.status == "complete", (result.problems, result.failures(3))

    return run


def read(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_courses(run, tmp_path, practice_url):
    run("courses")
    found = json.loads((tmp_path / "courses.json").read_bytes())
    assert [each["name"] for each in found] == courses.NAMES
    assert all(f">{each['name'][0]}<" in (tmp_path / each.pop("file")).read_text("utf-8") for each in found)
    assert len(list((tmp_path / "images").glob("*.svg"))) == len(found)
    assert found[0] == {
        "name": "Python入门",
        "image": f"{practice_url}/courses/1.svg",
        "students": 7919,
        "intro": "用 7 个小练习学会Python。",
        "url": f"{practice_url}/courses/1",
    }


def test_api(run, tmp_path):
    run("api")
    for kind in ("number", "offset", "cursor", "body"):
        assert read(tmp_path / f"by_{kind}.csv") == PRODUCTS


def test_prices(run, tmp_path):
    for day in (1, 2):
        run("prices", day=day)
    before, now = ({each["name"]: each["price"] for each in products.prices_on(day)} for day in (1, 2))
    fell = [name for name in now if float(now[name]) < float(before.get(name, 0))]
    assert len(fell) == 8
    assert read(tmp_path / "cheaper.csv") == [
        {"name": name, "price_old": before[name], "price": now[name]} for name in fell
    ]
    with closing(sqlite3.connect(tmp_path / "prices.db")) as db:
        found = db.execute("select name, printf('%.2f', price), valid_to is null from prices").fetchall()
    ended = {(*each, False) for each in before.items() - now.items()}
    assert sorted(found) == sorted({(*each, True) for each in now.items()} | ended)
    run("prices", day=2)
    assert read(tmp_path / "cheaper.csv") == []


@needs_browser
@pytest.mark.parametrize("name", ["load_more", "scroll", "next_button"])
def test_lists_that_a_script_pages(run, tmp_path, name):
    run(name)
    assert read(tmp_path / f"{name}.csv") == PRODUCTS


@needs_browser
def test_search(run, tmp_path):
    run("search")
    wanted = [
        {"word": word, **each} for word in ("龙井", "普洱") for each in PRODUCTS if word in each["name"]
    ]
    assert read(tmp_path / "search.csv") == wanted


def test_login(run, tmp_path):
    Workspace(tmp_path).write("secrets", "PASSWORD", members.PASSWORD)
    run("login")
    wanted = PRODUCTS[: members.PAGES * members.PER_PAGE]
    assert read(tmp_path / "login.csv") == [{"order": f"D{n:05}", **each} for n, each in enumerate(wanted, 1)]


def test_rate_limit(run, tmp_path):
    run("rate_limit")
    assert read(tmp_path / "rate_limit.csv") == PRODUCTS[: quotes.COUNT]


def test_reports(run, tmp_path):
    run("reports")
    saved = {
        int(row["year"]): (tmp_path / row["file"]).read_bytes() for row in read(tmp_path / "reports.csv")
    }
    assert saved == {year: reports.workbook(year) for year in reports.YEARS}


@pytest.mark.parametrize("start", ["sitemap.xml", "feed.xml"])
def test_news(run, tmp_path, start):
    run("news", start=start)
    rows = read(tmp_path / "news.csv")
    assert [row["title"] for row in rows] == list(map(news.title, news.NUMBERS))
    assert (rows[0]["date"], rows[0]["author"]) == ("2025-03-04", "周远川")
    assert rows[0]["text"].endswith("向周边城市发展。")


def test_notices(run, tmp_path, practice_url):
    numbers = range(1, notices.COUNT + 1)
    assert set(map(notices.kind, numbers)) == {"pdf", "docx", "xlsx", "zip"}
    run("notices")
    with closing(sqlite3.connect(tmp_path / "notices.db")) as db:
        found = db.execute('select 公告, 序号, 企业名称, 所在地区, "补助金额（万元）" from grants').fetchall()
    assert sorted((*row[:4], float(row[4])) for row in found) == sorted(
        (notices.title(number), int(serial), name, place, float(amount))
        for number in numbers
        for serial, name, place, amount in notices.firms(number)
    )
    saved = {file.name for file in (tmp_path / "attachments").iterdir()}
    assert saved == {f"附件：第{number}批补助企业名单.{notices.kind(number)}" for number in numbers}
    shown = windrow.preview(tmp_path / "notices.yaml", {"site": practice_url}, rows=5).dicts()
    assert [row["企业名称"] for row in shown] == [row[2] for row in found[:5]]
