import pytest
from support.flows import also_as_plugins
from support.sites import Reply

import windrow

ROWS = "- rows: [{t: hello}]\n"
HOOK = "- fetch: {url: SITE/hook, json: {text: '{t}'}}\n"
READ = "- fetch: SITE/page\n- extract: {title: h1}\n"
STORE = "- write_file: out.csv\n"


@pytest.mark.parametrize(
    ("steps", "sent"),
    [
        (HOOK, []),
        (HOOK + STORE, []),
        ("- fetch: {url: 'SITE/hook/{t}', method: DELETE}\n", []),
        (STORE + "- fetch: 'SITE/hook?text={t}'\n", []),
        (READ + HOOK, ["/page"]),
        (HOOK + READ, ["/page"]),
        (HOOK + "- extract: {title: h1}\n", ["/hook"]),
        (HOOK.replace("json", "text_into: reply, json"), ["/hook"]),
        (
            HOOK.replace("json", "into: r, json") + READ + "- extract: {column: r, fields: {a: h1}}\n",
            ["/hook", "/page"],
        ),
        ("- fetch: SITE/page\n" + STORE, ["/page"]),
        ("- fetch: {url: SITE/in, form: {user: '{t}', password: x}}\n" + READ, ["/in", "/page"]),
    ],
)
def test_a_plan_and_a_preview_send_only_what_is_read(flows, serve, steps, sent):
    site = serve({"*": Reply("<h1>ok</h1>")})
    path = flows.write((ROWS + steps).replace("SITE", site.url))
    for attempt in (lambda: windrow.run(path, plan=True), lambda: windrow.preview(path)):
        site.requests.clear()
        result = attempt()
        assert (result.status, result.rows, site.paths) == ("complete", 1, sent)
        assert any("only a real run" in each for each in result.warnings) == (
            steps.count("fetch") > len(sent)
        )


@also_as_plugins
def test_a_preview_of_one_step_knows_what_later_steps_read_and_a_run_sends_all(flows, serve):
    site = serve({"*": Reply("<h1>ok</h1>")})
    path = flows.write(
        (ROWS + HOOK + "  id: first\n- extract: {title: h1}\n" + HOOK).replace("SITE", site.url)
    )
    assert windrow.preview(path, step="first").dicts()[0]["page_url"] == f"{site.url}/hook"
    windrow.run(path)
    assert site.paths == ["/hook"] * 3
