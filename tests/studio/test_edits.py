import pytest
from pydantic import TypeAdapter

from windrow.errors import WindrowError
from windrow.steps.registry import step_class, step_groups
from windrow.studio import edits
from windrow.studio.outline import outline

FLOW = """# About the flow
windrow: 1
steps:
  - rows: [{code: 007,  b: "x"}]   # as typed

  # Why we trim
  - trim: code
  - python: |
      # not about the next step

      code
  - dedupe
params: {n: 1}
"""


def edited(text, /, **edit):
    return edits.apply(text, TypeAdapter(edits.Edit).validate_python(edit)).text


def test_an_update_changes_one_step_and_nothing_else():
    after = edited(FLOW, op="update", at=1, values={"inner": "remove", "enabled": False})
    assert after == FLOW.replace("trim: code", "trim: {column: code, inner: remove}\n    enabled: false")
    assert edited(FLOW, op="update", at=1, values={"column": "b"}) == FLOW.replace("trim: code", "trim: b")


def test_comments_move_with_their_step():
    after = edited(FLOW, op="move", steps=[1], to=3)
    assert after.endswith("      code\n  - dedupe\n\n  # Why we trim\n  - trim: code\nparams: {n: 1}\n")
    assert edited(after, op="move", steps=[3], to=1) == FLOW


def test_copied_steps_paste_into_a_flow_of_another_layout():
    after = edited("windrow: 1\nsteps:\n- rows: [a]", op="paste", at=1, text=edits.copy(FLOW, [1, 2]))
    assert [step.options for step in outline(after)[1:]] == [step.options for step in outline(FLOW)[1:3]]
    assert "# Why we trim" in after


@pytest.mark.parametrize("text", ["hello", "- nonsense: 1", "a: [", ""])
def test_other_text_is_not_pasted(text):
    with pytest.raises(WindrowError, match="no steps"):
        edited(FLOW, op="paste", at=0, text=text)


@pytest.mark.parametrize(
    "value", ["007", "1.50", "true", "null", "a: b", " x ", "{列}", "a\n  b\n", "\n", " a\nb", "*x"]
)
def test_text_stays_text(value):
    for at, key in ((1, "column"), (2, "script"), (3, "note")):
        step = outline(edited(FLOW, op="update", at=at, values={key: value}))[at]
        assert (step.options | step.wiring)[key] == value
    new = edited(FLOW, op="insert", at=0, steps=[{"name": "replace", "options": {"find": value}}])
    assert outline(new)[0].options == {"find": value}


def test_a_reference_keeps_its_step_when_another_of_the_kind_is_put_above():
    text = "windrow: 1\nsteps:\n  - rows: [a]\n  - rows: [b]\n  - union: {from: [rows, rows_2]}\n"
    steps = outline(edited(text, op="insert", at=0, steps=[{"name": "rows", "options": {"rows": ["c"]}}]))
    assert {step.id: step.options["rows"] for step in steps[:3]} == {
        "rows_3": ["c"],
        "rows": ["a"],
        "rows_2": ["b"],
    }


@pytest.mark.parametrize(
    "text",
    [
        "windrow: 1\nsteps: [{trim: a}, {trim: b}]\n",
        "windrow: 1\r\nsteps:\r\n    - trim: a\r\n    - trim: b\r\n",
        "windrow: 1\nsteps:\n  - trim: &x a\n  -\n    trim: b\n  - drop: *x\n",
        "windrow: 1\nsteps:\n-   trim: a\n    note: n\n-   trim: b",
    ],
)
def test_other_layouts_can_be_edited(text):
    after = edited(edited(text, op="update", at=1, values={"into": "c"}), op="move", steps=[1], to=0)
    assert [step.options for step in outline(after)[:2]] == [{"column": "b", "into": "c"}, {"column": "a"}]


def test_removing_a_step_that_others_borrow_from_is_refused():
    with pytest.raises(WindrowError, match="YAML"):
        edited("windrow: 1\nsteps:\n  - trim: &x a\n  - drop: *x\n", op="remove", steps=[0])


def test_the_last_step_can_go_and_come():
    empty = edited(FLOW, op="remove", steps=[0, 1, 2, 3])
    assert outline(empty) == []
    assert edited(empty, op="insert", at=0, steps=[{"name": "dedupe"}]).endswith(
        "  - dedupe:\nparams: {n: 1}\n"
    )


@pytest.mark.parametrize("name", step_groups())
def test_setting_each_option_of_an_example_to_itself_keeps_its_meaning(name):
    text = "windrow: 1\nsteps:\n  - " + step_class(name).about.example.step.strip().replace("\n", "\n    ")
    (step,) = outline(text)
    (after,) = outline(edited(text, op="update", at=0, values=step.options))
    (new,) = outline(edited("windrow: 1", op="insert", at=0, steps=[{"name": name, "options": step.options}]))
    assert after.options == new.options == step.options


def test_an_edit_made_outside_is_never_overwritten(studio):
    flow = studio.flow("  - rows: [a]\n")
    version = studio.call("GET", "/flow", flow=flow)["version"]
    (studio.folder / flow).write_text(FLOW, encoding="gb18030")
    change = {"version": version, "edits": [{"op": "remove", "steps": [0]}]}
    assert studio.patch("/api/flow", params={"flow": flow}, json=change).status_code == 409
    assert studio.call("GET", "/flow", flow=flow)["text"] == FLOW
