"""Flows made up from a seed: messy rows through chains, diamonds, sub-flows, scripts, requests and sinks."""

import csv
import json
from random import Random

from support.sites import Reply

from windrow.engine.graph.build import build_graph
from windrow.engine.graph.check import check_graph
from windrow.errors import FlowError
from windrow.flow.document import Flow
from windrow.flow.workspace import open_workspace

CELLS = {
    "group": ["a", "a", "b", "A", "甲", "", None],
    "text": [" 电话：1-2 ", "a-b-c", "《茶》", "ＡＢ１", "x,\"y\"\nz", "&amp;", "浙江省杭州市西湖区1号", "", None],
    "number": ["1", "2", "007", "1.50", "-3", "1e2", "1.2万", "3-5千", "面议", "", None],
    "day": ["2024-01-31", "2024年2月29日", "2023/2/29", "2024-03-01 08:00", "", None],
    "doc": ['{"a":1}', '{"a":1.5,"b":[1,2]}', '{"a":"x","c":{"d":null}}', '[{"a":2},{"e":true}]', "[]", "{", None,
            '{"f":null,"b":"y","a":2}', '{"text":null,"mixed":3}'],
}  # fmt: skip
MIXED = [1, 2, 2.5, "2", True, [1], {"a": 1}, None, None]
SUBFLOW = [
    {"rows": [{"x": "1"}]},
    {"trim": "x"},
    {"dedupe": "x"},
    {"convert": {"column": "x", "to": "float"}},
]


def answer(request):
    """Lists of uneven length, with missing pages and pagers of up to three pages."""
    pick, page = Random(request.path), int(request.query.get("page", 1))
    if pick.random() < 0.15 * page:
        return Reply("gone", 404)
    items = "".join(f"<li><b>{pick.choice(CELLS['number'][:-1])}</b></li>" for _ in range(pick.randrange(4)))
    more = f'<a class="next" href="?page={page + 1}">next</a>' if page < pick.randrange(4) else ""
    return Reply(
        f"<h1>{pick.randrange(3)}-{page}</h1><ul>{items}</ul>{more}", delay=pick.choice([0, 0, 0.01])
    )


def write_flow(folder, steps, name="flow.yaml"):
    lines = "".join(f"  - {json.dumps(step, ensure_ascii=False)}\n" for step in steps)
    top = "windrow: 1\nhttp: {per_host: 4, delay: 0, retries: 0}\nsteps:\n"
    (folder / name).write_text(top + lines, encoding="utf-8")
    return folder / name


