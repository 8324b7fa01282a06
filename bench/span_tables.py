"""Seeded web pages with tables of merged cells, each with the records that a reader sees in it."""

import random
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

Cells = list[list[str | None]]

_WORDS = ["青禾", "远帆", "云州", "松江", "白鹭", "东湖", "Alder", "Birch", "Cedar", "Maple", "Rowan"]
_COLUMNS: dict[str, Callable[[random.Random], str]] = {
    "地区": lambda chance: chance.choice(_WORDS) + "区",
    "单位": lambda chance: "".join(chance.sample(_WORDS, 2)) + "公司",
    "Owner": lambda chance: " ".join(chance.sample(_WORDS, 2)),
    "数量": lambda chance: str(chance.randrange(1, 900)),
    "金额": lambda chance: f"{chance.randrange(100, 99999) / 100:.2f}",
    "Share": lambda chance: f"{chance.randrange(1, 99)}%",
    "日期": lambda chance: f"2025-{chance.randrange(1, 13):02}-{chance.randrange(1, 29):02}",
    "编号": lambda chance: f"A{chance.randrange(10000, 99999)}",
}
_MENU = "".join(f'<tr><td><a href="/{n}">{word}</a></td></tr>' for n, word in enumerate(_WORDS[:5]))


@dataclass
class Table:
    names: list[list[str]]  # each column's header texts, from the top
    rows: Cells  # a cell that spans columns is in the first alone
    markup: str = ""


@dataclass
class Case:
    kind: str
    markup: str
    tables: list[Table] = field(default_factory=list)


def _header(chance: random.Random, names: list[str], levels: int, tag: str) -> tuple[list[list[str]], str]:
    """Some names span all levels. The others stand in groups of two or three."""
    paths, rows = [], [""] * levels
    at = 0
    while at < len(names):
        size = min(chance.choice([2, 3] if at == 1 else [1, 2, 3]), len(names) - at) if at else 1
        if size == 1 or levels == 1:
            rows[0] += f'<{tag} rowspan="{levels}">{names[at]}</{tag}>'
            paths.append([names[at]])
            at += 1
            continue
        above = [f"{'甲乙丙丁戊己庚辛'[at]}{'类组'[level]}" for level in range(levels - 1)]
        for level, text in enumerate(above):
            rows[level] += f'<{tag} colspan="{size}">{text}</{tag}>'
        for name in names[at : at + size]:
            rows[-1] += f"<{tag}>{name}</{tag}>"
            paths.append([*above, name])
        at += size
    return paths, "".join(f"<tr>{row}</tr>" for row in rows)


def _merge(chance: random.Random, kind: str, rows: Cells) -> dict[tuple[int, int], tuple[int, int] | None]:
    """Changes the rows to what merged cells show. Returns their sizes, and None for covered places."""
    height, width = len(rows), len(rows[0])
    wanted = []
    if kind == "groups":
        top = 0
        while top < height:
            down = min(chance.randrange(1, 5), height - top)
            wanted += [(top, left, down, 1) for left in (0, width - 1)[: 1 + width % 2]]
            top += down
    for _ in range(0 if kind == "groups" else chance.randrange(1, 5)):
        down, across = chance.choice([(2, 1), (3, 1), (1, 2), (2, 2)])
        left = chance.randrange(width - across + 1)
        wanted.append((chance.randrange(height - down + 1), left, down, across))
    spans: dict[tuple[int, int], tuple[int, int] | None] = {}
    for top, left, down, across in wanted:
        places = [(top + y, left + x) for y in range(down) for x in range(across)]
        covered = Counter(y for y, _ in [*spans, *places])
        # A row that is all covered has no height, so nobody sees it.
        if spans.keys().isdisjoint(places) and max(covered.values()) < width:
            for y, x in places:
                rows[y][x], spans[y, x] = rows[top][left] if x == left else None, None
            spans[top, left] = down, across
    return spans


def _dressed(chance: random.Random, kind: str, text: str) -> tuple[str, str]:
    """A cell's markup, and its text."""
    if kind == "from Word":
        cut = chance.randrange(len(text) + 1)
        return (
            f'<p class="MsoNormal"><span lang="EN-US">{text[:cut]}</span><span>{text[cut:]}</span></p>',
            text,
        )
    if kind == "paragraphs" and text.endswith("公司"):
        return f"<p>{text}</p><p>分部</p>", f"{text} 分部"
    if kind == "nested" and text.endswith("公司") and chance.random() < 0.4:
        return f"<table><tr><td>{text}</td></tr> <tr><td>分部</td></tr></table>", f"{text} 分部"
    return text, text


def _table(chance: random.Random, kind: str, width: int) -> Table:
    names = [chance.choice(["地区", "Owner"]), "单位", *chance.sample(list(_COLUMNS)[3:], width - 2)]
    rows: Cells = [[_COLUMNS[name](chance) for name in names] for _ in range(chance.randrange(3, 16))]
    markups = {}
    for y, row in enumerate(rows):
        for x, text in enumerate(row):
            markups[y, x], row[x] = _dressed(chance, kind, text or "")
    spans = {} if kind != "anywhere" and chance.random() < 0.3 else _merge(chance, kind, rows)
    body = ""
    for y in range(len(rows)):
        body += "<tr>"
        for x in range(width):
            if size := spans.get((y, x), (1, 1)):
                tag = "th" if kind == "row headings" and not x else "td"
                span = "" if size == (1, 1) else f' rowspan="{size[0]}" colspan="{size[1]}"'
                body += f"<{tag}{span}>{markups[y, x]}</{tag}>"
            if kind == "hidden cells" and not x:
                body += f'<td style="display:none">{y}</td>'
        body += "</tr>\n"
    levels = chance.choice([2, 3] if kind == "stacked header" else [1, 1, 2])
    tag = "td" if kind == "from Word" else chance.choice(["th", "th", "td"])
    paths, head = _header(chance, names, levels, tag)
    if kind == "hidden cells":
        head = head.replace(f"</{tag}>", f'</{tag}><{tag} style="display:none">id</{tag}>', 1)
    if kind == "title row":
        head = f'<tr><td colspan="{width}">年度情况一览表</td></tr>{head}'
    elif kind != "from Word" and chance.random() < 0.5:
        head = f"<thead>{head}</thead>"
    return Table(paths, rows, f"<table>{head}{body}</table>")


KINDS = (
    "anywhere", "groups", "stacked header", "title row", "row headings", "several tables", "layout",
    "nested", "paragraphs", "from Word", "hidden cells",
)  # fmt: skip


def case(seed: int) -> Case:
    chance, kind = random.Random(seed), KINDS[seed % len(KINDS)]
    width = chance.randrange(3, 8)
    tables = [_table(chance, kind, width)]
    while kind == "several tables" and len(tables) < 2 + seed % 2:
        if (other := _table(chance, kind, width)).names not in [table.names for table in tables]:
            tables.append(other)
    markup = "".join(f"<h3>表{n + 1}</h3>{table.markup}" for n, table in enumerate(tables))
    if kind == "layout":
        markup = (
            '<table><tr><td colspan="2">信息公开网</td></tr>'
            f"<tr><td><table>{_MENU}</table></td><td>{markup}</td></tr>"
            '<tr><td colspan="2">版权所有</td></tr></table>'
        )
    return Case(kind, f'<!doctype html><meta charset="utf-8"><title>公示</title>{markup}', tables)
