import json

import pytest
from support.jobs import write_job
from support.sites import Raw, Reply

import windrow
from windrow.messaging import sending
from windrow.steps.registry import step_class

UP, DOWN = "<h1>up</h1>", Reply("", 502)


@pytest.fixture
def watch(flows, serve, monkeypatch):
    """A job that calls a job that reads three pages. `run` returns the messages that one run sends."""
    monkeypatch.setattr(sending, "_RETRY_SECONDS", 0)

    class Watch:
        site, hook = serve({}), serve({"*": "ok"})

        def run(self, routes, options="", **params):
            self.site.routes, before = routes, len(self.hook.requests)
            write_job(flows.folder, "- flow: flow.yaml", name="inner.yaml")
            top = f"name: nightly\nparams: {{city: a}}\nalerts: [{{to: '{self.hook.url}', {options}}}]"
            windrow.run(write_job(flows.folder, "- job: inner.yaml", top), params=params)
            return [json.loads(each.body) for each in self.hook.requests[before:]]

        def titles(self, *arguments, **params):
            return [each["title"].partition(": ")[2] for each in self.run(*arguments, **params)]

    url = Watch.site.url.replace("//", "//me:hunter2@") + "/{value}?page=7&sign=f00dfeed&pwd=123456"
    flows.write(f"- range: 3\n- fetch: '{url}'\n- extract: {{title: h1}}", top="http: {retries: 0, delay: 0}")
    return Watch()


def test_an_outage_is_told_once_with_address_and_cause_and_so_is_its_end(watch):
    (alert,) = watch.run({"*": DOWN})
    (cause,) = alert["run"]["causes"]
    assert cause in alert["text"]
    assert cause.startswith(f"{step_class('fetch').about.label}: ")  # not its id, "fetch"
    assert alert["run"]["problems"][0].startswith("inner: ")  # not its id, "job"
    assert cause.endswith(f"{watch.site.url[7:]}/1?page=7&sign=…&pwd=***: HTTP 502 (and 2 more)")
    assert [word for word in ("hunter2", "f00dfeed", "123456") if word in json.dumps(alert)] == []
    assert watch.run({"*": Raw(b"")}) == []
    (over,) = watch.run({"*": UP})
    assert (over["title"], over["run"]["recovered"]) == ("Windrow · nightly: recovered", True)
    assert (watch.titles({"*": UP}), watch.titles({"*": DOWN})) == ([], ["incomplete"])


def test_what_an_outage_holds_back_later_is_no_news(watch, flows):
    flow = flows.folder / "flow.yaml"
    flow.write_text(
        flow.read_text().replace("- extract: {title: h1}", "- extract: {title: h1}\n  - write_file: out.csv")
    )
    assert [watch.titles({"*": DOWN}) for _ in range(3)] == [["incomplete"], [], []]


def test_a_lasting_small_fault_hides_no_outage(watch):
    limping, down = {"/1": UP, "/2": UP}, {"*": DOWN}
    told = [watch.titles(routes) for routes in (limping, limping, down, limping, down)]
    assert told == [["incomplete"], [], ["incomplete"], ["partly recovered"], ["incomplete"]]


def test_an_alert_that_was_not_delivered_is_still_due(watch):
    watch.hook.routes["*"] = Reply("", 500)
    assert len(watch.run({"*": DOWN})) == 3
    watch.hook.routes["*"] = "ok"
    assert watch.titles({"*": DOWN}) == ["incomplete"]


def test_other_parameters_have_their_own_outage_and_repeat_tells_every_run(watch):
    assert (watch.titles({"*": DOWN}), watch.titles({"*": UP}, city="b")) == (["incomplete"], [])
    assert watch.titles({"*": DOWN}, "repeat: true") == ["incomplete"]
    assert watch.titles({"*": UP}, "on: [incomplete, complete]") == ["recovered"]
