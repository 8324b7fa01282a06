import json

import pytest

import windrow
from windrow.errors import FlowError, WindrowError


def script(code, rows="[{n: 1}, {n: 2}, {n: 3}]", **options):
    return f"- rows: {rows}\n- {json.dumps({'id': 'py', 'python': {'script': code, **options}})}"


def test_columns_are_globals_and_may_hide_builtins(flows):
    code = "import math\ndef f():\n\treturn [id + 名称 for _ in range(math.floor(value))]\nf() + [row['a-b']]"
    rows = flows.rows(script(code, "[{id: x, 名称: 甲, a-b: {k: 1}, n: 2}]", column="n"))
    assert rows == [{"id": "x", "名称": "甲", "a-b": {"k": 1}, "n": ["x甲", "x甲", {"k": 1}]}]


def test_a_row_or_many_or_none(flows):
    code = "[{'x': 1}, {'n': 0, 'y': 2}] if n == 1 else [] if n == 2 else {'x': 3}"
    result = flows.run(script(code))
    assert result.dicts() == [
        {"n": 1, "x": 1, "y": None},
        {"n": 0, "x": None, "y": 2},
        {"n": 3, "x": 3, "y": None},
    ]
    assert result.steps["py"].filtered == 1


def test_decimals_too_far_apart_for_one_type_are_kept(flows):
    code = "from decimal import Decimal\nDecimal(1) / 3 if n == 1 else Decimal(10**20)"
    assert flows.rows(script(code, into="x"))[1]["x"] == 10**20


def test_items_to_rows(flows):
    rows = flows.rows(script("(i for i in range(n - 1))", into="i", to_rows=True, keep=[]))
    assert rows == [{"i": 0}, {"i": 0}, {"i": 1}]


def test_editing_the_row(flows):
    assert flows.rows(script("row['m'] = n * 2\ndel row['x']", "[{n: 1, x: 2}]")) == [
        {"n": 1, "x": None, "m": 2}
    ]


def test_errors_fail_their_row_and_name_the_line(flows):
    code = """def f():
    return 1 / 0
if n == 1: kept = f()
if n == 2: kept = 'ok'
if n == 4: raise SystemExit
if n == 5: kept = object()
if n == 6: kept = chr(0xD800)
kept"""
    result = flows.run(script(code, [{"n": n} for n in range(1, 7)], into="x"))
    assert result.dicts() == [{"n": 2, "x": "ok"}]
    causes = [failure.cause for failure in result.failures()]
    assert causes[0] == "script line 2: ZeroDivisionError: division by zero"
    assert causes[1].startswith("script line 8: NameError: name 'kept'")
    assert causes[2] == "script line 5: SystemExit"
    assert "cannot be stored" in causes[3]
    assert len(causes) == 5


@pytest.mark.parametrize(
    "stuck",
    ["while n == 2: pass", "if n == 2: time.sleep(1000)", "if n == 2: re.match('(a+)+$', 'a' * 99 + 'b')"],
)
def test_a_slow_row_fails_alone(flows, stuck):
    code = f"import re, time\ntry:\n    {stuck}\nexcept Exception: pass\nn"
    result = flows.run(script(code, into="x", timeout=0.3))
    assert [row["x"] for row in result.dicts()] == [1, 3]
    assert result.failures()[0].cause == 'script line 3: still running after the "timeout" of 0.3 s'


def test_state_is_the_same_whatever_the_batches(flows):
    code = "state.setdefault('s', set()).add(n % 2)\nstate[1] = state.get(1, 0) + n\n[state['s'], state[1]]"
    for batch_rows in (1, 100):
        rows = flows.run(script(code, into="x"), batch_rows=batch_rows).dicts()
        assert [row["x"] for row in rows] == [[[1], 1], [[0, 1], 3], [[0, 1], 6]]


def test_state_that_cannot_be_saved(flows):
    with pytest.raises(WindrowError, match="cannot be saved"):
        flows.run(script("state['f'] = lambda: 1\nn", into="x"))


def test_imports_files_and_warnings(flows):
    (flows.folder / "my_rules.py").write_text("RATE = 7", encoding="utf-8")
    result = flows.run(
        script("import my_rules\nwarn('odd')\nmy_rules.RATE + len(open('my_rules.py').read())", into="x")
    )
    assert result.dicts()[0]["x"] == 15
    assert "odd" in str(result.warnings)


def test_print_goes_to_stderr(flows):
    path = flows.write(script("print('seen', n)\nn", "[{n: 1}]", into="x"))
    done = flows.cli("preview", path, "--json")
    assert json.loads(done.stdout) == {"n": 1, "x": 1}
    assert "seen 1" in done.stderr


def test_a_parameter_is_data(flows, monkeypatch):
    monkeypatch.setenv("WORD", 'it\'s "C:\\new"')
    monkeypatch.setenv("RATE", "7")
    rows = flows.rows(script("['<${env.WORD}>', ${env.RATE} * n]", "[{n: 2}]", into="x"))
    assert rows[0]["x"] == ['<it\'s "C:\\new">', 14]


@pytest.mark.parametrize(
    ("code", "rows", "message"),
    [
        ("open('ran', 'w')\nn +", "[{n: 1}]", "script line 2: SyntaxError"),
        ("c = n + 1", "[{n: 1}]", "must end with an expression"),
        ("int(prize)", "[{price: 1}]", 'Did you mean "price"'),
        ("state == 'CA'", "[{state: CA}]", "both a column and a variable"),
    ],
)
def test_refused_without_running(flows, code, rows, message):
    with pytest.raises(FlowError, match=message):
        windrow.run(flows.write(script(code, rows, into="x")))
    assert not (flows.folder / "ran").exists()


@pytest.mark.parametrize(
    "step",
    [
        "derive: {a: x + 1, b: x / 2, c: \"concat(x, '')\", d: x}",
        "filter: x = 3 or x",
        "sql: select n, x * 2 as y, x from input where n <> 2",
    ],
)
def test_mixed_results_give_the_same_whatever_the_batches(flows, step):
    rows = [{"n": n} for n in range(7)]
    steps = script("[1, 2.5, 3.0, None, True, 2**60 + 1, '7'][n]", rows, into="x") + f"\n- {step}"
    alone, together = (flows.rows(steps, batch_rows=size) for size in (1, None))
    assert repr(alone) == repr(together)
