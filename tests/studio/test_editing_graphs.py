"""Edits keep each step's rows, and what is exported is what is shown."""

import json
import random

import pytest
from pydantic import TypeAdapter

import windrow
from windrow.errors import WindrowError
from windrow.studio import edits
from windrow.studio.editing.chart import Chart
from windrow.studio.editing.destinations import dead_ends
from windrow.studio.outline import outline

JOINED = """
  - {rows: [{k: a}], id: shops}
  - {rows: [{k: a, city: x}], id: cities}
  - {lookup: k, from: [shops, cities]}
  - write_file: out.csv
"""
ROUTED = """
  - rows: [{n: 1}]
  - route: {bad: n < 0}
  - write_file: good.csv
  - {write_file: bad.csv, from: route.bad}
"""
WRITTEN = "\n  - rows: [{a: x}]\n  - trim: a\n  - write_file: {path: out.csv, encoding: gbk}\n"
CASE = [{"name": "case", "options": {"column": "k", "to": "upper"}}]


def edited(text, /, **edit):
    text = text if text.startswith("windrow") else f"windrow: 1\nsteps:{text}"
    return edits.apply(text, TypeAdapter(edits.Edit).validate_python(edit)).text


def links(text):
    """Each step's name, with the numbers and outputs of the steps that it reads."""
    boxes = Chart(text).boxes
    return [
        " ".join(
            [box.step.name, *(f"{boxes.index(each) + 1}.{name}".rstrip(".") for each, name in box.inputs)]
        )
        for box in boxes
    ]


def export(text, step, path, output="", **more):
    sink = {"name": "write_file", "options": {"path": path}}
    return edited(text, op="export", shown={"step": step, "output": output}, sink=sink, **more)


def paths(text):
    return [step.options["path"] for step in outline(text) if step.name == "write_file"]


def test_a_step_added_after_a_destination_goes_above_it():
    assert links(edited(WRITTEN, op="insert", at=3, steps=CASE)) == [
        "rows",
        "trim 1",
        "case 2",
        "write_file 3",
    ]


def test_a_destination_cannot_be_passed():
    for steps, to in (([1], 2), ([2], 1)):
        with pytest.raises(WindrowError, match="stays last"):
            edited(WRITTEN, op="move", steps=steps, to=to)


@pytest.mark.parametrize(
    ("at", "expected"),
    [(1, ["rows", "case 1", "rows", "lookup 2 3"]), (2, ["rows", "rows", "case 2", "lookup 1 3"])],
)
def test_a_lookup_reads_a_step_added_to_either_input(at, expected):
    added = edited(JOINED, op="insert", at=at, steps=CASE)
    assert links(added)[:4] == expected
    assert links(edited(added, op="remove", steps=[at]))[:3] == ["rows", "rows", "lookup 1 2"]


def test_a_step_on_a_second_output_leaves_the_first_alone():
    added = edited(ROUTED, op="insert", at=2, steps=CASE, output="bad")
    assert links(added) == ["rows", "route 1", "case 2.bad", "write_file 2", "write_file 3"]


def test_pasted_steps_read_one_another_and_not_their_originals():
    text = f"windrow: 1\nsteps:{ROUTED}"
    pasted = edited(text, op="paste", at=1, text=edits.copy(text, [1, 3]))
    assert links(pasted) == [
        "rows",
        "route 1",
        "write_file 2.bad",
        "route 2",
        "write_file 4",
        "write_file 4.bad",
    ]


@pytest.mark.parametrize(
    ("text", "edit"),
    [
        (JOINED, {"op": "update", "at": 1, "values": {"enabled": False}}),
        (JOINED, {"op": "remove", "steps": [1]}),
        (JOINED, {"op": "remove", "steps": [0]}),
        (ROUTED, {"op": "remove", "steps": [1]}),
    ],
)
def test_a_step_whose_rows_are_needed_stays_and_says_who_needs_them(text, edit):
    with pytest.raises(WindrowError, match=r"needed by step [34] \("):
        edited(text, **edit)


def test_a_source_can_be_swapped():
    both = edited(WRITTEN, op="insert", at=1, steps=[{"name": "read_file", "options": {"path": "a.csv"}}])
    assert links(edited(both, op="remove", steps=[0])) == ["read_file", "trim 1", "write_file 2"]


def test_moving_past_another_branch_changes_no_link():
    moved = edited(ROUTED, op="move", steps=[3], to=2)
    assert (links(moved)[2:], paths(moved)) == (["write_file 2.bad", "write_file 2"], ["bad.csv", "good.csv"])
    with pytest.raises(WindrowError, match="below"):
        edited(ROUTED, op="move", steps=[3], to=1)


