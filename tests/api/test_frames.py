"""Frames and functions in a flow, and flows that have no name."""

import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime
from decimal import Decimal
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from polars.testing import assert_frame_equal
from support.sites import Reply

import windrow
from windrow import Flow, FlowError, RunError


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*steps, **options):
    return windrow.run(Flow.build(steps), **options)


def typed_frame():
    moments = pd.to_datetime(["2024-03-05 08:00:00.000000001", None])
    return pd.DataFrame(
        {
            "code": ["007", None],
            "small": np.array([1, 2], "int16"),
            "id": pd.array([2**62 + 1, None], "Int64"),
            "share": [0.5, np.nan],
            "open": [True, False],
            "listed": pd.array([None, True], "boolean"),
            "seen": moments,
            "zoned": moments.tz_localize("Asia/Shanghai"),
            "took": pd.to_timedelta([90, None], "s").as_unit("us"),
            "day": [date(2024, 3, 5), None],
            "price": [Decimal("1.50"), None],
            "tags": [["茶", 1], {"a": None}],
            "mixed": [1, "一"],
            "grade": pd.Categorical(["高", None], ["低", "中", "高"], ordered=True),
            "year": pd.Categorical([None, 2024], [2024, 2023]),
        }
    )


@pytest.mark.parametrize("between", [[], [{"python": lambda row: row}]], ids=["alone", "function"])
def test_a_pandas_frame_comes_out_as_it_went_in(between):
    pd.testing.assert_frame_equal(run({"rows": typed_frame()}, *between).to_pandas(), typed_frame())


@pytest.mark.parametrize(
    "emptying",
    [
        [],
        [{"filter": "small > 5"}],
        [{"python": lambda row: None}],
        [{"filter": "small > 5"}, {"sort": "id"}],
    ],
    ids=["given", "filter", "function", "sort"],
)
def test_an_empty_result_has_its_types(emptying):
    given = typed_frame() if emptying else typed_frame()[:0]
    without_gaps = typed_frame()[:0].astype({"id": "int64", "listed": bool})
    pd.testing.assert_frame_equal(run({"rows": given}, *emptying).to_pandas(), without_gaps)


def test_an_empty_result_has_the_types_that_later_steps_give(tmp_path):
    (tmp_path / "a.csv").write_text("day,n\n2024-03-05,1\n", "utf-8")
    steps = [
        {"convert": {"column": "n", "to": "integer"}},
        {"convert": {"column": "day", "to": "date"}},
        {"rename": {"n": "count"}},
        {"derive": {"many": "count > 1"}},
        {"write_file": "b.csv"},
    ]
    some, none = (run({"read_file": "a.csv"}, {"filter": f"n = '{n}'"}, *steps).frame() for n in (1, 2))
    assert (some.height, some.schema["count"]) == (1, pl.Int64)
    assert_frame_equal(none, some.clear())


def test_categories_follow_a_renamed_column_and_never_cost_a_value():
    given = pd.DataFrame({"a": [" 高", "低"], "b": ["x", "y"], "c": [None, None]}, dtype="category")
    flow = Flow.build([{"rows": given}, {"trim": "a"}, {"rename": {"b": "kind"}}])
    windrow.run(flow)
    made = windrow.last_run(flow).to_pandas()
    assert made["a"].tolist() == ["高", "低"]
    assert made["kind"].dtype == given["b"].dtype


LONG = Decimal("123456789012345678.91")


@pytest.mark.parametrize(
    "cells",
    [
        [LONG, 0, None],
        [LONG, Decimal(1) / 3, None],
        [LONG, "面议", 0.1 + 0.2],
        [{"sum": LONG}, [LONG], None],
        [2**60 + 1, 0.5, None],
    ],
)
def test_no_digit_is_lost_among_other_values(cells):
    given = pd.DataFrame({"n": range(3), "a": pd.Series(cells, dtype=object)})
    for between in ([], [{"python": lambda row: {"a": None} if row["a"] is None else row}]):
        result = run({"rows": given}, *between)
        assert [row["a"] for row in result] == result.to_pandas()["a"].tolist() == cells


def test_columns_of_nearly_one_type_get_it():
    given = pd.DataFrame({"sum": [Decimal("1.5"), 0], "at": [date(2024, 3, 5), datetime(2024, 3, 5, 8)]})
    result = run({"rows": given}, {"python": lambda row: {"share": float(row["sum"]) or 0}})
    assert result.frame().dtypes[:2] == [pl.Decimal(38, 1), pl.Datetime("us")]
    assert result.to_pandas()["share"].dtype == float


