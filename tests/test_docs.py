import re
from pathlib import Path

import pytest

import windrow

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *(ROOT / "docs").glob("*.md")]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


def test_the_python_example(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(blocks("docs/python.md", "python")[0], {})
    assert windrow.run("companies.yaml").deliveries[0].rows == 1


@pytest.mark.parametrize("page", ["README.md", "README.zh.md", "docs/flow-file.md"])
def test_the_first_flow_on_a_page(tmp_path, practice_url, page):
    flow = windrow.Flow(blocks(page, "yaml")[0], tmp_path / "flow.yaml")
    assert windrow.run(flow, {"site": practice_url}).deliveries[0].rows == 200


def test_the_graph_example(tmp_path):
    (tmp_path / "cities.csv").write_text("city,province\n杭州,浙江\n", encoding="utf-8")
    shops = [
        {"rows": [{"city": "杭州", "price": "9.5"}, {"city": "杭州", "price": "面议"}]},
        {"write_file": "shops.xlsx"},
    ]
    windrow.run(windrow.Flow.build(shops, name="shops", folder=tmp_path))
    result = windrow.run(
        windrow.Flow("windrow: 1\n" + blocks("docs/flow-file.md", "yaml")[1], tmp_path / "flow.yaml")
    )
    assert (result.status, [row["province"] for row in result.dicts()]) == ("complete", ["浙江"])
    assert "面议" in (tmp_path / "rejected.csv").read_text("utf-8")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
