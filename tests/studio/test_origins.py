"""A cell's place on its page, in a preview and after a run."""

import json
import re

PROSE = "今年的春茶比往年早了五天，茶农忙着采摘。" * 6


def origins(studio, flow, row, column):
    """The preview's and the run's."""
    run = studio.start(flow)
    studio.wait(run)
    studio.preview(flow)
    history = studio.call("POST", "/preview/cell", {"flow": flow}, row=row, column=column)
    return history["origin"], studio.call("GET", f"{run}/table/origin", row=row, column=column)


def marked_texts(studio, flow, origin):
    markup = studio.call("GET", "/page", flow=flow, page=origin["page"])["html"]
    numbers = studio.call("POST", "/page/spot", origin, flow=flow)["elements"]
    return [re.search(f'data-windrow="{number}">([^<]*)', markup)[1] for number in numbers]


def test_a_cleaned_cell_of_a_list_and_an_articles_parts_are_found(studio, serve):
    def story(asked):
        text = f"<p>{asked.path}。{PROSE}</p><p>末段。{PROSE}</p>"
        return f"<h1>春茶</h1><div>2024年3月{asked.path[1]}日</div><article>{text}</article>"

    items = "".join(f"<li><a href=/{n}>报道{n}</a><i>阅读 {n // 2}</i>" for n in (1, 2, 3))
    flow = studio.flow(f"""
  - fetch: {serve({"/": items, "*": story}).url}/
  - extract: {{each: li, fields: {{link: "a::attr(href)", views: i}}}}
  - fetch: "{{link}}"
  - article: {{into: [标题, 日期, 作者, 正文]}}
  - extract_number: {{column: views, into: 次数}}
  - sort: [{{column: link, descending: true}}]
""")
    run = studio.start(flow)
    studio.wait(run)

    def marked(column):
        origin = studio.call("GET", f"{run}/table/origin", row=0, column=column)
        return origin["record"], marked_texts(studio, flow, origin)

    assert marked("次数") == (2, ["阅读 1"])
    assert marked("日期") == (0, ["2024年3月3日"])
    assert marked("正文") == (0, [f"/3。{PROSE}", f"末段。{PROSE}"])
    queried = {"sql": "select * from input"}
    names = [each["name"] for each in studio.call("GET", f"{run}/table", **queried)["columns"]]
    assert names == ["url", "page_url", "link", "views", "标题", "日期", "作者", "正文", "次数"]
    assert studio.call("GET", f"{run}/table/origin", row=0, column="标题", **queried) is None


def test_a_json_key_that_came_late_is_found_in_its_own_record(studio, serve):
    records = [{"id": 1}, {"id": 2, "agent": "甲"}, {"id": 3, "agent": "甲"}]
    site = serve({"/": json.dumps({"data": {"list": records}})})
    flow = studio.flow(f"""
  - fetch: {site.url}/
  - extract: {{each: $.data.list, fields: {{id: $.id}}, add_new_except: [$.id]}}
""")
    for origin in origins(studio, flow, 2, "agent"):
        assert studio.call("POST", "/page/spot", origin, flow=flow)["keys"] == ["data", "list", 2, "agent"]
