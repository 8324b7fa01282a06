"""Damaged input gets a result or a clear error from each of our parsers, and never a fault.

WINDROW_EXAMPLES=20 tries twenty times as many inputs.
"""

import json
import os
from contextlib import suppress
from datetime import datetime
from decimal import Decimal
from random import Random

import pytest
from support import cells, hawk, kettle
from support.mutations import mutate, mutate_value, mutate_xml

import windrow
from windrow import WindrowError
from windrow.flow import json_paths, json_text
from windrow.flow.template import Template
from windrow.flow.values import typed
from windrow.flow.yaml_tree import read_tree
from windrow.steps.registry import step_class, step_groups
from windrow.tables.values.java_masks import DateMask, NumberMask
from windrow.web.discovery.curl import read_curl
from windrow.web.failure import PageFault
from windrow.web.pages import Page
from windrow.web.parse.selectors import BadSelector, Extractor

FACTOR = int(os.environ.get("WINDROW_EXAMPLES", 1))
NUMBERS = [
    "1,234.50元",
    "1.2万",
    "一亿二千零三万",
    "(12.5%)",
    "3-5千/月",
    "1万2",
    "-.5e3",
    "10k以上",
    "两点五",
]
DATES = ["2024-03-01T08:00:00+08:00", "2024年2月29日 下午3点5分", "3天前", "昨天 12:30", "二〇二四年三月", "1 Mar 2024", "1709251200", "45000"]  # fmt: skip
ADDRESSES = [
    "浙江省杭州市西湖区文三路1号",
    "北京朝阳区",
    "内蒙古呼和浩特",
    "中国 吉林市",
    "广东省东莞市长安镇",
]
DOCUMENTS = ['{"a": [1, {"b": 2.50}], "c": "x"}', 'cb({"a": 1});', "var a = {a: 'b', c: [1,],};", "[[1e3]]"]
FLOW = """windrow: 1
params: {n: 2, word: &a "茶"}
steps:
  - {rows: [{a: *a, b: 007}], id: first}
  - template: {text: "{a}${n}{{", into: c}
    on_error: keep
  - derive:
      d: |
        concat(a, '${word}')
  - {union: append, from: [first, derive], after: template}
"""


def select(text):
    html = '<p class="a" id=x>1<a href="/b">2</a></p><table><tr><td>3'
    with suppress(BadSelector, PageFault):
        page = Page("http://127.0.0.1/", DOCUMENTS[0] if text.startswith("$") else html)
        Extractor(None, {"a": text}).rows(page)
        Extractor(text, {"a": text}).rows(page)


def refusing(parse, use=lambda parsed: None):
    """These refuse with a ValueError, which the option or the row then carries."""

    def run(text):
        try:
            parsed = parse(text)
        except ValueError:
            return
        use(parsed)

    return run


def use_mask(mask, value):
    written = mask.write(value)
    with suppress(ValueError):
        mask.read(written)


TEXTS = {
    "flow": (lambda text: windrow.check(windrow.Flow(text, "flow.yaml")), [FLOW]),
    "template": (refusing(Template, lambda it: it.render(dict.fromkeys(it.columns))), ["a{b}{{c}}{单 价}"]),
    "json": (refusing(json_text.parse), DOCUMENTS),
    "json path": (
        refusing(json_paths.JsonPath, lambda it: it.get(json_text.parse(DOCUMENTS[0]))),
        ["$.a[1].b", "$..b", "$['a'][-1:2]", "$.*[*]"],
    ),
    "selector": (
        select,
        [
            "p.a > a::attr(href)",
            "#x:nth-child(2n+1)::text",
            "//table/tr/td[1]/text()",
            "(//a/@href)[last()]",
            "$.a[*]",
        ],
    ),
    "curl": (
        read_curl,
        [
            "curl 'http://a.test/x?y=1' -H 'Cookie: a=b' -u a:b --data-raw $'a=\\u4e2d\\x41' -X PUT --compressed",
            'curl ^"http://a.test/^" ^\n -H ^"a: ^\\^"b^" -b "c=d" -G -d x=1 --data-urlencode y=2',
        ],
    ),
    "number mask": (
        refusing(NumberMask, lambda it: [use_mask(it, each) for each in (-1234.5, 0, Decimal("1e30"))]),
        ["#,##0.00;(#)", "0.###E0", "'#'00%", "¤#.#"],
    ),
    "date mask": (
        refusing(DateMask, lambda it: use_mask(it, datetime(2024, 2, 29, 15, 4, 5, 6000))),
        ["yyyy/MM/dd HH:mm:ss.SSS", "EEE, d MMM yy 'at' h a", "yyyyMMddZ", "D w k K XXX"],
    ),
    "masked number": (refusing(NumberMask("#,##0.00%").read), ["1,234.50%", "-1E3"]),
    "masked date": (
        refusing(DateMask("yyyy/MMM/dd h:mm a Z", lenient=True).read),
        ["2024/Feb/29 3:04 PM +0800"],
    ),
}
CELLS = {
    "integer": ("convert", {"to": "integer", "round": True}, NUMBERS),
    "decimal": ("convert", {"to": "decimal"}, NUMBERS),
    "float": ("convert", {"to": "float"}, NUMBERS),
    "range": ("split_range", {"into": ["low", "high", "per"]}, NUMBERS),
    "numbers in text": ("extract_number", {"to_rows": True}, NUMBERS),
    "date": ("convert", {"to": "date"}, DATES),
    "datetime": ("convert", {"to": "datetime", "order": "dmy"}, DATES),
    "epoch": ("convert", {"to": "datetime", "epoch": "excel"}, DATES + NUMBERS),
    "address": ("split_address", {"into": list("bcde")}, ADDRESSES),
    "identity": ("verify", {"as": "phone"}, ["+86 138-0013-8000", "0571-88886666转12"]),
    "nested": ("flatten", {}, DOCUMENTS),
    "items": ("explode", {"flatten": True}, DOCUMENTS),
}
TABLES = [
    'a,b\r\n1,"x\n""y"\r\n2,\r\n',
    "2024年统计\n单位：万人\n地区;人口;\n;男;女\n北京;1,5;2\n合计;3;4\n注：初步数\n",
    "sep=\t\nx\ty\tx\n\n1\t2\t3\n",
]
# These touch nothing outside the flow, whatever their options become.
HARMLESS = [
    name
    for name, group in step_groups().items()
    if group in ("text", "values", "columns", "rows", "tables", "checks")
    and name not in ("delay", "lookup_table")
]


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def attempt(action, given):
    try:
        action(given)
    except WindrowError as error:
        assert "fault in Windrow" not in str(error), given
    except Exception as error:
        error.add_note(f"Given {given!r}")
        raise


