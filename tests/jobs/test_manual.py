from support.jobs import stored
from support.manual import blocks

import windrow
from windrow.flow import plugins
from windrow.flow.workspace import Workspace


def test_the_report_follows_only_a_good_crawl(flows):
    job = flows.folder / "daily.yaml"
    job.write_text(blocks("docs/jobs.md", "yaml")[0], encoding="utf-8")
    flows.write("- rows: [a]\n- write_file: report.csv", "report.yaml")
    for value, status in (("many", "incomplete"), ("2", "complete")):
        flows.write(f"- rows: ['1', '{value}']\n- convert: {{column: value, to: integer}}", "crawl.yaml")
        assert windrow.run(job).status == status
        assert (flows.folder / "report.csv").exists() == (status == "complete")


def test_the_job_example(flows, serve):
    bot = serve({"*": '{"errcode": 0}'})
    for name in ("DINGTALK", "DINGTALK_SIGN"):
        Workspace(flows.folder).write("secrets", name, "abc123")
    steps = "- rows: [{city: '${city}', phone: }, {city: '${city}', phone: '1'}]\n- write_table: companies"
    flows.write(steps, "crawl.yaml", "params: {city: }")
    job = flows.folder / "nightly.yaml"
    job.write_text(
        blocks("docs/jobs.md", "yaml")[1].replace("https://oapi.dingtalk.com", bot.url), encoding="utf-8"
    )
    assert windrow.run(job).status == "complete"
    assert stored(flows.folder, "select city, phone from companies") == [("Liaocheng", "1")]


def test_the_plugin_examples(flows, serve):
    site = serve({"*": lambda request: f'while(1);{{"sign": "{request.headers["x-signature"]}"}}'})
    (flows.folder / "plugins").mkdir()
    for name, source in zip(("blur", "own_format", "sign"), blocks("docs/plugins.md", "python"), strict=True):
        (flows.folder / "plugins" / f"{name}.py").write_text(source, encoding="utf-8")
    windrow.plugins(allow=True, workspace=flows.folder)
    Workspace(flows.folder).write("secrets", "API_KEY", "abc123")
    steps = f"- urls: {site.url}/\n- fetch\n- extract: {{fields: {{sign: $.sign}}, keep: []}}\n- blur: sign"
    rows = flows.rows(steps, blocks("docs/plugins.md", "yaml")[0])
    plugins.use(Workspace(flows.folder / "nowhere"))
    assert rows == [{"sign": site.requests[-1].headers["x-signature"][:3] + "****"}]
