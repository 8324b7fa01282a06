"""The target or the list has changed between a run with failed rows and what follows it."""

import pytest
from support.jobs import stored
from support.sites import Reply

import windrow

HTTP = "http: {retries: 0}"
APPEND = "- write_table: t\n"
ONLY_NEW = "- only_new: {key: link, stop: true}\n" + APPEND
STOP_AT_KNOWN = "- write_table: {table: t, mode: insert_new, key: link, stop_at_known: true}\n"


class News:
    """A list that shows the newest first, ten to a page."""

    def __init__(self, serve, flows, steps, fetch="next: a.next", fields='link: "a::attr(href)"'):
        self.ids, self.broken, self.flows = [], set(), flows
        url = serve({"*": self.answer}).url + ("/?p={page}" if "paging" in fetch else "/?p=1")
        reading = (
            f"- fetch: {{url: '{url}', {fetch}}}\n- extract: {{each: li, keep: [], fields: {{{fields}}}}}\n"
        )
        self.flow = flows.write("- rows: [{a: 1}]\n" + reading + steps, top=HTTP)

    def show(self, newest, broken=()):
        self.ids, self.broken = list(range(newest, 0, -1)), set(broken)

    def answer(self, request):
        page = int(request.query["p"])
        if page in self.broken:
            return Reply("sorry", 500)
        items = "".join(
            f'<li><a href="/{n}">Story {n}</a><b>news</b></li>' for n in self.ids[10 * page - 10 : 10 * page]
        )
        return f"<ul>{items}</ul>" + f'<a class="next" href="/?p={page + 1}">next</a>' * (
            10 * page < len(self.ids)
        )

    def stored(self, table="t"):
        links = stored(self.flows.folder, f"select link from {table}")
        return sorted(int(link.rpartition("/")[2]) for (link,) in links)


def up_to(last):
    return list(range(1, last + 1))


@pytest.mark.parametrize(
    ("added", "fetch"),
    [(3, "next: a.next"), (10, "next: a.next"), (13, "paging: true"), (20, "paging: true")],
)
def test_a_list_that_has_moved_gives_each_record_once(flows, serve, added, fetch):
    news = News(serve, flows, ONLY_NEW, fetch)
    news.show(40, broken=[3])
    windrow.run(news.flow)
    news.show(40 + added)
    assert (windrow.retry(news.flow).status, news.stored()) == ("complete", up_to(40))
    assert (windrow.run(news.flow).status, news.stored()) == ("complete", up_to(40 + added))


def test_a_second_retry_and_a_replay_leave_out_the_same_records(flows, serve):
    news = News(serve, flows, APPEND)
    news.show(40, broken=[3])
    windrow.run(news.flow)
    news.show(50, broken=[5])
    assert windrow.retry(news.flow).failed == 1
    news.show(52)
    assert (windrow.retry(news.flow).status, news.stored()) == ("complete", up_to(40))
    assert windrow.replay(news.flow).difference.same == 40


def test_records_with_equal_cells_are_no_repeats(flows, serve):
    news = News(serve, flows, APPEND, fields="kind: b")
    news.show(40, broken=[3])
    windrow.run(news.flow)
    news.show(43)
    windrow.retry(news.flow)
    assert stored(flows.folder, "select count(*) from t") == [(40,)]


def test_a_record_that_moved_up_onto_a_kept_page_comes_with_the_next_run(flows, serve):
    news = News(serve, flows, ONLY_NEW)
    news.show(40, broken=[3])
    windrow.run(news.flow)
    news.show(39)
    windrow.retry(news.flow)
    windrow.run(news.flow)
    assert news.stored() == up_to(40)


@pytest.mark.parametrize("steps", [STOP_AT_KNOWN, ONLY_NEW], ids=["stop_at_known", "only_new"])
@pytest.mark.parametrize("old", [0, 15])
def test_a_plain_run_fills_the_gap_that_a_failed_list_page_left(flows, serve, steps, old):
    news = News(serve, flows, steps)
    if old:
        news.show(old)
        windrow.run(news.flow)
    news.show(55, broken=[3])
    assert windrow.run(news.flow).status == "incomplete"
    news.show(58)
    assert (windrow.run(news.flow).status, news.stored()) == ("complete", up_to(58))


@pytest.mark.parametrize(
    "steps",
    [
        APPEND,
        ONLY_NEW,
        STOP_AT_KNOWN,
        "- only_new: link\n- write_table: {table: t, mode: upsert, key: link}\n",
    ],
    ids=["append", "only_new", "stop_at_known", "upsert"],
)
def test_a_retry_fills_a_target_that_was_emptied_and_repeats_nothing_in_another(flows, serve, steps):
    is_plain = "new" not in steps
    news = News(serve, flows, steps + "- write_table: other\n" * (steps != STOP_AT_KNOWN))
    if not is_plain:
        news.show(5)
        windrow.run(news.flow)
    news.show(30, broken=[3])
    windrow.run(news.flow)
    stored(flows.folder, "delete from t")
    news.show(30)
    assert (windrow.retry(news.flow).status, news.stored()) == ("complete", up_to(30))
    assert steps == STOP_AT_KNOWN or news.stored("other") == up_to(30)
