from types import SimpleNamespace

from windrow.steps.sources.random import RandomValues


def values(flows, options):
    return [row["value"] for row in flows.rows(f"- random: {options}")]


def test_both_bounds_are_reached(flows):
    assert set(values(flows, "{count: 200, min: -1, max: 2}")) == {-1, 0, 1, 2}
    assert set(map(str, values(flows, "{count: 200, min: 0.8, max: 1.0}"))) == {"0.8", "0.9", "1.0"}
    assert set(values(flows, "{count: 200, choices: [甲, 乙]}")) == {"甲", "乙"}


def test_runs_differ_unless_seeded(flows):
    assert values(flows, "50") != values(flows, "50")
    assert values(flows, "{count: 50, seed: 1}") == values(flows, "{count: 50, seed: 1}")


def test_a_resume_continues_with_the_same_values():
    step, context = RandomValues(count=25_000), SimpleNamespace(seed=5, step_id="random")
    first, *rest = step.read(context, None)
    assert [chunk.rows.rows() for chunk in step.read(context, first.cursor)] == [
        each.rows.rows() for each in rest
    ]
    assert first.rows.rows() != rest[0].rows.rows()


def test_each_input_row_gets_values_of_its_own(flows):
    drawn = flows.rows("- rows: [{n: 1}, {n: 1}]\n- random: {count: '{n}', max: 1000000000000}")
    assert drawn[0]["value"] != drawn[1]["value"]