def test_arrows_widest_decimals_are_read():
    given = pa.table({"a": pa.array([LONG, None], pa.decimal256(50, 2))})
    for each in (given, given.to_pandas(types_mapper=pd.ArrowDtype)):
        assert list(run({"rows": each})) == [{"a": LONG}, {"a": None}]


@pytest.mark.parametrize("offset", ["+08:00", "-05:00", "+00:00"])
def test_a_time_keeps_its_offset_and_so_its_day(offset):
    given = pd.DataFrame({"at": pd.to_datetime([f"2024-01-01T00:30{offset}"])})
    assert next(iter(run({"rows": given})))["at"].isoformat() == f"2024-01-01T00:30:00{offset}"


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.DataFrame, pa.table])
def test_a_function_may_return_a_frame(kind):
    def parts(row):
        return kind({"k": [1.5, float("nan")]})

    given = {"rows": [{"n": 1}]}
    assert list(run(given, {"python": parts})) == [{"n": 1, "k": 1.5}, {"n": 1, "k": None}]
    nested = run(given, {"python": {"script": parts, "into": "parts"}})
    assert list(nested) == [{"n": 1, "parts": [{"k": 1.5}, {"k": None}]}]


def test_a_forgotten_return_fails_rows_and_a_meant_none_drops_them():
    def forgets(row):
        row["n"] *= 2

    def chooses(row):
        row["n"] *= 2
        return row if row["n"] > 2 else None

    given = {"rows": [{"n": 1}, {"n": 2}]}
    assert ["return row" in each.cause for each in run(given, {"python": forgets}).failures()] == [True] * 2
    result = run(given, {"python": chooses})
    assert (result.status, list(result)) == ("complete", [{"n": 4}])


def test_pandas_needs_no_pyarrow():
    program = """
import sys; sys.modules["pyarrow"] = None
import pandas as pd, windrow
given = pd.DataFrame({"name": ["青禾", None], "staff": pd.array([None, 3], "Int64")})
pd.testing.assert_frame_equal(windrow.run(windrow.Flow.build([{"rows": given}])).to_pandas(), given)
"""
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.parametrize("kind", [pl.DataFrame.clone, pl.DataFrame.lazy, pl.DataFrame.to_arrow])
def test_polars_and_arrow_keep_their_types(kind):
    given = pl.DataFrame(
        {
            "n": pl.Series([1, None], dtype=pl.UInt8),
            "share": pl.Series([float("nan"), 0.5], dtype=pl.Float32),
            "price": [Decimal("1.50"), None],
            "city": pl.Series(["杭州", None], dtype=pl.Categorical),
            "grade": pl.Series(["高", None], dtype=pl.Enum(["低", "高"])),
            "seen": pl.Series([datetime(2024, 3, 5), None]).dt.replace_time_zone("Asia/Shanghai"),
        }
    )
    assert_frame_equal(run({"rows": kind(given)}).frame(), given.fill_nan(None))


def test_nested_values_and_categories_are_plain_to_later_steps():
    given = pa.table({"tags": [["a"], None], "city": pa.array([" 杭州", " 杭州"]).dictionary_encode()})
    assert list(run({"rows": given}, {"trim": "city"})) == [
        {"tags": ["a"], "city": "杭州"},
        {"tags": None, "city": "杭州"},
    ]


def test_objects_become_their_values_or_their_text():
    months = pd.period_range("2024-01", periods=1, freq="M")
    given = pd.DataFrame({"month": months, "band": pd.cut([1], [0, 5])})
    assert list(run({"rows": given})) == [{"month": "2024-01", "band": "(0, 5]"}]
    given = pl.Series("any", [{"a": 1}, 2], dtype=pl.Object).to_frame()
    assert list(run({"rows": given})) == [{"any": {"a": 1}}, {"any": 2}]


def test_every_kind_of_gap_is_null():
    gaps = [np.nan, pd.NA, pd.NaT, None, np.float32("nan"), np.datetime64("NaT", "s")]
    nulls = [{"a": None}] * len(gaps)
    assert list(run({"rows": pd.DataFrame({"a": gaps}, dtype=object)})) == nulls
    assert list(run({"rows": [{"a": gap} for gap in gaps]})) == nulls
    assert list(run({"rows": [{"a": 1}]}, {"python": lambda row: [{"a": gap} for gap in gaps]})) == nulls


