from support import kettle
from support.jobs import write_job

from windrow.flow.yaml_tree import read_tree


def pending(document):
    return [(power["kind"], power["text"]) for power in document["unapproved"]]


def test_a_flow_from_elsewhere_does_nothing_until_it_is_approved(studio, serve):
    site = serve({"*": "<p>x</p>"})
    script = "open('ran.txt', 'w').close()"
    flow = studio.write(f"""  - urls: {site.url}/a
  - fetch: {{headers: {{x: "${{env.PATH}}"}}}}
  - python: {{script: "{script}", into: done}}
  - write_table: {{db: "mysql://me:pass@db.example/shop", table: t}}
  - write_file: out.csv
""")
    document = studio.call("GET", "/flow", flow=flow)
    assert pending(document) == [
        ("secret", "env.PATH"),
        ("host", site.url),
        ("host", "{url}"),
        ("script", script),
        ("database", "mysql://me:***@db.example/shop"),
        ("database", "t"),
        ("path", "out.csv"),
    ]
    studio.edit(flow, {"op": "update", "at": 0, "values": {"note": "editing approves nothing"}})
    copy = studio.call("POST", "/flow/copy", {"title": "nor does copying"}, flow=flow)["path"]
    for name in (flow, copy):
        for path in ("/api/preview", "/api/history"):
            assert studio.post(path, json={"flow": name}).status_code == 403
    assert not site.requests
    assert not (studio.folder / "ran.txt").exists()

    version = studio.call("GET", "/flow", flow=flow)["version"]
    studio.call("POST", "/flow/approval", {"version": version, "powers": document["unapproved"]}, flow=flow)
    assert studio.rows(flow)[0]["url"] == f"{site.url}/a"
    assert (studio.folder / "ran.txt").exists()


def test_only_what_is_new_from_outside_is_asked_about(studio):
    inner = studio.write("  - python: '1'\n")
    flow = studio.flow(f"  - rows: [a]\n  - call: {inner}\n")
    typed = studio.edit(
        flow, {"op": "insert", "at": 2, "steps": [{"name": "python", "options": {"script": "2"}}]}
    )
    assert pending(typed) == []
    (studio.folder / inner).write_text("windrow: 1\nsteps:\n  - python: '3'\n", encoding="utf-8")
    assert pending(studio.call("GET", "/flow", flow=flow)) == [("script", "3")]


def test_neither_undoing_nor_mending_approves_what_others_wrote(studio):
    flow = studio.write("  - rows: [a]\n  - python: '6'\n")
    text = studio.call("GET", "/flow", flow=flow)["text"]
    assert pending(studio.edit(flow, {"op": "remove", "steps": [1]})) == []
    assert pending(studio.edit(flow, {"op": "replace", "text": text})) == [("script", "6")]
    broken = studio.write("  - rows: [a\n  - python: '6'\n")
    assert pending(studio.edit(broken, {"op": "replace", "text": text})) == [("script", "6")]


def test_kettle_files_are_looked_into_however_deep_they_are_called(studio):
    here = "${Internal.Entry.Current.Directory}"

    def write_inner(script):
        code = kettle.step(
            "ScriptValueMod", jsScripts__jsScript={"jsScript_type": 0, "jsScript_script": script}
        )
        kettle.transformation(studio.folder / "inner.ktr", kettle.grid("a", "x"), code)

    def scripts():
        return [text for kind, text in pending(studio.call("GET", "/flow", flow=flow)) if kind == "script"]

    write_inner("var first = 1;")
    kettle.job(studio.folder / "middle.kjb", kettle.step("TRANS", filename=f"{here}/inner.ktr"))
    (studio.folder / "outer.yaml").write_text(
        "windrow: 1\nparams: {name: middle}\nentries:\n  - job: ${name}.kjb\n", encoding="utf-8"
    )
    flow = studio.write("  - rows: [a]\n  - run_flow: outer.yaml\n")
    assert any("var first = 1;" in text for text in scripts())
    studio.approve(flow)
    write_inner("var second = 2;")
    assert ["var second = 2;" in text for text in scripts()] == [True]


