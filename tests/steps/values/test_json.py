import polars as pl
import pytest
from support.cells import apply, cause, made, rows, values

from windrow.errors import WindrowError
from windrow.tables import frames


def test_numbers_keep_their_digits():
    text = '{"id": 123456789012345678901234, "price": 9.90, "tiny": 0.00000010, "all": [1.10]}'
    assert made("json", text, fields={name: name for name in ("id", "price", "tiny", "gone")}) == [
        "123456789012345678901234",
        "9.90",
        "0.00000010",
        None,
    ]
    assert apply("json", [text], path="$.all").rows["a"].ext.storage().item() == "[1.10]"


def test_json_columns_and_native_lists_are_read_too():
    assert values("json", [{"x": {"y": 1}}, None], path="$.x.y") == ["1", None]
    assert values("explode", pl.DataFrame({"a": [["p", "q"], ["r"]]})) == ["p", "q", "r"]


def test_bad_json_fails_only_its_row():
    outcome = apply("json", ['{"x": 1}', '{"x": 1', '{"x": 1}'], path="x")
    assert outcome.rows[frames.ROW].to_list() == [1, 3]
    assert outcome.failed[frames.CAUSE].item() == 'column "a": "{"x": 1" is not JSON, or is cut short.'
    assert "too deeply" in cause("json", "[" * 300 + "]" * 300)


def test_flatten():
    assert rows("flatten", ['{"a": {"b": 1}, "list": [1]}', '{"late": true}', None]) == [
        {"a.b": "1", "list": [1], "late": None},
        {"a.b": None, "list": None, "late": "true"},
        {"a.b": None, "list": None, "late": None},
    ]
    assert rows("flatten", ['{"x": {"y": {"z": 1}}}'], depth=2, prefix="p_", separator="_") == [
        {"p_x_y": {"z": 1}}
    ]


def test_a_key_never_overwrites_a_value():
    table = pl.DataFrame({"id": ["1", None, "3"], "a": ['{"id": 1}', '{"id": 2}', '{"id": 9}']})
    outcome = apply("flatten", table)
    assert outcome.rows["id"].to_list() == ["1", "2"]
    assert '"prefix"' in outcome.failed[frames.CAUSE].item()
    assert "taken" in cause("flatten", '{"x.y": 1, "x": {"y": 2}}')


def test_keys_that_are_data_are_refused():
    with pytest.raises(WindrowError, match="2000 different keys"):
        apply("flatten", [f'{{"{i}": 1}}' for i in range(2001)])


def test_explode_keeps_order_and_counts_empty_lists():
    table = pl.DataFrame({"n": [1, 2, 3, 4], "a": ["['x', 'y']", "[]", None, "['x', 'y']"]})
    outcome = apply("explode", table)
    assert outcome.rows.select("n", "a").rows() == [(1, "x"), (1, "y"), (3, None), (4, "x"), (4, "y")]
    assert outcome.filtered == 1
    assert rows("explode", table, keep="n", keep_empty=True, into="item")[2] == {"n": 2, "item": None}


def test_explode_a_list_of_objects():
    table = pl.DataFrame({"n": [1], "a": ['cb({data: [{x: 1}, {y: {z: "2"}}]})']})
    assert rows("explode", table, path="$.data[*]", flatten=True) == [
        {"n": 1, "x": "1", "y.z": None},
        {"n": 1, "x": None, "y.z": "2"},
    ]


def test_results_do_not_depend_on_batches():
    texts = ['{"x": 1}', '{"x": [2]}', '{"x": "3"}', "{}"]
    apart = frames.concat([apply("json", [text], path="x").rows for text in texts])
    assert [row["a"] for row in frames.to_dicts(apart)] == values("json", texts, path="x")


@pytest.mark.parametrize("each", ["0", "(1)", "a = 1"])
def test_rows_of_xml_must_be_elements(flows, each):
    with pytest.raises(WindrowError, match="XPath|must find elements"):
        flows.run(f"- rows: [{{doc: <a/>}}]\n- xml: {{column: doc, each: '{each}', fields: {{n: .}}}}")
