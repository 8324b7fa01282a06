"""What is known belongs to the target: not to the flow's name, its place or a step's id."""

import csv
import json
import shutil

import pytest
from support.flows import Flows, also_as_plugins

import windrow

APPEND = "- write_file: {path: out.csv, append: true}"
SECOND = "- write_file: {path: second.csv, append: true}"


def steps(keys, *rest, sieve="- only_new: k"):
    return "\n".join([f"- rows: {json.dumps([{'k': key} for key in keys])}", sieve, *(rest or [APPEND])])


def stored(file, column="k"):
    with file.open(encoding="utf-8-sig", newline="") as lines:
        return "".join(row[column] for row in csv.DictReader(lines))


def folder(flows, name):
    (flows.folder / name).mkdir()
    return Flows(flows.folder / name)


@pytest.mark.parametrize("left", [None, b"", b"\xef\xbb\xbfk\r\n", b"k\n,\n\n", "k\n".encode("utf-16")])
def test_an_emptied_file_gets_its_rows_again(flows, left):
    out = flows.folder / "out.csv"
    flows.run(steps("a"))
    assert flows.run(steps("a")).rows == 0  # one row under a header is not empty
    out.unlink() if left is None else out.write_bytes(left)
    assert [flows.run(steps("ab"), plan=plan).rows for plan in (True, False, False)] == [2, 2, 0]


def test_keys_with_any_character_are_known_among_many(flows):
    keys = [f"{chr(code)}{code}{end}" for code in range(128) for end in ("", '"],["', "中")]
    rows = {"rows": [{"k": key} for key in keys]}
    built = [rows, {"only_new": "k"}, {"write_file": {"path": "out.jsonl", "append": True}}]
    flow = windrow.Flow.build(built, folder=flows.folder)
    assert [windrow.run(flow).rows for _ in range(2)] == [len(keys), 0]


def test_files_named_by_a_column_are_empty_once_all_are(flows):
    flow = flows.write(steps("ab", "- write_file: {path: 'by [k]/{k}.jsonl', append: true}"))
    counts = [windrow.run(flow).rows]
    for name in "ab":
        (flows.folder / "by [k]" / f"{name}.jsonl").unlink()
        counts.append(windrow.run(flow).rows)
    assert counts == [2, 0, 2]


def test_another_flow_does_not_hide_that_the_target_was_emptied(flows):
    flows.run(steps("ab"))
    (flows.folder / "out.csv").unlink()
    windrow.run(flows.write(steps("x", sieve=""), "other.yaml"))
    flows.run(steps("ab"))
    assert stored(flows.folder / "out.csv") == "xab"


@also_as_plugins
def test_each_target_gets_just_what_it_lacks(flows):
    flows.run(steps("ab"))
    result = flows.run(steps("abc", SECOND, APPEND))
    assert result.status == "complete"
    assert [stored(flows.folder / name) for name in ("out.csv", "second.csv")] == ["abc", "abc"]
    (flows.folder / "out.csv").unlink()
    assert [flows.run(steps("abcd", SECOND, APPEND)).rows for _ in "12"] == [4, 0]
    flows.run(steps("abcde", SECOND))
    assert [stored(flows.folder / name) for name in ("out.csv", "second.csv")] == ["abcd", "abcde"]


def test_a_row_that_is_meant_for_one_of_two_targets_is_known_to_both(flows):
    routed = steps("ab", "- filter: k = 'a'", APPEND, "- {filter: k = 'b', from: only_new}", SECOND)
    assert [flows.run(routed).steps["only_new"].emitted for _ in "12"] == [2, 0]


def test_a_new_name_an_id_and_an_edit_repeat_nothing(flows):
    flows.run(steps("ab"))
    (flows.folder / "flow.yaml").unlink()
    windrow.run(flows.write(steps("abc", sieve="- trim: k\n- {only_new: k, id: fresh}"), "renamed.yaml"))
    assert stored(flows.folder / "out.csv") == "abc"


