import pytest
from support.jobs import stored, write_job

import windrow
from windrow.flow.workspace import Workspace


def run(folder, entries, top="", **options):
    try:
        return windrow.run(write_job(folder, entries, top), **options)
    except windrow.RunError as error:
        return error.result


def path_of(result):
    return [(each.id, each.status) for each in result.entries]


def test_flows_and_sql_are_chained_with_variables(flows):
    flows.write(
        '- rows: [{city: "${city}", day: "${day}"}]\n- write_table: visits', top="params: {city: x, day: x}"
    )
    result = run(
        flows.folder,
        """
        - flow: {file: flow.yaml, params: {day: monday}}
          id: load
        - sql: "create table notes as select ${city} as city, ${load.rows} as loaded"
        - query: {query: select count(*) as total from visits, sets: total}
        - test: ${total} = 1
        - log: "${city}: ${total}"
        """,
        "params: {city: 北京}",
        params={"city": "O'Hare"},
    )
    assert result.status == "complete", result.problems
    assert stored(flows.folder, "select * from visits") == [("O'Hare", "monday")]
    assert stored(flows.folder, "select * from notes") == [("O'Hare", "1")]
    assert result.entries[-1].message == "O'Hare: 1"


def test_a_failure_takes_its_path_and_still_fails_the_job(tmp_path):
    entries = """
        - {sql: delete from nowhere, on_failure: tell}
        - {log: skipped, on_success: end}
        - {log: "${sql.error}", id: tell}
        """
    result = run(tmp_path, entries)
    assert (result.status, path_of(result)) == ("failed", [("sql", "failed"), ("tell", "complete")])
    assert "nowhere" in result.entries[1].message
    assert stored(tmp_path, "select name from sqlite_master") == []
    assert run(tmp_path, entries + "- succeed").status == "complete"


def test_a_condition_only_chooses_a_path_but_a_broken_one_is_a_fault(tmp_path):
    entries = (
        "- {test: '%s', on_failure: [a, b]}\n- fail\n- {log: a, id: a, on_success: end}\n- {log: b, id: b}"
    )
    result = run(tmp_path, entries % "1 > 2")
    assert (result.status, [id for id, _ in path_of(result)]) == ("complete", ["test", "a", "b"])
    assert run(tmp_path, entries % "1 >").status == "failed"


def test_a_loop_and_for_each(flows):
    (flows.folder / "codes.db").touch()
    flows.write('- rows: [{n: "${n}"}]\n- derive: {n: n + 1}', "next.yaml", "params: {n: 0}")
    flows.write('- rows: [{seen: "${code}-${n}"}]\n- write_table: seen', top="params: {code: , n: }")
    result = run(
        flows.folder,
        """
        - flow: {file: next.yaml, sets: n}
        - {test: "${n} >= 3", on_failure: flow}
        - query: {db: 'sqlite:///codes.db', query: select '001' as code union all select '002'}
        - {flow: flow.yaml, for_each: query}
        """,
    )
    assert result.status == "complete", result.problems
    assert stored(flows.folder, "select seen from seen") == [("001-3",), ("002-3",)]


def test_a_loop_gives_the_rows_of_all_its_rounds_once_also_when_resumed(flows):
    flows.write('- read_file: "${city}.csv"\n- convert: {column: shop, to: integer}', top="params: {city: }")
    flows.write("- rows: [{city: a, token: hunter2}, {city: b}, {city: c}]", "cities.yaml")
    for city, shops in {"a": "1\n2", "b": "3\nfour", "c": "5"}.items():
        (flows.folder / f"{city}.csv").write_text(f"shop\n{shops}\n")
    entries = """
        - {flow: cities.yaml, id: cities}
        - {flow: flow.yaml, id: shops, for_each: cities}
        - {log: "${shop} of ${shops.rows}", for_each: shops}
        """
    first = run(flows.folder, entries)
    assert (first.status, first.variables["shops.rows"]) == ("incomplete", "3")
    assert first.entries[1].round.cells == {"city": "a", "token": "***"}
    (flows.folder / "b.csv").write_text("shop\n3\n4\n")
    windrow.retry(flows.folder / "flow.yaml")
    result = run(flows.folder, entries, resume=True)
    assert result.status == "complete", result.problems
    assert [each.message for each in result.entries if each.id == "log"] == [f"{n} of 5" for n in range(1, 6)]


