import pytest

from windrow import FlowError

START = "- rows: [{name: a, phone: b}]\n"


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        ("- trimm: name", '4: There is no step "trimm". Did you mean "trim"?'),
        (
            "- trim:\n    column: name\n    iner: keep",
            '6: step trim: There is no option "iner". Did you mean "inner"?',
        ),
        ("- trim: {column: name, inner: colapse}", 'Did you mean "collapse"?'),
        ("- trim: {into: x}", '"column" is required'),
        ("- limit: many", '"rows" must be a whole number'),
        (
            "- trim:\n    into: x\n    column: nmae",
            '6: step trim: No earlier step makes the column "nmae". Did you',
        ),
        ("- drop: phone\n- trim: phone", '5: step trim: No earlier step makes the column "phone"'),
        ("- fetch: {url: {name}}", "Put text that starts with { in quotes"),
        ("- fetch: '{name'", '"{" has no partner'),
        ("- fetch: '{link}'", 'No earlier step makes the column "link"'),
        ("- fetch: {url: '{name}', proxy: '10.0.0.1：80'}", "A proxy is written"),
        ("- fetch: example.com", "must start with http://"),
        ("- fetch: {url: '{name}', next: 'a['}", 'next: "a[" is not valid CSS'),
        ("- fetch: '{name}'\n- extract: {fields: {x: '//p['}}", 'fields.x: "//p[" is not valid XPath'),
        ("- fetch: '{name}'\n- extract: {fields: {x: 'p/text()'}}", "XPath must start with"),
        ("- extract: {fields: {x: p}}", "There is no page to read"),
        ("- trim: {column: name, from: row}", 'No earlier step has the id "row". Did you mean "rows"?'),
        ("- trim: {column: name, from: rows.eror}", 'has no output "eror". Did you mean "errors"?'),
        ("- trim: {column: name, id: a}\n- trim: {column: name, id: a}", 'The id "a" is taken'),
        ("- trim: {column: name, on_error: route}", 'No step has "from: trim.errors"'),
        ("- rows: [{a: 1}]", "No step reads its rows"),
        ("- replace:\n  column: name\n  find: x", "indent options further"),
        ("- write_file: a.csv\n- write_file: a.csv", '"write_file" writes to'),
        ("- range: {combine: append}\n- write_file: a.xlsx", '"range/source" never ends'),
    ],
)
def test_a_mistake_is_named_with_its_line(flows, steps, message):
    problems = flows.problems(START + steps)
    assert message in problems[0]


@pytest.mark.parametrize(
    "last", ["sort: value", "write_file: a.xlsx", "write_table: {table: t, mode: replace}"]
)
def test_nothing_that_needs_all_rows_may_follow_an_endless_source(flows, last):
    assert '"range" never ends' in flows.problems(f"- range: {{start: 1}}\n- {last}")[0]
    assert flows.problems(f"- range: {{start: 1}}\n- limit: 5\n- {last}") == []


def test_every_mistake_is_reported_at_once(flows):
    assert len(flows.problems(START + "- trim: a\n- trim: b\n- trim: a")) == 2


def test_a_bad_http_section(flows):
    (problem,) = flows.problems("- urls: http://a.test/\n- fetch:\n- fetch:", top="http: {perhost: 2}")
    assert problem.endswith('flow.yaml:2: There is no option "perhost". Did you mean "per_host"?')


def test_a_missing_column_is_found_before_any_request_or_write(flows, serve):
    site = serve({"*": "<p>x</p>"})
    with pytest.raises(FlowError, match='"phnoe"'):
        flows.run(f"""
            - urls: {site.url}/
            - fetch:
            - extract: {{phone: p}}
            - write_file: out.csv
            - trim: phnoe
        """)
    assert site.requests == []
    assert [path.name for path in flows.folder.iterdir()] == ["flow.yaml"]
