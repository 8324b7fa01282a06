import os

import pytest

import windrow
from windrow.errors import FlowError


def put(flows, **files):
    for name, text in files.items():
        path = flows.folder / "data" / name.replace("_", ".")
        path.parent.mkdir(exist_ok=True)
        path.write_text(text, encoding="utf-8")


def test_a_folder_is_one_table_matched_by_column_name(flows):
    put(flows, m10_CSV="late,ID\nx,3\n", m2_csv="id,name\n1,a\n", m3_jsonl='{"id":"2"}', readme_txt="hello")
    put(flows, **{"~$m2_xlsx": "lock", "out_partial_csv": "id\n9\n"})
    assert flows.rows("- read_file: {path: data, file_column: file}") == [
        {"id": "1", "name": "a", "file": "m2.csv", "late": None},
        {"id": "2", "name": None, "file": "m3.jsonl", "late": None},
        {"id": "3", "name": None, "file": "m10.CSV", "late": "x"},
    ]


def test_a_renamed_and_a_dropped_column_are_named_before_any_write(flows):
    put(flows, next_csv="company_name,city\n青禾,青州\n")
    with pytest.raises(FlowError) as refused:
        flows.run("""
            - read_file: data/next.csv
            - write_file: copy.csv
            - trim: company
            - select: [city, phone]
        """)
    renamed, dropped = map(str, refused.value.problems)
    assert "trim" in renamed and 'Did you mean "company_name"' in renamed
    assert "select" in dropped and "phone" in dropped
    assert not list(flows.folder.glob("copy*"))


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ("data/sale.csv", 'Did you mean "sales.csv"'),
        ("data/*.xlsx", "No file matches"),
        ("{path: data/sales.csv, encoding: chinese-ish}", "not an encoding"),
        ("{path: data/sales.csv, file_column: a}", 'already has a column "a"'),
    ],
)
def test_mistakes_are_found_by_check(flows, step, message):
    put(flows, sales_csv="a\n1\n")
    with pytest.raises(FlowError, match=message):
        flows.run(f"- read_file: {step}")


def test_a_malformed_line_is_kept_as_a_failed_row(flows):
    put(flows, a_csv="a,b\n1,2\n3,4,5\n6,7\n")
    result = flows.run("- read_file: data/a.csv")
    assert (result.exit_code, [row["a"] for row in result.dicts()]) == (3, ["1", "6"])
    (failure,) = result.failures()
    assert "data/a.csv, row 3" in failure.cause
    assert failure.input == {"text": "3,4,5"}


def test_the_path_may_come_from_the_row(flows):
    put(flows, a_txt="春\n雨", b_txt="夏")
    rows = flows.rows("""
        - list_files: data
        - read_file: {path: "{path}", format: text}
        - select: [name, text]
    """)
    assert rows == [{"name": "a.txt", "text": f"春{os.linesep}雨"}, {"name": "b.txt", "text": "夏"}]


def test_a_file_that_an_earlier_step_writes(flows):
    rows = flows.rows("""
        - rows: [{a: x}]
        - write_file: {id: stage, path: stage.csv}
        - read_file: {path: stage.csv, after: stage}
    """)
    assert rows == [{"a": "x"}]


def test_resume_is_refused_once_a_file_has_changed(flows):
    put(flows, a_csv="n\n1\nx\n")
    flow = flows.write("""
        - read_file: data/*.csv
        - convert: {column: n, to: integer, on_error: stop}
    """)
    with pytest.raises(windrow.RunError):
        windrow.run(flow)
    put(flows, a_csv="n\n1\n22\n")
    with pytest.raises(FlowError, match=r"data/a\.csv"):
        windrow.run(flow, resume=True)


@pytest.mark.parametrize("target", ["all.csv", "by_{city}.csv"])
def test_a_pattern_never_takes_in_the_flows_own_output(flows, target):
    for name in ("a.csv", "b.csv"):
        (flows.folder / name).write_text("city,n\nx,1\n", encoding="utf-8")
    flow = f"- read_file: '*.csv'\n- write_file: '{target}'"
    assert len(flows.rows(flow)) == 2
    (problem,) = flows.problems(flow)
    assert f"also takes in {target.format(city='x')}" in problem
    assert not flows.problems("- read_file: {path: '*.csv', file_column: file}\n- write_file: '{file}.csv'")


def test_a_lost_byte_in_utf8_fails_only_its_row(flows):
    text = "名称,城市\n青禾农业有限公司,苏州\n云州科技,北京\n".encode()
    (flows.folder / "a.csv").write_bytes(text[:20] + text[21:])
    result = flows.run("- read_file: a.csv")
    assert result.dicts() == [{"名称": "云州科技", "城市": "北京"}]
    assert ["row 2" in failure.cause for failure in result.failures()] == [True]
