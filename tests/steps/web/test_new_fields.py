import json

import pytest
from support.record_pages import PROSE, site

import windrow
from windrow.studio.details import reader_for
from windrow.web.pages import Page


def firm(number, *lines):
    values = "".join(f"<p>{line}</p>" for line in (f"法人：林{number}", f"地址：东街{number}号", *lines))
    return site(f"青禾{number}", f"<h1>青禾{number}</h1>{values}")


def details(serve, page_of, count, taken=()):
    """The rows of a flow whose reader was made from the first page alone."""
    served = serve({"*": lambda asked: page_of(int(asked.path[1:]))})
    step = reader_for([Page(served.url, page_of(0))], list(taken))
    rows = [{"url": f"{served.url}/{n}", **dict.fromkeys(taken, "list")} for n in range(count)]
    result = windrow.run(windrow.Flow.build([{"rows": rows}, {"fetch": {}}, {step.name: step.options}]))
    assert result.status == "complete", result.problems
    return result.dicts()


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_label_first_seen_on_a_late_page_gets_its_column(serve):
    def page_of(n):
        return firm(n, *["传　　真：027-7", "电话：139", '<a href="/a.pdf">执照</a>'] * (n == 24))

    rows = details(serve, page_of, 30, taken=["电话"])
    assert list(rows[0]) == [
        *("url", "电话", "title", "法人", "地址"),
        *("attachments", "attachment_names", "传真", "电话_2"),
    ]
    assert [(n, row["传真"], row["电话"], row["电话_2"]) for n, row in enumerate(rows) if row["传真"]] == [
        (24, "027-7", "list", "139")
    ]


def test_colons_in_a_text_make_no_columns(serve):
    def page_of(n):
        return firm(n).replace(
            "号</p>", f"号</p><div><p>{PROSE * 2}</p><p>{'甲乙丙丁'[n]}方：某某</p></div>", 1
        )

    assert list(details(serve, page_of, 4)[3]) == ["url", "title", "法人", "地址", "甲方", "text"]


def test_columns_past_the_limit_stay_together(serve):
    def page_of(n):
        return firm(n, *(f"项{chr(0x4E00 + 150 * n + at)}：{at}" for at in range(150 * bool(n))))

    *_, last = details(serve, page_of, 3)
    assert len(json.loads(last["other_fields"])) == 100
    assert sum(value is not None for value in last.values()) == 4 + 50 + 1


def test_a_field_that_was_taken_out_does_not_come_back(flows, serve):
    served = serve({"/": firm(1, "传真：027-7")})
    steps = "- fetch\n- extract: {fields: {boss: '::label(法人)'}, add_new_except: [title, 地址], keep: []}"
    assert flows.rows(f"- urls: [{served.url}]\n{steps}") == [{"boss": "林1", "传真": "027-7"}]


def test_a_late_json_key_gets_its_column(flows, serve):
    def answer(*extras):
        return json.dumps({"list": [{"id": n, "name": f"工程{n}", **each} for n, each in enumerate(extras)]})

    served = serve({"/": answer({}, {}, {})})
    windrow.grab(served.url, save="bids.yaml")
    served.routes["/"] = answer({}, {"agent": {"name": "楚天", "fee": 1.5}}, {"prices": {"20240501": 3}})
    assert windrow.run("bids.yaml", keep_rows=True).dicts()[1] == {
        "id": "1",
        "name": "工程1",
        "agent_name": "楚天",
        "agent_fee": "1.5",
    }


def test_a_late_label_in_a_list_gets_its_column(serve):
    def listing(start, more, pager=""):
        item = '<li><h3><a href="/{0}">快讯：青禾第{0}分公司</a></h3><span>地区：东{0}</span> {1}<p>记者：很好。</p></li>'
        return f"<ul>{''.join(item.format(n, more) for n in range(start, start + 8))}</ul>{pager}"

    served = serve(
        {"/": listing(0, "", '<a href="/more">下一页</a>'), "/more": listing(8, "<span>电话：139</span>")}
    )
    rows = windrow.grab(served.url, pages=0).rows
    assert [row["电话"] for row in rows] == [None] * 8 + ["139"] * 8
    assert "快讯" not in rows[0]


def test_a_short_notice_has_its_text_and_a_block_page_fails(flows, serve):
    def notice(text):
        return site("春茶通知", f"<h1>春茶通知</h1><p>2024年3月20日</p><div>{text}</div>")

    blocked = "<h1>温馨提示</h1><p>您的访问过于频繁，请稍后再试。</p>"
    served = serve({"/0": notice(PROSE * 3), "/1": notice("会议取消"), "/2": blocked})
    step = reader_for([Page(served.url, notice(PROSE * 3))], [])
    urls = ", ".join(f"{served.url}/{number}" for number in range(3))
    steps = f"- urls: [{urls}]\n- fetch\n- extract: {json.dumps(step.options)}"
    result = flows.run(steps, "http: {retries: 0}")
    assert [(row["date"], row["text"]) for row in result.dicts()] == [
        ("2024-03-20", PROSE * 3),
        ("2024-03-20", "会议取消"),
    ]
    assert "the site seems to block us" in result.failures()[0].cause