def test_data_is_never_expanded():
    windrow.set_secret("key", "abc123")
    cells = {"${name}": ["${secret.key}", "{x} $${y}"]}
    for given in (pd.DataFrame(cells), pl.DataFrame(cells)):
        assert run({"rows": given}).frame().to_dict(as_series=False) == cells


def test_an_index_that_holds_data_becomes_columns():
    sales = pd.DataFrame({"city": ["杭州", "杭州", "济南"], "n": [1, 2, 4]})
    assert list(run({"rows": sales[sales.n > 2]})) == [{"city": "济南", "n": 4}]
    assert next(iter(run({"rows": sales.groupby("city").agg(["sum"])}))) == {"city": "杭州", "n_sum": 3}
    assert next(iter(run({"rows": sales.set_index("city", drop=False)}))) == {"city": "杭州", "n": 1}
    by_year = pd.DataFrame({2024: [1.5, np.nan]}).set_index(2024, drop=False)
    assert list(run({"rows": by_year})) == [{"2024": 1.5}, {"2024": None}]
    assert list(run({"rows": pd.DataFrame({"index": [1]}, ["x"])})) == [{"level_0": "x", "index": 1}]
    assert next(iter(run({"rows": sales.n.describe()}))) == {"index": "count", "n": 3}


def test_the_flow_has_the_frame_as_it_was_given():
    given = pd.DataFrame({"n": [1]})
    flow = Flow.build([{"rows": given}])
    given.loc[0, "n"] = 2
    assert list(windrow.run(flow)) == [{"n": 1}]


def test_frames_are_joined_checked_and_may_be_empty():
    left, right = pl.DataFrame({"k": [1, 2]}), pd.DataFrame({"k": [2], "v": ["b"]})
    steps = [{"rows": left, "id": "a"}, {"rows": right, "id": "b"}, {"join": {"on": "k"}, "from": ["a", "b"]}]
    assert list(run(*steps))[-1] == {"k": 2, "v": "b"}
    assert 'column "kk"' in windrow.check(Flow.build([{"rows": left}, {"trim": "kk"}]))[0].message
    assert list(run({"rows": right[:0]}).to_pandas().columns) == ["k", "v"]


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ({"rows": pd.DataFrame([[1, 2]], columns=["a", "a"])}, 'two columns named "a"'),
        ({"rows": pa.table([[1], [2]], names=["a", "a"])}, 'two columns named "a"'),
        ({"python": lambda row, rate: row}, "must take one argument"),
        ({"rows": pd.DataFrame({"a": [object()]})}, 'column "a": <object'),
        ({"urls": pl.DataFrame({"a": [1]})}, 'Only "rows" takes a frame'),
        ({"rows": len}, 'only "python" a function'),
        ({"python": {"script": len, "timeout": 1}}, 'no option "timeout"'),
    ],
)
def test_what_cannot_be_used_is_named(step, message):
    with pytest.raises(FlowError, match=message):
        run(step)


def test_a_function_adds_multiplies_drops_and_fails_rows():
    def spread(row):
        if row["n"] == 3:
            raise ValueError("no three")
        return [None, {"big": False}, ({"part": part} for part in "ab"), None, "text"][row["n"]]

    result = run({"rows": pl.DataFrame({"n": range(5)})}, {"python": spread})
    assert result.frame().rows() == [(1, False, None), (2, None, "a"), (2, None, "b")]
    first, second = result.failures()
    line = spread.__code__.co_firstlineno + 2
    assert (first.input, first.cause) == ({"n": 3}, f"spread, line {line}: ValueError: no three")
    assert 'set "into"' in second.cause
    counts = result.steps["python"]
    assert (counts.rows_in, counts.passed, counts.filtered, counts.failed) == (5, 2, 1, 2)


def test_a_preview_calls_a_function_for_few_rows():
    seen = []
    flow = Flow.build(
        [{"rows": pl.DataFrame({"n": range(9000)})}, {"python": lambda row: seen.append(row) or {}}]
    )
    assert windrow.preview(flow, rows=5).rows == 5 <= len(seen) <= 100


def test_a_function_fills_one_cell():
    steps = [
        {"column": "n", "script": partial(int, base=16)},
        {"into": "m", "script": lambda row: row["n"] + 1},
    ]
    assert list(run({"rows": [{"n": "ff"}]}, *({"python": each} for each in steps))) == [{"n": 255, "m": 256}]


