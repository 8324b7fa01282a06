import pytest

from windrow.errors import WindrowError
from windrow.flow.grid import column_names, filled_down, lay_out


def cells(*rows):
    """From texts such as "a b:2x1": b spans two rows and one column."""
    split = [[(cell + ":1x1").split(":")[:2] for cell in row.split()] for row in rows]
    return [[(text, *map(int, span.split("x"))) for text, span in row] for row in split]


def test_cells_go_round_those_that_reach_down():
    grid = lay_out(cells("a b:2x2 c", "d e:9x1", "f:1x2 g"))
    assert grid.rows == [["a", "b", None, "c"], ["d", None, None, "e"], ["f", None, "g"]]
    assert grid.merges == [((0, 1), (1, 2)), ((1, 3), (2, 3)), ((2, 0), (2, 1))]
    assert [row for _, row in filled_down(enumerate(grid.rows), grid.merges)] == [
        ["a", "b", None, "c"],
        ["d", "b", None, "e"],
        ["f", None, "g", "e"],
    ]


def test_a_header_of_several_rows_is_joined():
    grid = lay_out(cells("地区:3x1 人口:1x2", "男 女", "(万人) (万人)"))
    assert column_names(grid.rows, grid.merges) == ["地区", "人口_男(万人)", "人口_女(万人)"]
    assert column_names([["a", "b", None], [None, "x\ny", "甲\n乙"]], joiner=" ") == ["a", "b x y", "b 甲乙"]


def test_spans_cannot_make_a_small_table_huge():
    with pytest.raises(WindrowError, match="16,384 columns"):
        lay_out(cells("a:1x1000 " * 17))