def test_a_job_that_took_its_failure_path_to_the_end_is_not_queued_to_do_nothing(tmp_path):
    run(tmp_path, "- {sql: delete from nowhere, on_failure: log}\n- log: told")
    with pytest.raises(windrow.WindrowError, match="nothing to resume. Run it again"):
        windrow.resume(tmp_path / "job.yaml")


def test_a_missing_file_is_its_entrys_fault_and_only_a_like_name_is_proposed(flows):
    flows.write("- rows: [a]", "销售.yaml")
    unlike, like = windrow.check(write_job(flows.folder, "- flow: 库存.yaml\n- flow: 销受.yaml"))
    assert (unlike.step, like.step) == ("flow", "flow_2")
    assert unlike.message.startswith("库存.yaml: The flow cannot be read: there is no such file. Available")
    assert like.message.endswith('Did you mean "销售.yaml"?')


def test_failed_rows_are_a_failure_unless_allowed(flows):
    flows.write("- rows: [{n: x}, {n: '1'}]\n- convert: {column: n, to: integer}")
    result = run(flows.folder, "- flow: flow.yaml\n- log: on")
    assert (result.exit_code, result.failed, len(result.entries)) == (3, 1, 1)
    assert run(flows.folder, "- flow: {file: flow.yaml, allow_incomplete: true}\n- log: on").exit_code == 0


def test_resume_goes_on_from_the_entry_that_failed(flows):
    flows.write("- rows: [{a: 1}]\n- write_table: once")
    write_job(flows.folder, "- flow: flow.yaml\n- sql: insert into later values (1)", name="inner.yaml")
    assert run(flows.folder, "- job: inner.yaml").status == "failed"
    stored(flows.folder, "create table later (n)")
    for _ in range(2):
        result = run(flows.folder, "- job: inner.yaml", resume=True)
        assert (result.status, result.rows) == ("complete", 1)
    assert stored(flows.folder, "select count(*) from once union all select count(*) from later") == [
        (1,),
        (1,),
    ]


def test_a_secret_stays_one_when_it_is_passed_on(flows):
    Workspace(flows.folder).write("secrets", "KEY", "hunter2-hunter2")
    flows.write('- rows: [{n: "${word}"}]\n- convert: {column: n, to: integer}', top="params: {word: }")
    result = run(flows.folder, '- set: {word: "${secret.KEY}"}\n- log: ${word}\n- flow: flow.yaml')
    texts = [
        path.read_text("utf-8") for name in ("log.txt", "summary.json") for path in flows.folder.rglob(name)
    ]
    assert len(texts) == 4
    assert "hunter2" not in str(
        [result.to_json(), texts, windrow.last_run(flows.folder / "flow.yaml").failures()]
    )


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        ("- flw: a.yaml", 'Did you mean "flow"'),
        ("- {log: a, on_failure: tel}\n- {log: b, id: tell}", 'Did you mean "tell"'),
        ("- log: a\n- flow: absent.yaml", "cannot be read"),
        ("- job: job.yaml", "cannot run itself"),
        ("- wait: soon", "no length of time"),
        ("- sql: {sql: 'select ${x}', bd: main}", 'no option "bd"'),
        ("- 7\n- [a]", "no kind of entry"),
        ("- [a]", "An entry is written"),
    ],
)
def test_a_bad_job_is_refused_before_it_starts(tmp_path, entries, message):
    path = write_job(tmp_path, entries)
    assert message in str(windrow.check(path)[0])
    with pytest.raises(windrow.FlowError):
        windrow.run(path)
    assert not (tmp_path / ".windrow").exists()


def test_the_command_shows_each_entry(flows):
    write_job(flows.folder, "- log: hello\n- fail: no luck")
    done = flows.cli("run", "job.yaml")
    assert done.returncode == 1
    assert "hello" in done.stdout
    assert "fail: no luck" in done.stderr