def test_closures_see_every_row_in_order_and_may_hold_anything():
    def counter(seen, lock=None):
        def count(row):
            with lock:
                seen.append(row["n"])
            return {"rank": len(seen)}

        return count

    first, second, numbers = [], [], list(range(3000))
    steps = [{"python": counter(seen, threading.Lock())} for seen in (first, second)]
    result = run({"rows": pl.DataFrame({"n": numbers})}, *steps, batch_rows=700)
    assert first == second == numbers
    assert result.frame()["rank"].to_list() == [n + 1 for n in numbers]


def test_a_flow_that_is_built_again_is_resumed_unless_its_function_or_frame_changed(tmp_path):
    stops = [KeyboardInterrupt()]

    def built(factor, rows=5):
        def scale(row):
            if row["n"] == 3 and stops:
                raise stops.pop()
            return {"n": row["n"] * factor}

        steps = [{"rows": pd.DataFrame({"n": range(rows)})}, {"python": scale}, {"write_file": "n.csv"}]
        return Flow.build(steps, name="scaled")

    with pytest.raises(RunError) as stopped:
        windrow.run(built(2))
    for other in (built(3), built(2, rows=6)):
        with pytest.raises(FlowError, match="cannot be resumed"):
            windrow.run(other, resume=True)
    with pytest.raises(FlowError, match="Parquet"):
        built(2).save()
    assert windrow.run(built(2), resume=True).run_id == stopped.value.result.run_id
    assert (tmp_path / "n.csv").read_text("utf-8-sig").split() == ["n", "0", "2", "4", "6", "8"]


def test_held_rows_are_accepted_without_the_program(tmp_path):
    (tmp_path / "n.csv").write_text("n\n9\n", "utf-8")
    steps = [{"rows": pl.DataFrame({"n": [0, 1]})}, {"python": lambda row: {"n": 4 // row["n"]}}]
    assert windrow.run(Flow.build([*steps, {"write_file": "n.csv"}], name="held")).status == "incomplete"
    windrow.accept(Flow("", "held.yaml"), yes=True)
    assert (tmp_path / "n.csv").read_text("utf-8-sig").split() == ["n", "4"]


def test_an_edited_flow_keeps_its_history_and_takes_a_function(serve):
    answers = iter([Reply("gone", status=404), "<h1>青禾</h1>"])
    site = serve({"/a": lambda request: next(answers)})
    urls = pd.DataFrame({"url": [f"{site.url}/a"]})
    flow = Flow.build([{"rows": urls}, "fetch", {"extract": {"fields": {"name": "h1"}, "keep": []}}])
    assert windrow.run(flow).failed == 1
    with flow.edit() as document:
        document["steps"].append({"python": lambda row: {"length": len(row["name"])}})
    assert list(windrow.retry(flow)) == [{"name": "青禾", "length": 2}]


def test_known_keys_outlast_the_frame():
    def load(*ids):
        return run({"rows": pl.DataFrame({"id": ids})}, {"only_new": "id"}, {"write_table": "seen"}).rows

    assert [load(1, 2), load(2, 3)] == [2, 1]


def test_unsaved_flows_share_no_history(flows):
    saved = flows.write("- range: 7")
    windrow.run(saved)
    built = [Flow.build([{"rows": pl.DataFrame({"n": [n]})}]) for n in range(12)]
    results = [windrow.run(flow) for flow in built]
    assert list(results[0]) == list(windrow.last_run(built[0])) == [{"n": 0}]
    assert [len(windrow.runs(flow)) for flow in (saved, *built)] == [1] * 13


def test_unsaved_flows_block_nobody_even_if_they_are_equal():
    all_running = threading.Barrier(3, timeout=60)
    steps = [{"rows": [{"n": 1}]}, {"python": lambda row: {"place": all_running.wait()}}]
    one = Flow.build(steps)
    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(windrow.run, [one, one, Flow.build(steps)]))
    assert sorted(row["place"] for result in results for row in result) == [0, 1, 2]


def test_only_old_histories_beyond_the_latest_are_removed():
    from windrow.engine.config import write_config
    from windrow.flow.workspace import open_workspace

    write_config(open_workspace(None), "keep_data", "1")
    old, recent, latest = (run({"range": n}) for n in (1, 2, 3))
    long_ago = time.time() - 8 * 24 * 3600
    for path in (*old.folder.parent.iterdir(), old.folder.parent):
        os.utime(path, (long_ago, long_ago))
    run({"range": 4})
    assert [each.folder.exists() for each in (old, recent, latest)] == [False, True, True]
