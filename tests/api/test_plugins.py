import windrow
from windrow.api import reference
from windrow.flow import plugins

SHOUT = """
from windrow.language import Text
from windrow.steps.base import About, CellStep, Example
from windrow.steps.options import option


class Shout(CellStep):
    about = About(
        label=Text("Shout", "大喊"),
        help=Text("Adds a mark.", "加上标记。"),
        main="column",
        example=Example("shout: word", before=[{"word": "a"}], after=[{"word": "a!"}]),
    )
    in_worker = %s
    mark: str = option("What to add.", "标记", "要加上的内容。", default="%s")

    def cell(self, value, context):
        return value + self.mark
"""
STEPS = "- rows: [{word: hay}]\n- shout: word"


def test_a_step_gets_help_and_a_form_and_is_reloaded(flows, plugin):
    plugin("shout", SHOUT % (False, "!"))
    assert flows.rows(STEPS) == [{"word": "hay!"}]
    assert "What to add." in reference.step_page("shout")
    assert "Shout" in reference.flow_schema()["$defs"]
    plugin("shout", SHOUT % (True, "?"))
    assert flows.rows(STEPS) == [{"word": "hay?"}]


def test_nothing_runs_before_the_folder_is_allowed(flows, plugin):
    plugin("shout", f"open({str(flows.folder / 'ran')!r}, 'w').close()")
    windrow.plugins(allow=False, workspace=flows.folder)
    assert "windrow plugins --allow" in flows.problems(STEPS)[0]
    assert "shout" not in reference.overview()
    assert not (flows.folder / "ran").exists()


def test_broken_plugins_are_reported_and_break_nothing_else(flows, plugin):
    plugin("shout", SHOUT % (False, "!"))
    plugin("typo", "\n\ndef (")
    plugin("quitter", "raise SystemExit(1)")
    plugin("trim", SHOUT % (False, "!"))
    found = {each.name: each.problem for each in windrow.plugins(workspace=flows.folder)}
    assert found["shout"] is None
    assert 'typo.py:3: The plugin "typo" failed: SyntaxError' in found["typo"]
    assert "SystemExit" in found["quitter"]
    assert "built-in" in found["trim"]
    assert flows.rows(STEPS + "\n- trim: word") == [{"word": "hay!"}]
    assert "shout" in reference.overview()
    assert "typo.py:3" in flows.problems("- rows: [{a: 1}]\n- typo")[0]


def test_an_installed_plugin_is_found_by_its_entry_point(flows, monkeypatch, tmp_path_factory):
    site = tmp_path_factory.mktemp("site")
    (site / "loud_steps.py").write_text(SHOUT % (False, "!"), encoding="utf-8")
    (info := site / "loud-1.2.dist-info").mkdir()
    (info / "METADATA").write_text("Name: loud\nVersion: 1.2\n", encoding="utf-8")
    (info / "entry_points.txt").write_text("[windrow.plugins]\nshout = loud_steps\n", encoding="utf-8")
    monkeypatch.syspath_prepend(site)
    assert flows.rows(STEPS) == [{"word": "hay!"}]
    assert plugins.versions() == {"shout": "1.2"}


def test_hooks_change_requests_and_responses_and_a_fault_fails_one_row(flows, plugin, serve):
    site = serve({"*": lambda request: f">1h/<{request.headers['x-sign'][::-1]}>1h<"})
    plugin(
        "sign",
        """
def on_request(request, key):
    request.headers["X-Sign"] = f"{key}-{6 // int(request.url[-1])}"

async def on_response(page, key):
    page.body = page.text[::-1]
""",
    )
    steps = (
        f'- urls: ["{site.url}/0", "{site.url}/2"]\n- fetch\n- extract: {{fields: {{sign: h1}}, keep: []}}'
    )
    result = flows.run(steps, "http: {hooks: {sign: {key: k}}}")
    assert result.dicts() == [{"sign": "k-3"}]
    assert "sign.py:3" in result.failures()[0].cause
    assert 'Did you mean "sign"' in flows.problems(steps, "http: {hooks: sing}")[0]
