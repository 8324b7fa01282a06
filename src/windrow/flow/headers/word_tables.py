"""Signs that the first row of a table of nothing but words is a record."""

import re
from os.path import commonprefix

from windrow.flow.headers.shapes import Line, Shape

# The commonest surnames, and the names of columns that start with one of them.
_PERSON = re.compile(
    r"[王李张刘陈杨黄赵吴周徐孙马朱胡郭何林罗郑梁谢宋唐韩冯邓曹彭曾肖田潘袁蔡蒋于杜叶苏魏吕丁沈姚卢姜崔钟谭陆汪"
    r"范廖贾夏韦邹孟熊秦邱江尹薛闫雷侯龙史陶黎贺郝龚邵钱严武戴莫孔汤] *[\u4e00-\u9fff]{1,2}"
)
_NO_PERSON = re.compile(r"周[一二三四五六日天末]|曾用名|何人|钟点工|.*[人员者名长]$")


def recurs(top: Line, body: Shape) -> bool:
    """Whether one of its words comes again in its column, as a value does and a name does not."""
    records = [record for record in body.records if record.cells != top.cells]
    is_unbroken = len(records) > 1 and records[-1].index == top.index + len(records)
    for at in top.kinds if top.width > 1 else ():
        column = [record.cells.get(at) for record in records]
        times = column.count(top.cells[at])
        if times == len(column) and not is_unbroken:  # a column of ticks, left empty in other rows
            continue
        # In a long column of different words, one may be the column's name by chance.
        if None not in column and (times > 1 or (times and 2 * len(set(column)) <= max(len(column), 8))):
            return True
    return False


def names_a_person(top: Line, body: Shape) -> bool:
    """Whether it has a Chinese person's name above a column of those."""
    for at, text in top.cells.items() if len(body.records) > 1 else ():
        if _PERSON.fullmatch(text) and not _NO_PERSON.match(text):
            column = [record.cells.get(at, "") for record in body.records]
            if 2 * sum(bool(_PERSON.fullmatch(each)) for each in column) > len(column):
                return True
    return False


def ends_alike(top: Line, body: Shape) -> bool:
    """Whether its words end as all those below them do, such as in 有限公司, or in 省 and in 市."""
    shared = []
    for at, text in top.cells.items() if len(body.records) > 1 else ():
        column = {record.cells.get(at, "") for record in body.records}
        ending = commonprefix([each[::-1] for each in column])[::-1]  # noqa: RUF071
        lengths = sorted(map(len, column))
        is_like = (
            text.endswith(ending)
            and max(lengths[0] - 1, len(ending) + 2) <= len(text) <= lengths[-1] + len(ending) - 1
        )
        if ending and len(column) > 1 and is_like:
            shared.append(ending)
    if any(len(each) > 3 and (not each.isascii() or " " in each) for each in shared):
        return True
    return sum(not each.isascii() for each in shared) > 1