def test_the_destination_follows_when_a_second_table_is_joined_below_it():
    more = [{"name": "rows", "options": {"rows": ["y"]}}]
    text = edited(WRITTEN, op="insert", at=3, steps=more)
    assert [box.step.name for box in dead_ends(Chart(text))] == ["rows"]
    appended = edited(text, op="update", at=3, values={"combine": "append"})
    assert links(appended) == ["rows", "trim 1", "rows 2", "write_file 3"]
    text = edited(text, op="insert", at=4, steps=[{"name": "union"}])
    joined = edited(text, op="connect", at=4, inputs=[{"step": 2}, {"step": 3}])
    assert links(joined) == ["rows", "trim 1", "rows", "union 2 3", "write_file 4"]
    assert not dead_ends(Chart(joined))


def test_an_export_replaces_the_destination_of_its_own_rows_alone():
    assert paths(export(WRITTEN, 1, "new.csv")) == ["new.csv"]
    assert paths(export(WRITTEN, 1, "new.csv", replaced=[])) == ["new.csv", "out.csv"]
    assert outline(export(WRITTEN, 2, "out.csv"))[2].options == {"path": "out.csv", "encoding": "gbk"}
    again = export(ROUTED, 1, "worse.csv", "bad")
    assert dict(zip(paths(again), links(again)[2:], strict=True)) == {
        "worse.csv": "write_file 2.bad",
        "good.csv": "write_file 2",
    }


def test_a_copy_does_not_write_to_the_originals_targets(studio):
    flow = studio.flow(WRITTEN[1:])
    copy = studio.call("POST", "/flow/copy", {"title": "twin"}, flow=flow)
    assert [step["wiring"].get("enabled") for step in copy["steps"]] == [None, None, False]


CRAWL = """
  - urls: "http://${host}/"
  - fetch:
  - extract: {each: li, fields: {链接: "a::attr(href)", name: a}}
  - fetch: "{链接}?{{x}}"
  - dedupe: [链接, name]
  - write_table: {table: t, mode: upsert, key: 链接}
"""


def test_later_steps_follow_a_renamed_column():
    steps = outline(edited(CRAWL, op="rename_column", shown={"step": 2}, old="链接", new="网址"))
    assert list(steps[2].options["fields"]) == ["网址", "name"]
    assert [step.options for step in steps[3:]] == [
        {"url": "{网址}?{{x}}"},
        {"columns": ["网址", "name"]},
        {"table": "t", "mode": "upsert", "key": "网址"},
    ]


def test_a_column_is_renamed_after_a_script_that_names_it():
    text = "\n  - rows: [{a: 1}]\n  - filter: a > 0\n  - trim: a\n"
    steps = outline(edited(text, op="rename_column", shown={"step": 0}, old="a", new="b"))
    assert [step.options for step in steps[1:]] == [
        {"where": "a > 0"},
        {"columns": {"a": "b"}},
        {"column": "b"},
    ]


def test_the_files_closing_comment_outlives_its_last_step():
    assert edited(f"{WRITTEN}\n# The end\n", op="remove", steps=[2]).endswith("  - trim: a\n\n# The end\n")


