"""What to say where a table can be read in two ways, and neither is clearly right."""

from windrow.flow.headers.shapes import Line
from windrow.language import tr


def _shown(line: Line) -> str:
    return ", ".join(line.cells.values())[:40]


def two_headers(one: Line, other: Line) -> str:
    a, b = one.index + 1, other.index + 1
    return tr(
        f'the header may be row {a} ("{_shown(one)}") or row {b} ("{_shown(other)}"). '
        f"Set header: {a} or header: {b}, or header: [{a}, {b}] for both.",
        f"表头可能是第 {a} 行（“{_shown(one)}”），也可能是第 {b} 行（“{_shown(other)}”）。"
        f"请设置 header: {a} 或 header: {b}；两行都是表头则写 header: [{a}, {b}]。",
    )


def two_tables(one: Line, other: Line) -> str:
    a, b = one.index + 1, other.index + 1
    return tr(
        f'it has two tables, from row {a} ("{_shown(one)}") and from row {b} ("{_shown(other)}"). '
        f"Set header: {b} for the second, or header: {a} and a footer for the first.",
        f"其中有两张表，分别从第 {a} 行（“{_shown(one)}”）和第 {b} 行（“{_shown(other)}”）开始。"
        f"读第二张请设置 header: {b}；读第一张请设置 header: {a} 和 footer。",
    )


def header_or_record(line: Line) -> str:
    row = line.index + 1
    return tr(
        f'row {row} ("{_shown(line)}") may be the header or a record. '
        f"Set header: {row}, or header: 0 if there is none.",
        f"第 {row} 行（“{_shown(line)}”）可能是表头，也可能是数据。"
        f"请设置 header: {row}；没有表头则写 header: 0。",
    )


def two_separators(*separators: str) -> str:
    one, other = (repr(each).replace("'", '"') for each in separators)
    return tr(
        f"its cells may be separated by {one} or by {other}. Set separator to one of them.",
        f"单元格的分隔符可能是 {one}，也可能是 {other}。请用 separator 指定。",
    )