class RandomFlow:
    """`site` is the address of a server that gives `answer`. Without it, no step starts a process."""

    def __init__(self, seed, folder, site=None, ends_in_sink=False):
        self.pick, self.folder, self.site = Random(seed), folder, site
        self.steps, self.columns, self.ids = [], [], []
        write_flow(folder, SUBFLOW, "sub.yaml")
        self._add(self._source())
        kinds = (
            [self._cleaning] * 3
            + [self._ordered] * 2
            + [self._whole, self._branching, self._sink, self._late]
        )
        kinds += [self._web, self._web, self._script] if site else []
        for _ in range(self.pick.randint(2, 8)):
            steps = self.pick.choice(kinds)()
            if self.pick.random() < 0.1:
                steps[-1] |= {"after": self.pick.choice(self.ids)}
            self._add(steps)
        while site and not any("fetch" in step for step in self.steps):
            self._add(self._web())
        if ends_in_sink:
            self._add(self._sink())

    def _add(self, steps):
        """Unless the check refuses them."""
        steps = self.steps + [
            {"id": f"s{number}"} | step for number, step in enumerate(steps, len(self.steps))
        ]
        try:
            graph = build_graph(
                Flow.load(write_flow(self.folder, steps)), {}, open_workspace(None, self.folder)
            )
            check_graph(graph)
        except FlowError:
            write_flow(self.folder, self.steps)
            return
        columns = graph.nodes[graph.result.node].columns
        self.steps, self.columns = steps, list(columns.names) or ["id", *CELLS]
        self.ids.append(steps[-1]["id"])

    def _one(self, *choices):
        return self.pick.choice(choices)

    def _column(self, *liked):
        liked = [name for name in liked if name in self.columns]
        return self.pick.choice(liked if liked and self.pick.random() < 0.8 else self.columns[-6:])

    def _new(self, prefix="c"):
        return f"{prefix}{len(self.steps)}"

    def _source(self):
        pick, count = self.pick, self._one(1, 4, 9, 9, 14)
        rows = [{"id": n} | {name: pick.choice(cells) for name, cells in CELLS.items()} for n in range(count)]
        path = self.folder / self._new("in")
        kind = self._one("rows", "csv", "jsonl")
        if kind == "csv":
            with path.with_suffix(".csv").open("w", encoding="utf-8", newline="") as file:
                csv.writer(file).writerows([list(rows[0]), *(row.values() for row in rows)])
            return [{"read_file": {"path": f"{path.name}.csv", "header": 1, "footer": 0}}]
        rows = [row | {"mixed": pick.choice(MIXED)} for row in rows]
        if kind == "jsonl":
            path.with_suffix(".jsonl").write_text("\n".join(map(json.dumps, rows)), encoding="utf-8")
            return [{"read_file": f"{path.name}.jsonl"}]
        return [{"rows": rows}]

    def _cleaning(self):
        one, new, any = self._one, self._new(), self._column()
        text, number, doc = self._column("text"), self._column("number"), self._column("doc", "mixed")
        into = one({}, {"into": new})
        step = one(
            {one("trim", "half_width", "strip_label", "extract_number", "hash"): {"column": text} | into},
            {"replace": {"column": text, "find": one("-", r"\d(?=-)"), "with": "+", "regex": True} | into},
            {"split": {"column": text, "by": "-"} | one({"to_rows": True}, {"into": [new, f"{new}b"]})},
            {"regex": {"column": any, "pattern": r"\d", "into": new, "to_rows": one(True, False)}},
            {"template": {"text": f"{{{any}}}/{{{text}}}", "into": new}},
            {
                "convert": {"column": number, "to": one("integer", "float", "decimal", "text", "boolean")}
                | into
            },
            {"convert": {"column": self._column("day"), "to": one("date", "datetime")} | into},
            {"explode": {"column": doc, "flatten": one(True, False), "keep_empty": one(True, False)}},
            {"flatten": doc},
            {"json": {"column": doc, "fields": {new: one("$.a", "$.b", "$..a")}}},
            {"map_values": {"column": any, "values": {"a": one("z", 1), "1": one(2.5, None)}} | into},
            {"fill": {"column": any} | one({"value": one("无", 0)}, {"from_column": number})},
            {"split_range": {"column": number, "into": [new, f"{new}b"]}},
            {"split_address": {"column": text, "into": [new, f"{new}b", f"{new}c", f"{new}d"]}},
            {"format": {"column": any, "as": one("0.00", "yyyy年M月")} | into},
            {"derive": {new: one(f"`{number}` * 2", f"coalesce(`{any}`, `{text}`)", f"`{any}` is null")}},
            {"derive": {new: one(f"if(`{number}` > 1, `{any}`, 0)", f"concat(`{any}`, 1)", f"`{any}`")}},
            {"sql": f"select *, length(`{any}`) as {new} from input where `{text}` is not null"},
            {
                "filter": one(
                    f"`{number}` > 1", {"column": any, "empty": False}, {"column": any, "matches": "1"}
                )
            },
            {"unpivot": {"columns": list({any: 0, number: 0}), "names": new, "values": f"{new}b"}},
            {one("drop", "select"): list({any: 0, number: 0})},
            {"rename": {any: new}},
            {"call": {"flow": "sub.yaml", "columns": {number: "x"}}},
        )
        return [step]

    def _late(self):
        """Columns that come from the data, then perhaps fewer rows, so that some stay empty."""
        one, doc = self._one, self._column("doc", "mixed")
        spreading = one({"flatten": doc}, {"explode": {"column": doc, "flatten": True, "keep_empty": True}})
        return [spreading, *one([], [{"limit": one(1, 3)}], [{"filter": f"`{self._column('id')}` <> 2"}])]

    def _ordered(self):
        one, new, any = self._one, self._new(), self._column("group", "number")
        per = one({}, {"per": self._column("group")})
        step = one(
            {"dedupe": one({}, any)},
            {"number_rows": {"into": new} | per},
            {"number_rows": {"per": [any], "group_into": new, "into": f"{new}b"}},
            {"limit": {"skip": one(0, 1), "rows": one(1, 2, 5)} | per},
            {"filter": {"where": f"`{any}` <> 2", "mode": one("from_first", "until_miss")} | per},
            {"fill": {"column": self._column(), "above": True}},
            {"check": {one("unique", "not_null"): any, "action": one("warn", "fail")}},
            {"range": {"end": one(f"{{{self._column('id')}}}", f"{{{any}}}"), "start": 6, "into": new}},
        )
        return [step, {"limit": 60}] if "range" in step else [step]

    def _whole(self):
        one, new, any, key = self._one, self._new(), self._column(), self._column("group")
        total = one("sum", "min", "max", "mean", "list", "join", "first", "last")
        step = one(
            {"sort": f"{any}{one('', ' desc')}"},
            {"group": {"by": key, "totals": {new: "count", f"{new}b": {total: self._column("number")}}}},
            {"pivot": {"by": key, "names": self._column("day"), "values": any, "total": "first"}},
            {"merge_similar": any},
            {"profile": any},
            {"sql": f"select `{key}`, count(*) as {new}, max(`{any}`) as {new}b from input group by 1"},
        )
        return [step]

    def _branching(self):
        one, last, here = self._one, self.ids[-1], len(self.steps)
        other, before = one((self.pick.choice(self.ids), []), (f"s{here}", self._source()))
        key = self._column("group", "id")
        if self.pick.random() < 0.25:
            converting = {"convert": {"column": self._column("number"), "to": "integer"}}
            routing = {"route": {"big": f"`{self._column('id')}` > 3"}}
            step, output = one((converting, "errors"), (routing, "big"))
            return [step, {"union": one("append", "interleave"), "from": [f"s{here}", f"s{here}.{output}"]}]
        step = one(
            {"union": one("append", "zip", "interleave", "cross")},
            {"union": {"how": one("zip", "interleave"), "length": "first"}},
            {"join": {"on": key, "how": one("inner", "left", "full", "anti")}},
            {"lookup": {"on": key}},
        )
        return [*before, step | {"from": one([last, other], [other, last])}]

    def _sink(self):
        one, name = self._one, self._new("out")
        mode = one("append", "replace", "upsert", "insert_new")
        key = {"key": [self._column("group", "id")]} if mode in ("upsert", "insert_new") else {}
        step = one(
            {"write_file": {"path": f"{name}.{one('csv', 'jsonl')}", "append": one(True, False)}},
            {"write_file": f"{name}.{one('json', 'parquet', 'xlsx')}"},
            {"write_file": f"{name}-{{{self._column('group')}}}.jsonl"},
            {"write_table": {"db": f"sqlite:///{name}.db", "table": "t", "mode": mode} | key},
        )
        return [step]

    def _web(self):
        one, new = self._one, self._new()
        url = f"{self.site}/{self.pick.randrange(99)}/{{{self._column('id', 'group')}}}"
        fetch = {"fetch": {"url": url} | one({}, {"next": "a.next"})}
        extract = {"extract": one({"fields": {new: "h1"}}, {"each": "li", "fields": {new: "b"}})}
        if self.pick.random() < 0.6:
            return [{"limit": 12}, fetch, *one([], [{"number_rows": f"{new}b"}]), extract]
        # The shape in which a group that ends spares the requests for its other rows.
        per = {"per": f"{new}g"}
        ending = one(
            {"limit": {"rows": 2} | per}, {"filter": {"where": f"{new} <> 2", "mode": "until_miss"} | per}
        )
        fetch["fetch"]["url"] += f"/{{{new}p}}"
        pages = {"range": {"end": 4, "into": f"{new}p"}, "combine": "cross"}
        between = one([], [], [{"dedupe": new}], [{"number_rows": f"{new}b"}])
        return [{"limit": 4}, {"number_rows": f"{new}g"}, pages, fetch, extract, *between, ending]

    def _script(self):
        one, new, cell = self._one, self._new(), f"row[{self._column('number', 'mixed')!r}]"
        step = one(
            {"python": {"script": one(f"float({cell})", f"{cell} or 0", f"[{cell}]"), "into": new}},
            {"python": f"{{'{new}': 1}} if {cell} else {{'{new}b': 'late'}}"},
            {"python": {"script": f"list(str({cell}))[:2]", "into": new, "to_rows": True}},
            {"python": {"script": "state['n'] = state.get('n', 0) + 1\nstate['n']", "into": new}},
        )
        return [step]