class Fiddler:
    """Edits a flow at random, as the editor would."""

    def __init__(self, studio, seed):
        self.studio, self.dice, self.past = studio, random.Random(seed), []
        rows = [{"k": "abc"[n % 3], "word": f"w{n}"} for n in range(12)]
        self.path = f"fiddled-{seed}.json"
        self.flow = studio.flow(
            f"  - rows: {json.dumps(rows)}\n  - {{rows: [{{k: a, city: x}}, {{k: b, city: y}}], id: cities}}\n"
            f"  - {{lookup: k, from: [rows, cities]}}\n  - write_file: {self.path}\n"
        )
        self.doc = studio.call("GET", "/flow", flow=self.flow)

    def send(self, edit):
        """Whether it was taken. A refusal must leave the file as it was."""
        change = {"version": self.doc["version"], "edits": [edit]}
        answer = self.studio.patch("/api/flow", params={"flow": self.flow}, json=change)
        assert answer.status_code in (200, 400), answer.text
        if answer.is_success:
            self.past.append(self.doc["text"])
            self.doc = self.studio.call("GET", "/flow", flow=self.studio.approve(self.flow))
        assert (self.studio.folder / self.flow).read_text("utf-8") == self.doc["text"]
        return answer.is_success

    def named(self, *names):
        return [at for at, step in enumerate(self.doc["steps"]) if step["name"] in names]

    def main_line(self):
        """From the first source on, by first inputs."""
        line = [
            next(at for at in self.named("rows") if "word" in self.doc["steps"][at]["options"]["rows"][0])
        ]
        for at, links in enumerate(self.doc["links"]):
            if links["inputs"][:1] == [{"step": line[-1], "output": ""}]:
                line.append(at)
        return line

    def shown(self):
        """The last step of the main line that is no destination."""
        return [at for at in self.main_line() if at not in self.named("write_file")][-1]

    def word(self, at):
        return self.studio.preview(self.flow, step=at)["table"]["columns"][1]["name"]

    def insert(self):
        at = self.dice.choice(self.main_line())
        word, mark = self.word(at), str(self.dice.randrange(100))
        name, options = self.dice.choice(
            [("template", {"text": f"{{{word}}}-{mark}", "into": f"t{mark}"}), ("limit", {"skip": 1})]
            + 2 * [("replace", {"column": word, "find": "w", "with": f"w{mark}"})]
        )
        return self.send({"op": "insert", "at": at + 1, "steps": [{"name": name, "options": options}]})

    def move(self):
        steps = range(len(self.doc["steps"]))
        moved = self.dice.choice(self.named("limit", "lookup", "rows", "write_file", "route"))
        return self.send({"op": "move", "steps": [moved], "to": self.dice.choice(steps)})

    def paste(self):
        copied = self.named("limit")[:1]
        text = copied and self.studio.call("GET", "/flow/steps", flow=self.flow, index=copied)
        return text and self.send({"op": "paste", "at": self.dice.choice(self.main_line()) + 1, "text": text})

    def disable(self):
        at = self.dice.choice(self.named("limit", "replace", "template", "route") or self.named("rows")[1:])
        enabled = None if "enabled" in self.doc["steps"][at]["wiring"] else False
        return self.send({"op": "update", "at": at, "values": {"enabled": enabled}})

    def rename(self):
        at = self.shown()
        names = {"old": self.word(at), "new": f"name{len(self.past)}"}
        return self.send({"op": "rename_column", "shown": {"step": at}, **names})

    def branch(self):
        route = {"name": "route", "options": {"outputs": {"side": "k = 'c'"}}}
        at = self.dice.choice(self.main_line()) + 1
        if self.named("route") or not self.send({"op": "insert", "at": at, "steps": [route]}):
            return False
        return self.write({"step": self.named("route")[0], "output": "side"}, f"side-{self.path}")

    def export(self):
        return self.write({"step": self.shown()}, f"{len(self.past)}-{self.path}")

    def undo(self):
        return self.past and self.send({"op": "replace", "text": self.past.pop()})

    def write(self, shown, path):
        return self.send(
            {"op": "export", "shown": shown, "sink": {"name": "write_file", "options": {"path": path}}}
        )


@pytest.mark.parametrize("seed", range(3))
def test_after_any_edit_the_written_rows_are_the_shown_ones(studio, seed):
    fiddler, taken = Fiddler(studio, seed), set()
    kinds = ["insert", "insert", "move", "paste", "disable", "rename", "branch", "export", "undo", "move"]
    for kind in ["insert"] * 3 + [each for _ in range(2) for each in fiddler.dice.sample(kinds, len(kinds))]:
        if not getattr(fiddler, kind)():
            continue
        taken.add(kind)
        shown = {"": studio.rows(fiddler.flow, step=fiddler.shown())}
        for route in fiddler.named("route"):
            shown["side"] = studio.rows(fiddler.flow, step=route, output="side")
        result = windrow.run(studio.folder / fiddler.flow)
        targets = [fiddler.doc["steps"][at]["options"]["path"] for at in fiddler.named("write_file")]
        assert len({path.startswith("side") for path in targets}) == len(targets), fiddler.doc["text"]
        for path in targets:
            rows = shown["side" if path.startswith("side") else ""]
            assert result.status == "complete", (result.problems, fiddler.doc["text"])
            assert json.loads((studio.folder / path).read_text("utf-8")) == rows, fiddler.doc["text"]
    assert len(taken) >= 6


def test_a_flow_runs_with_its_lookup_disabled(tmp_path):
    flow = tmp_path / "flow.yaml"
    flow.write_text(edited(JOINED, op="update", at=2, values={"enabled": False}), encoding="utf-8")
    assert windrow.run(flow).status == "complete"
    assert (tmp_path / "out.csv").read_text("utf-8-sig").split() == ["k", "a"]


def test_a_branch_that_ends_in_an_alarm_leads_somewhere():
    alarmed = ROUTED.replace("write_file: bad.csv", "fail: n < 0")
    assert not dead_ends(Chart(f"windrow: 1\nsteps:{alarmed}"))


@pytest.mark.parametrize("on_the_way", [{"bad": "n < 0"}, {"b": "n < 0"}, None])
def test_readers_follow_an_output_that_is_renamed(on_the_way):
    text = edited(ROUTED, op="update", at=1, values={"outputs": on_the_way})
    text = edited(text, op="update", at=1, values={"outputs": {"负数": "n < 0"}})
    assert links(text) == ["rows", "route 1", "write_file 2", "write_file 2.负数"]


def test_the_readers_of_a_removed_output_do_not_get_another_ones_rows():
    text = edited(ROUTED, op="update", at=1, values={"outputs": {"bad": "n < 0", "big": "n > 9"}})
    text = edited(text, op="update", at=1, values={"outputs": {"big": "n > 9"}})
    assert links(text)[-1] == "write_file 2.bad"
