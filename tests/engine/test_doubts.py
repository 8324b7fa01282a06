import pytest
from support.flows import also_as_plugins
from support.jobs import Shop

import windrow


def lines(flows):
    return (flows.folder / "out.csv").read_text("utf-8-sig").splitlines()[1:]


def feed(flows, rows, filled=None, steps="- write_file: out.csv", **options):
    filled = rows if filled is None else filled
    text = "id,phone\n" + "".join(f"{n},{n if n < filled else ''}\n" for n in range(rows))
    (flows.folder / "in.csv").write_text(text, encoding="utf-8")
    return flows.run(f"- read_file: in.csv\n{steps}", "params: {least: 0}", **options)


@also_as_plugins
def test_a_broken_field_is_named_held_back_repaired_and_replayed_without_requests(flows, serve):
    shop = Shop(serve, 30)
    path = flows.write("# my crawl" + shop.steps + "- write_file: out.csv", top=Shop.HTTP)
    windrow.run(path)
    good = lines(flows)
    shop.phone_class = "phone"

    result = windrow.run(path)
    assert (result.exit_code, [(each.step, each.column) for each in result.doubts]) == (
        3,
        [("extract_2", "phone")],
    )
    assert '"phone" is filled in 0 of 30 rows' in result.problems[0]
    assert lines(flows) == good
    assert [(each.field, each.old) for each in result.repairs] == [("phone", "p.tel")]
    shop.asked()

    assert "add --yes" in flows.cli("repair", "flow.yaml").stdout
    assert "p.tel" in path.read_text("utf-8")
    windrow.repair(path)
    assert "# my crawl" in path.read_text("utf-8")
    difference = windrow.replay(path).difference
    assert (difference.changed, difference.changes.row(0)) == (30, (1, "phone", None, "0635-0000"))
    (flows.folder / "out.csv").write_text("stale", encoding="utf-8")
    assert windrow.load_replay(path).status == "complete"
    assert (lines(flows), shop.asked()) == (good, [])


def test_broken_records_get_a_new_each(flows, serve):
    shop = Shop(serve, 20)
    path = flows.write("\n".join(shop.steps.splitlines()[:4]), top=Shop.HTTP)
    windrow.run(path)
    shop.item_class = "card"
    assert [(each.field, each.old) for each in windrow.run(path).repairs] == [(None, "div.item")]
    windrow.repair(path)
    assert [row["name"] for row in windrow.replay(path).result.dicts()] == shop.names()


def test_an_accepted_collapse_is_the_new_measure(flows):
    feed(flows, 100)
    for _ in range(2):
        assert "30 rows, where a recent good run had 100" in feed(flows, 30).problems[0]
        assert len(lines(flows)) == 100
    windrow.accept(flows.folder / "flow.yaml", yes=True)
    assert len(lines(flows)) == 30
    assert [feed(flows, rows).status for rows in (100, 28)] == ["complete"] * 2


def test_small_beginnings_excuse_no_collapse(flows):
    assert [feed(flows, rows).status for rows in (5, 200, 30)] == ["complete", "complete", "incomplete"]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({"rows": 100}, {"rows": 55}),
        ({"rows": 15}, {"rows": 2}),
        ({"rows": 100, "filled": 30}, {"rows": 100, "filled": 2}),
        (
            {"rows": 100, "filled": 50, "steps": "- write_table: t"},
            {"rows": 8, "filled": 0, "steps": "- write_table: t"},
        ),
        ({"rows": 100}, {"rows": 100, "steps": "- limit: 5\n- write_file: out.csv"}),
        (
            {"rows": 100, "steps": "- filter: id >= ${least}\n- write_file: out.csv"},
            {
                "rows": 100,
                "steps": "- filter: id >= ${least}\n- write_file: out.csv",
                "params": {"least": 90},
            },
        ),
        (
            {"rows": 100, "steps": "- only_new: id\n- write_table: t"},
            {"rows": 103, "steps": "- only_new: id\n- write_table: t"},
        ),
    ],
    ids=[
        "a dip",
        "tiny counts",
        "a sparse column",
        "a small append",
        "an edit",
        "other parameters",
        "incremental",
    ],
)
def test_no_false_alarm(flows, before, after):
    feed(flows, **before)
    assert feed(flows, **after).problems == []


def test_a_column_that_empties_is_no_longer_doubted_once_accepted(flows):
    feed(flows, 50, steps="- write_table: t")
    assert [each.column for each in feed(flows, 50, 3, steps="- write_table: t").doubts] == ["phone"]
    assert [each.rows for each in windrow.accept(flows.folder / "flow.yaml")] == [50]
    assert feed(flows, 50, 3, steps="- write_table: t").status == "complete"