def test_a_file_that_the_rows_name_is_asked_about(studio):
    flow = studio.write("  - rows: [{a: x}]\n  - run_flow: '{a}.ktr'\n")
    assert ("unseen", "{a}.ktr") in pending(studio.call("GET", "/flow", flow=flow))


def test_no_part_of_a_script_is_hidden_as_a_password(studio):
    script = "'a://b:'+str(print(1))+'@'"
    flow = studio.write(f'  - rows: [a]\n  - python: "{script}"\n')
    assert pending(studio.call("GET", "/flow", flow=flow)) == [("script", script)]


def test_a_parameter_cannot_hide_a_change(studio):
    flow = studio.flow("  - read_file: ${file}\nparams: {file: a.csv}\n")
    path = studio.folder / flow
    path.write_text(path.read_text("utf-8").replace("a.csv", "b.csv"), encoding="utf-8")
    assert pending(studio.call("GET", "/flow", flow=flow)) == [("path", "b.csv")]


def test_pasted_steps_are_trusted_only_if_they_were_copied_here(studio):
    source, flow = studio.flow("  - python: '4'\n"), studio.flow("  - rows: [a]\n")
    copied = studio.call("GET", "/flow/steps", flow=source, index=0)
    assert pending(studio.edit(flow, {"op": "paste", "at": 1, "text": copied})) == []
    assert pending(studio.edit(flow, {"op": "paste", "at": 1, "text": "- python: '5'"})) == [("script", "5")]


def test_a_job_lists_what_its_entries_would_do(studio):
    inner = studio.write("  - read_file: ${folder}/a.csv\nparams: {folder: in}\n")
    entries = f"""
        - log: begun
        - command: {{program: tidy.sh, arguments: ["${{secret.KEY}}"]}}
        - sql: {{sql: delete from t, db: shop.db}}
        - copy: {{path: "${{old}}", to: done, move: true}}
        - flow: {{file: {inner}, params: {{folder: ""}}}}
        - create: {{path: tidy.sh, text: echo}}
        - set: {{old: elsewhere}}
    """
    top = "params: {old: inbox}\nalerts: http://127.0.0.1:9/hook"
    job = write_job(studio.folder, entries, top, f"job-{inner}")
    found = pending(studio.call("GET", "/flow", flow=job.name))
    created, changed = (read_tree(found.pop(8)[1], "") for _ in range(2))
    assert created == {"create": {"path": "tidy.sh", "text": "echo"}}
    assert changed == {"set": {"variables": {"old": "elsewhere"}}}
    assert found == [
        ("host", "http://127.0.0.1:9"),
        ("script", "tidy.sh\narguments: ['${secret.KEY}']"),
        ("script", "delete from t"),
        ("database", "shop.db"),
        ("path", "${old}\n${old} = inbox"),
        ("path", "done"),
        ("removal", "${old}\n${old} = inbox"),
        ("path", inner),
        ("secret", "secret.KEY"),
        ("path", "${folder}/a.csv"),
    ]
    studio.approve(job.name)
    write_job(studio.folder, entries.replace("begun", "started"), top, job.name)
    assert pending(studio.call("GET", "/flow", flow=job.name)) == []
    write_job(studio.folder, entries.replace("elsewhere", "home"), top, job.name)
    assert ["home" in text for _, text in pending(studio.call("GET", "/flow", flow=job.name))] == [True]


def test_a_job_that_was_approved_as_a_whole_text_stays_approved_until_it_changes(studio):
    job = write_job(studio.folder, "- delete: old.csv", name="approved-whole.yaml")
    document = studio.call("GET", "/flow", flow=job.name)
    earlier = {"version": document["version"], "powers": [{"kind": "script", "text": document["text"]}]}
    assert pending(studio.call("POST", "/flow/approval", earlier, flow=job.name)) == []
    write_job(studio.folder, "- delete: new.csv", name=job.name)
    assert pending(studio.call("GET", "/flow", flow=job.name)) == [("removal", "new.csv")]
