"""`check` on a folder that has only what is kept in git, and on a job's variables."""

from textwrap import dedent, indent

import pytest

import windrow

NEEDY = """
- urls: ${secret.START}
- fetch: {cookies: "${secret.COOKIES}", proxy: "${env.NO_SUCH_PROXY}", timeout: "${seconds}"}
- extract: {name: h1}
- read_file: {path: data/cities.csv, id: cities}
- join: {on: name, from: [extract, cities]}
- write_table: {db: warehouse, table: "${table}"}
- write_table: {db: "mysql://me:${secret.PASSWORD}@db.example.com/shop", table: copy}
- write_table: {db: "${secret.DATABASE}", table: copy}
- write_file: ${output}
"""
PARAMS = "params: {seconds: , table: , output: }"


def test_a_folder_passes_without_what_only_the_server_has(flows):
    (flows.folder / "a/b/c/d").mkdir(parents=True)
    flow = flows.write(NEEDY, "a/b/c/d/needy.yaml", PARAMS)
    flows.write("- read_table: {db: documents, table: firms, match: {city: 杭州}}")
    (flows.folder / "compose.yaml").write_text("services: {}\n", "utf-8")
    assert windrow.check(flows.folder) == []
    assert windrow.check(flow) != []
    done = flows.cli("check")
    assert (done.returncode, done.stdout.count("no problems found")) == (0, 2)
    assert "the secret START" in done.stdout and "the input data/cities.csv" in done.stdout
    assert not (flows.folder / ".windrow").exists()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("timeout:", "timeuot:", 'no option "timeuot"'),
        ("on: name", "on: title", '"title"'),
        ("${table}", "${tabel}", 'The parameter "tabel" has no value'),
        ("db: warehouse", "db: shop.db", "write sqlite:///shop.db"),
    ],
)
def test_a_mistake_is_found_all_the_same(flows, old, new, message):
    flows.write(NEEDY.replace(old, new), top=PARAMS)
    assert [message in each.message for each in windrow.check(flows.folder)] == [True]


def test_a_sub_flow_is_checked_as_its_caller_uses_it(flows):
    flows.write("- rows: [a]\n- call: tidy.yaml")
    flows.write("- trim: value", "tidy.yaml")
    assert windrow.check(flows.folder) == []
    flows.write("- trim: valeu", "tidy.yaml")
    assert 'Did you mean "value"' in windrow.check(flows.folder)[0].message


def test_the_command_reports_every_file_and_takes_parameters(flows):
    assert "holds no flow" in flows.cli("check").stderr
    flows.write("- range: ${n}", "a.yaml", "params: {n: }")
    flows.write("- rnage: 1", "b.yaml")
    done = flows.cli("check", ".", "-p", "n=x", "-p", "m=1")
    assert done.returncode == 2
    assert all(text in done.stderr for text in ("a.yaml:4", "b.yaml:3", 'has the parameter "m"'))


def test_one_file_may_lack_its_secrets_but_not_its_input(flows):
    flows.write("- rows: ['${secret.KEY}']", "a.yaml")
    flows.write("- read_file: typo.csv", "b.yaml")
    assert [flows.cli("check", name).returncode for name in ("a.yaml", "b.yaml")] == [0, 2]


def undefined(flows, entries):
    flows.write("- rows: [{city: Jinan}]", "cities.yaml")
    flows.write("- rows: [{n: 1}]\n- set_variables: {variables: {any: '{n}'}}", "setter.yaml")
    job = flows.folder / "job.yaml"
    job.write_text(f"windrow: 1\nparams: {{day: x}}\nentries:\n{indent(dedent(entries), '  ')}\n", "utf-8")
    return [each.message.split('"')[1] for each in windrow.check(job)]


@pytest.mark.parametrize(
    ("entries", "names"),
    [
        ("- log: ${dya} ${day} $${kept} ${date.today} ${env.X}", ["dya"]),
        ("- log: ${a}\n- set: {a: 1}\n- log: ${a}", ["a"]),
        (
            "- flow: {file: cities.yaml, sets: city}\n- log: ${city} ${flow.rows} ${flow.row} ${town}",
            ["flow.row", "town"],
        ),
        ("- flow: cities.yaml\n- log: {text: '${city} ${ctiy}', for_each: flow}", ["ctiy"]),
        (
            "- query: select a, b as c from t where d = ${day}\n- log: {text: '${a} ${b} ${c}', for_each: query}",
            ["b"],
        ),
        ("- query: select * from t\n- log: {text: '${any} ${query.rwos}', for_each: query}", ["query.rwos"]),
        ("- flow: setter.yaml\n- log: ${any}", []),
        ("- set: {a: 1}\n  enabled: false\n- log: ${a}", ["a"]),
        (
            "- log: {text: go, on_success: [set, last]}\n- set: {a: 1}\n  on_success: end\n- log: {text: '${a}', id: last}",
            [],
        ),
        (
            "- log: {text: go, on_failure: last}\n- set: {a: 1}\n  on_success: end\n- log: {text: '${a} ${log.error}', id: last}",
            ["a"],
        ),
    ],
)
def test_a_jobs_undefined_variables(flows, entries, names):
    assert undefined(flows, entries) == names