@pytest.mark.parametrize(
    "moved", [["flow.yaml"], ["flow.yaml", "out.csv"], ["flow.yaml", "out.csv", ".windrow"]]
)
def test_a_move_to_another_folder_repeats_nothing(flows, moved):
    old, new = folder(flows, "old"), folder(flows, "new")
    old.run(steps("ab"))
    for name in moved:
        (old.folder / name).rename(new.folder / name)
    path = "out.csv" if "out.csv" in moved else "../old/out.csv"
    for keys in ("abc", "abcd"):
        new.run(steps(keys, APPEND.replace("out.csv", path)))
        shutil.rmtree(old.folder / ".windrow", ignore_errors=True)
    assert stored(new.folder / path) == "abcd"


def test_copies_of_a_flow_learn_from_each_other(flows):
    source, first = flows.folder / "in.csv", folder(flows, "first")
    first.write("- read_file: ../in.csv\n- only_new: k\n- write_file: {path: ../out.csv, append: true}")
    shutil.copytree(first.folder, flows.folder / "second")
    shutil.copy(first.folder / "flow.yaml", first.folder / "twin.yaml")
    for count, flow in enumerate(["first/flow", "second/flow", "first/twin", "second/flow", "first/flow"], 1):
        source.write_text("\n".join("kabcde"[: count + 1]), "utf-8")
        windrow.run(flows.folder / f"{flow}.yaml")
    assert stored(flows.folder / "out.csv") == "abcde"


def test_a_copied_folder_with_its_own_target_goes_its_own_way(flows):
    first = folder(flows, "first")
    first.run(steps("a"))
    second = Flows(shutil.copytree(first.folder, flows.folder / "second"))
    for each in (first, second):
        each.run(steps("ab"))
        assert stored(each.folder / "out.csv") == "ab"


def test_equal_keys_of_other_flows_and_branches_are_other_rows(flows):
    flows.run(steps("12"))
    windrow.run(flows.write(steps("123"), "another site.yaml"))
    branches = [steps(keys, f"  id: {id}") for keys, id in (("1234", "new"), ("12", "old"))]
    flows.run("\n".join([*branches, "- {union: {}, from: [new, old]}", APPEND]))
    assert stored(flows.folder / "out.csv") == "12" + "123" + "1234"


def test_rows_with_no_key_are_told_apart_by_the_rest(flows):
    rows = "- rows: [{k: a, n: 1}, {k: null, n: 2}%s]\n- only_new: k\n" + APPEND
    flows.run(rows % "")
    flows.run(rows % ", {k: null, n: 3}, {k: '', n: 4}")
    assert stored(flows.folder / "out.csv", "n") == "1234"


@pytest.mark.parametrize("early", ["false", "true"])
def test_a_key_with_a_failed_row_comes_again_without_its_other_rows(flows, early):
    for values in ("1,x,3", "1,x,3", "1,2,3", "1,2,3"):
        result = flows.run(f"""
            - rows: [{{k: a, n: [{values}]}}, {{k: b, n: [4]}}]
            - only_new: k
            - explode: n
            - convert: {{column: n, to: integer}}
            - write_file: {{path: out.csv, append: true, as_it_goes: {early}}}
        """)
    assert (stored(flows.folder / "out.csv", "n"), result.rows) == ("1342", 0)


def test_a_retry_skips_known_keys_that_its_run_never_reached(flows):
    converted = "- convert: {column: k, to: integer}\n- only_new: k"
    flows.run(steps("12", sieve=converted))
    flows.run(steps("3xy", SECOND, APPEND, sieve=converted))
    assert windrow.retry(flows.write(steps("342", SECOND, APPEND, sieve=converted))).status == "complete"
    assert [stored(flows.folder / name) for name in ("out.csv", "second.csv")] == ["1234", "342"]
