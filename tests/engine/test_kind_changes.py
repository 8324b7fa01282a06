import pytest

import windrow

HTTP = "http: {per_host: 8, retries: 0}"


def crawl(flows, serve, rows_of, selector, count=24):
    """A flow that reads one column from pages whose table has the rows that `rows_of` gives."""

    def answer(asked):
        number = int(asked.path[1:])
        rows = "".join(f"<tr><th>{label}</th><td>{value}</td></tr>" for label, value in rows_of(number))
        return f"<h1>青禾{number}</h1><table><tr><th>法人</th><td>林{number}</td></tr>{rows}</table>"

    site = serve({"*": answer})
    urls = ", ".join(f"{site.url}/{number}" for number in range(count))
    fields = f"{{name: h1, value: '{selector}'}}"
    steps = f"- urls: [{urls}]\n- fetch\n- extract: {{fields: {fields}, keep: []}}\n- write_file: out.csv"
    return flows.write(steps, top=HTTP)


def with_a_late_fax(number):
    return [("传真", "027-7000123")] * (number == 21) + [("地址", f"解放大道{number}号")]


def test_a_fax_number_among_addresses_raises_a_doubt_with_a_repair(flows, serve):
    path = crawl(flows, serve, with_a_late_fax, "tr:nth-child(2) td")
    result = windrow.run(path)
    assert (result.verdict, [each.column for each in result.doubts]) == ("wrong", ["value"])
    assert 'phone numbers from beside "传真", such as "027-7000123"' in result.problems[0]
    assert [each.new for each in windrow.repair(path)] == ["::label(地址)"]
    mended = windrow.replay(path).result
    assert [row["value"] for row in mended.dicts()] == [f"解放大道{number}号" for number in range(24)]
    assert mended.doubts == []


@pytest.mark.parametrize("has_badge", [True, False])
def test_values_that_a_badge_shifts_raise_a_doubt_without_any_label(flows, serve, has_badge):
    def item(n):
        badge = "<span>置顶</span>" * (has_badge and n == 17)
        date, price = f"2024-05-{n + 1:02}" if n % 7 else "长期", f"{n}万元" if n % 5 else "面议"
        return f"<li>{badge}<span>{date}</span><span>{price}</span>"

    site = serve({"/": f"<ul>{''.join(map(item, range(20)))}</ul>"})
    fields = "{date: 'span:nth-of-type(1)', price: 'span:nth-of-type(2)'}"
    result = windrow.run(flows.write(f"- fetch: {site.url}/\n- extract: {{each: li, fields: {fields}}}"))
    assert [each.column for each in result.doubts] == ["price"] * has_badge


def test_a_mix_that_was_accepted_raises_no_doubt_again(flows, serve):
    path = crawl(flows, serve, with_a_late_fax, "tr:nth-child(2) td")
    assert windrow.run(path).status == "incomplete"
    windrow.accept(path, yes=True)
    assert windrow.run(path).status == "complete"


@pytest.mark.parametrize(
    "rows_of",
    [
        lambda n: [("价格", f"{n}万元" if n % 5 else "面议")],
        lambda n: [("电话", f"027-700012{n % 10}") if n % 5 else ("邮箱", f"a{n}@tea.example")],
    ],
    ids=["one label", "one label or the other"],
)
def test_a_column_may_be_mixed(flows, serve, rows_of):
    assert windrow.run(crawl(flows, serve, rows_of, "tr:nth-child(2) td")).status == "complete"


@pytest.mark.parametrize("added", [("传真", "027-7000123"), ("邮编", "430000")])
def test_a_column_that_turned_since_the_last_run_is_repaired(flows, serve, added):
    first = []
    path = crawl(flows, serve, lambda n: [*first, ("地址", f"解放大道{n}号")], "tr:nth-child(2) td")
    windrow.run(path)
    first.append(added)
    assert "where recent good runs had text" in windrow.run(path).problems[0]
    windrow.repair(path)
    assert windrow.replay(path).result.dicts()[3]["value"] == "解放大道3号"


def test_the_same_field_may_come_in_other_words(flows, serve):
    spelling = ["2024-05-{:02}"]
    path = crawl(flows, serve, lambda n: [("更新", spelling[0].format(n + 1))], "tr:nth-child(2) td")
    windrow.run(path)
    spelling[0] = "{}小时前"
    assert windrow.run(path).status == "complete"
