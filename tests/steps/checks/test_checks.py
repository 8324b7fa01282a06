import pytest

from windrow.errors import FlowError, WindrowError

ROWS = """- rows:
  - {id: "1", name: 青禾, tel: 010-1, age: "18", day: 2024年3月31日}
  - {id: "1", name: " ", tel: x010-1, age: "120.000000000000000001", day: "2024-04-01"}
  - {id: null, name: 远山, tel: null, age: 面议, day: 昨}
  - {id: null, name: 松云, tel: "", age: null, day: "2024-03-31 23:59"}
"""


@pytest.mark.parametrize(
    ("rule", "causes"),
    [
        ("not_null: name", {2: 'column "name": " " is empty'}),
        ("not_null: age", {4: 'column "age" is empty'}),
        ("unique: id", {2: 'column "id": "1" came before'}),
        ("unique: [id, name]", {}),
        (r"pattern: {tel: '0\d+-\d|none'}", {2: r'column "tel": "x010-1" does not match 0\d+-\d|none'}),
        ("pattern: {tel: '(?!x).*'}", {2: 'column "tel": "x010-1" does not match (?!x).*'}),
        (
            "range: {age: {min: 18, max: 120}}",
            {
                2: 'column "age": "120.000000000000000001" is above 120',
                3: 'column "age": "面议" is not a number',
            },
        ),
        (
            "range: {day: {max: 2024-03}}",
            {2: 'column "day": "2024-04-01" is above 2024-03', 3: 'column "day": "昨" is not a date'},
        ),
        ("not_null: name, unique: id", {2: 'column "name": " " is empty; column "id": "1" came before'}),
    ],
)
def test_rules(flows, rule, causes):
    result = flows.run(f"{ROWS}- check: {{{rule}}}")
    assert {failure.row: failure.cause for failure in result.failures()} == causes
    assert len(result.dicts()) == 4 - len(causes)


def test_warn_passes_every_row(flows):
    result = flows.run(f"{ROWS}- check: {{not_null: name, action: warn}}")
    assert (len(result.dicts()), result.exit_code) == (4, 0)
    assert 'row 2: column "name"' in str(result.warnings)


def test_hold_writes_nothing_though_only_the_last_row_is_bad(flows):
    steps = "- range: 50\n- check: {range: {value: {max: %d}}, action: hold}\n- write_file: out.csv"
    with pytest.raises(WindrowError, match=r"1 of 50 rows broke a rule:\s+row 50"):
        flows.run(steps % 49, batch_rows=5)
    assert not (flows.folder / "out.csv").exists()
    flows.run(steps % 50, batch_rows=5)
    assert len((flows.folder / "out.csv").read_bytes().splitlines()) == 51


@pytest.mark.parametrize(
    "rule", ["", "pattern: {id: '('}", "range: {id: {}}", "range: {id: {min: 1, max: today}}"]
)
def test_bad_rules_are_refused(flows, rule):
    with pytest.raises(FlowError):
        flows.run(f"{ROWS}- check: {{{rule}}}")


STAGES = "- {id: raw, rows: [a, a, b]}\n- {id: clean, dedupe: {}}\n- {check_counts: %s, from: [clean, raw]}"


def test_unequal_counts(flows):
    with pytest.raises(WindrowError, match="clean 2; raw 3"):
        flows.run(STAGES % "hold")
    warned, failed = flows.run(STAGES % "warn"), flows.run(STAGES % "fail")
    assert len(warned.dicts()) == 2
    assert "clean 2; raw 3" in str(warned.warnings)
    assert (failed.dicts(), len(failed.failures()), failed.exit_code) == ([], 2, 3)
