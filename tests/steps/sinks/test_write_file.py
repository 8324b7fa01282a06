import csv
import json

import openpyxl
import pytest
from support.kills import run_with_kills

import windrow


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ("a.xls", ".xlsx"),
        ("a.txt", '"column"'),
        ("{path: a.xlsx, append: true}", "appended to CSV"),
        ("{path: a.xlsx, sheet: 'a/b'}", "sheet's name"),
        ("{path: a.csv, separator: '||'}", "one ASCII character"),
        ("'{nmae}.csv'", 'Did you mean "name"'),
        (".", "is a folder"),
    ],
)
def test_mistakes_are_found_by_check(flows, step, message):
    (problem,) = flows.problems(f"- rows: [{{name: a, n: 1}}]\n- write_file: {step}")
    assert message in problem


def test_chinese_text_with_commas_quotes_and_newlines_reads_back_exactly(flows):
    rows = [{"编号": f"{n:04}", "简介": f'青禾, "第{n}家"\r\n分店\n'} for n in range(50)]
    (flows.folder / "in.json").write_text(json.dumps(rows), encoding="utf-8")
    flows.rows("- read_file: in.json\n- write_file: out.csv", batch_rows=7)
    with (flows.folder / "out.csv").open(encoding="utf-8", newline="") as file:
        assert file.read(1) == "\ufeff"
        assert list(csv.DictReader(file)) == rows
    assert flows.rows("- read_file: out.csv") == rows


def test_cells_that_excel_cannot_hold_as_they_are_are_reported(flows):
    (flows.folder / "in.json").write_text(json.dumps([{"a": "x\vy", "b": "长" * 40_000}]), encoding="utf-8")
    result = flows.run("- read_file: in.json\n- write_file: out.xlsx")
    header, row = openpyxl.load_workbook(flows.folder / "out.xlsx").active.values
    assert (header, row[1] + row[2]) == (("a", "b", "b (2)"), "长" * 40_000)
    assert len(result.warnings) == 2


def test_a_run_with_failed_rows_leaves_the_old_file_until_accepted(flows):
    target = flows.folder / "out.jsonl"
    target.write_bytes(b"old")
    result = flows.run("""
        - rows: [{n: "1"}, {n: 面议}]
        - convert: {column: n, to: integer}
        - write_file: out.jsonl
    """)
    assert (result.exit_code, target.read_bytes()) == (3, b"old")
    windrow.accept(flows.folder / "flow.yaml", yes=True)
    assert target.read_bytes() == b'{"n":1}\n'


def test_with_no_rows_the_header_is_still_written(flows):
    flows.run("- rows: [{a: 1, b: 2}]\n- filter: a > 1\n- write_file: {path: out.csv, encoding: utf-8}")
    assert (flows.folder / "out.csv").read_bytes() == b"a,b\n"


def test_a_file_can_be_cleaned_in_place(flows):
    (flows.folder / "a.csv").write_bytes(b"a\n x \n")
    flows.rows("- read_file: a.csv\n- trim: a\n- write_file: a.csv")
    assert (flows.folder / "a.csv").read_bytes() == b"\xef\xbb\xbfa\nx\n"


def test_killed_runs_give_the_files_of_an_undisturbed_one(flows):
    steps = """
        - read_file: in/*.csv
        - write_file: ${to}/replaced.csv
        - write_file: {path: "${to}/appended.csv", append: true, column: [n, kind, text]}
        - write_file: "${to}/{kind}.jsonl"
        - write_file: ${to}/all.xlsx
    """
    (flows.folder / "in").mkdir()
    for part in range(9):
        lines = "".join(f'{part}-{n},{n % 2},"青禾\n农业"\n' for n in range(20))
        header = "n,kind,text" if part < 6 else "n,kind,late"
        (flows.folder / "in" / f"{part}.csv").write_bytes(f"{header}\n{lines}".encode("gbk"))
    flows.rows(steps, top="params: {to: calm}")
    slowed = steps.replace("in/*.csv", "in/*.csv\n        - delay: 0.01")
    flow = flows.write(slowed, "killed.yaml", top="params: {to: killed}")
    assert run_with_kills(flow, kills=2, seed=1, longest=1.5)

    def contents(folder):
        return {
            path.name: list(openpyxl.load_workbook(path).active.values)
            if path.suffix == ".xlsx"
            else path.read_bytes()
            for path in (flows.folder / folder).iterdir()
        }

    assert len(contents("calm")) == 5
    assert contents("killed") == contents("calm")