def damaged(seeds, count):
    pick = Random(1)
    return [mutate(pick, pick.choice(seeds), seeds) for _ in range(count * FACTOR)]


@pytest.mark.parametrize("name", TEXTS)
def test_texts(name):
    parse, seeds = TEXTS[name]
    for text in damaged(seeds, 60 if name == "flow" else 500):
        attempt(parse, text)


@pytest.mark.parametrize("name", CELLS)
def test_cells(name):
    step, options, seeds = CELLS[name]
    texts = damaged(seeds, 300)
    for start in range(0, len(texts), 100):
        attempt(lambda some: cells.apply(step, some, **options), texts[start : start + 100])


def test_csv_layouts(flows):
    def read(text):
        (flows.folder / "in.csv").write_text(text, encoding="utf-8", newline="")
        windrow.preview(flows.write("- read_file: in.csv"), rows=None).dicts()

    for text in damaged(TABLES, 40):
        attempt(read, text)


@pytest.mark.parametrize("name", HARMLESS)
def test_options(name):
    pick, declared = Random(name), step_class(name)
    example = declared.about.example
    rows = json.loads(json.dumps([dict(row) for row in example.before], default=str))
    before = [*(typed(read_tree(example.setup, name)) or ()), {"id": "input", "rows": rows}]
    step = typed(read_tree(example.step, name))
    given = step[name]
    names = [field.alias or key for key, field in declared.model_fields.items()]
    for _ in range(3 * FACTOR):
        options = given
        if isinstance(given, dict) and pick.random() < 0.4:
            options = given | {pick.choice(names): mutate_value(pick, pick.choice([*rows[0], "2"]))}
        else:
            options = mutate_value(pick, given)
        text = "windrow: 1\nsteps: " + json.dumps([*before, step | {name: options}], ensure_ascii=False)
        attempt(lambda text: windrow.preview(windrow.Flow(text, "flow.yaml")).dicts(), text)


def foreign_files(folder):
    fields = [{"name": "n", "type": "Integer", "format": "#", "length": 3, "ascending": True}]
    transformation = kettle.transformation(
        folder / "a.ktr",
        kettle.grid("city n:Integer", ["a", 1]),
        kettle.step("SortRows", fields__field=fields),
        kettle.step("StringCut", fields__field=[{"in_stream_name": "city", "cut_from": 0, "cut_to": 1}]),
        kettle.step("FilterRows", compare__condition={"leftvalue": "n", "function": "<", "rightvalue": "n"}),
        kettle.step("TextFileOutput", file__name="${out}", separator=";", fields__field=fields),
        params={"out": "x"},
    )
    job = kettle.job(folder / "a.kjb", kettle.step("DELAY", maximumTimeout=1, scaletime=0))
    modules = [
        hawk.module("RangeGE", "n", MinValue=1, MaxValue=3, Interval=1),
        hawk.module("MergeTF", "n", "url", Format="http://a.test/{0}"),
        hawk.module("CrawlerTF", "url", CrawlerSelector="pages"),
        hawk.module("RegexTF", "name", Script=r"(?<a>\d+)", Index=0),
        hawk.module("PythonTF", "name", Script="print value; value[1:]"),
    ]
    project = hawk.project(
        hawk.task("main", *modules), hawk.collector("pages", {"name": "/html[1]/#text[1]"})
    )
    return {".ktr": transformation.read_bytes(), ".kjb": job.read_bytes(), ".xml": project.encode()}


def convert(source):
    for flow in windrow.import_file(source, source.with_name("out"), overwrite=True).flows:
        read_tree(flow.read_text("utf-8"), flow.name)


@pytest.mark.parametrize("suffix", [".ktr", ".kjb", ".xml"])
def test_hawk_and_kettle_files(tmp_path, suffix):
    pick, data, source = Random(suffix), foreign_files(tmp_path)[suffix], tmp_path / f"damaged{suffix}"
    for _ in range(20 * FACTOR):
        source.write_bytes(mutate_xml(pick, data))
        attempt(convert, source)


def test_a_repeated_output_name_is_refused(flows):
    (problem,) = flows.problems("- rows: [{a: x}]\n- trim: {column: a, into: [b, b]}")
    assert "one distinct name" in problem
