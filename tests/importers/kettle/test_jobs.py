import re
import zipfile

import pytest
from support.kettle import connection, grid, job, names, step, transformation
from support.servers import query

import windrow

HERE = "${Internal.Entry.Current.Directory}"


@pytest.fixture(params=["as it is", "imported"])
def run(request, tmp_path):
    def run(path):
        return windrow.run(
            path if request.param == "as it is" else windrow.import_file(path, tmp_path / "flows").flows[0]
        )

    return run


def call(name, **options):
    return step("TRANS", name, filename=f"{HERE}/{name}.ktr", **options)


def test_rows_and_variables_pass_between_entries(tmp_path, run):
    setting = step(
        "SetVariable", use_formatting=True, fields__field={"field_name": "n", "variable_name": "STEM"}
    )
    transformation(tmp_path / "set.ktr", grid("n:Integer", [7]), setting)
    transformation(tmp_path / "list.ktr", grid("city", ["a"], ["b"]), step("RowsToResult"))
    transformation(
        tmp_path / "write.ktr",
        step("RowsFromResult", fields__field=names("city")),
        step("TextFileOutput", separator=",", file__name=HERE + "/${STEM}${CITY}-${Internal.Job.Name}"),
        params={"CITY": ""},
    )
    each = call("write", exec_per_row=True, parameters__parameter={"name": "CITY", "stream_name": "CITY"})
    job(tmp_path / "inner.kjb", call("list"), each)
    result = run(job(tmp_path / "main.kjb", call("set"), step("JOB", filename=f"{HERE}/inner.kjb")))
    assert result.status == "complete"
    assert [(tmp_path / f"7{city}-inner").read_text(encoding="utf-8") for city in "ab"] == ["a\n", "b\n"]


def test_a_loop_and_a_failure_path(tmp_path, run):
    count = "parent_job.setVariable('N', Number(parent_job.getVariable('N')) + 1); true"
    main = job(
        tmp_path / "main.kjb",
        step("SET_VARIABLES", "set", replacevars=True, fields__field={"variable_name": "N", "variable_value": 0}),
        step("EVAL", "count", script=count),
        step("WRITE_TO_FILE", "write", filename=f"{HERE}/log", appendFile=True, content="${N}"),
        step("SIMPLE_EVAL", "more", valuetype="variable", variablename="N", fieldtype="number", successnumbercondition="smaller", comparevalue=3),
        step("ABORT", "abort", message="at ${N}"),
        hops=["start>set>count>write>more>count", "more>!abort"],
    )  # fmt: skip
    with pytest.raises(windrow.RunError, match="at 3"):
        run(main)
    assert (tmp_path / "log").read_text(encoding="utf-8") == "123"


def test_files_and_sql(tmp_path, run):
    url = f"sqlite:///{tmp_path}/a.db"
    moving = {"source_filefolder": "in", "destination_filefolder": "done", "wildcard": r".*\.txt"}
    main = job(
        tmp_path / "main.kjb",
        step("CREATE_FOLDER", foldername="in"),
        step("CREATE_FILE", filename="in/a.txt"),
        step("MOVE_FILES", fields__field=moving),
        step("ZIP_FILE", sourcedirectory="done", zipfilename="a.zip"),
        step("DELETE_FOLDERS", fields__field=names("in done")),
        step("UNZIP", zipfilename="a.zip", targetdirectory="again"),
        step("FILE_EXISTS", filename="again/a.txt"),
        step("SHELL", insertScript=True, script="echo hello> said", work_directory=HERE),
        step("SQL", connection="db", sql="create table t (n int); insert into t values (1)"),
        step("TABLE_EXISTS", connection="db", tablename="t"),
        step(
            "EVAL_TABLE_CONTENT",
            connection="db",
            tablename="t",
            success_condition="rows_count_equal",
            limit=1,
        ),
        connection=connection(url),
    )
    assert run(main).status == "complete"
    assert zipfile.ZipFile(tmp_path / "a.zip").namelist() == ["a.txt"]
    assert [(tmp_path / name).exists() for name in ("done", "said")] == [False, True]
    assert query(url, "select * from t") == [(1,)]


def test_a_job_does_not_start_if_a_called_file_cannot_run(tmp_path, run):
    transformation(tmp_path / "java.ktr", grid("n", [1]), step("UserDefinedJavaClass", "${N} rows"))
    with pytest.raises(windrow.FlowError, match="UserDefinedJavaClass"):
        run(job(tmp_path / "main.kjb", step("CREATE_FOLDER", foldername="made"), call("java")))
    assert not (tmp_path / "made").exists()


def test_the_jobs_own_folder_is_not_deleted(tmp_path):
    main = job(tmp_path / "main.kjb", step("DELETE_FOLDERS", fields__field=names(HERE + "/${EMPTY}")))
    with pytest.raises(windrow.RunError, match="holds this job"):
        windrow.run(main, {"EMPTY": ""})
    assert main.exists()


def test_an_executor_runs_a_transformation_for_each_row(tmp_path, run):
    variable = step("GetVariable", fields__field={"name": "seen", "variable": "${P}!"})
    transformation(
        tmp_path / "child.ktr", step("RowsFromResult"), variable, step("RowsToResult"), params={"P": ""}
    )
    executor = step(
        "TransExecutor", filename=f"{HERE}/child.ktr", group_size=1, result_rows_target_step="Dummy",
        parameters__variablemapping={"variable": "P", "field": "n"},
    )  # fmt: skip
    result = run(transformation(tmp_path / "main.ktr", grid("n:Integer", [1], [2]), executor, step("Dummy")))
    assert result.dicts() == [{"n": 1, "seen": "1!"}, {"n": 2, "seen": "2!"}]


def test_mail(tmp_path, smtp):
    box = smtp(None)
    mail = step(
        "MAIL",
        server="127.0.0.1",
        port="${PORT}",
        destination="a@example.com b@example.com",
        replyto="etl@example.com",
        subject="完成",
        comment="正文",
    )
    windrow.run(job(tmp_path / "main.kjb", mail), {"PORT": box.place.partition(":")[2]})
    envelope, sent = box.mails[0]
    assert (envelope.rcpt_tos[0], sent["subject"]) == ("a@example.com", "完成")


def test_result_files_are_listed_and_attached(tmp_path, run, smtp):
    box = smtp(None)
    for name, adds in (("old", True), ("new", True), ("other", False)):
        output = step("TextFileOutput", separator=",", file={"name": name, "add_to_result_filenames": adds})
        transformation(tmp_path / f"{name}.ktr", grid("n", [1], [2]), output)
    listing = step("TextFileOutput", separator=",", file__name="list", fields__field=names("filename"))
    transformation(tmp_path / "list.ktr", step("FilesFromResult"), listing)
    server, port = box.place.split(":")
    mail = step(
        "MAIL", server=server, port=port, destination="a@example.com", replyto="etl@example.com",
        include_files=True, filetypes__filetype="GENERAL",
    )  # fmt: skip
    made = step("CREATE_FILE", filename="made", add_filename_result=True)
    box_entry = step("MSGBOX_INFO", bodymessage="好了")
    entries = call("old"), call("new", clear_files=True), call("other"), made, call("list"), box_entry, mail
    assert run(job(tmp_path / "main.kjb", *entries)).status == "complete"
    assert (tmp_path / "list").read_text(encoding="utf-8").split() == ["new", "made"]
    assert [each.get_filename() for each in box.mails[0][1].iter_attachments()] == ["new", "made"]


def test_rows_as_the_arguments_of_file_entries(tmp_path, run):
    (tmp_path / "in").mkdir()
    for name in ("a.txt", "b.txt", "c.csv"):
        (tmp_path / "in" / name).touch()
    folder, done, packed = (str(tmp_path / name) for name in ("in", "done", "a.zip"))
    for name, row in {
        "pack": [folder, ".*txt", "b.*", packed],
        "move": [folder, done, "a.*"],
        "rest": [folder, ".*"],
    }.items():
        transformation(
            tmp_path / f"{name}.ktr", grid(" ".join("abcd"[: len(row)]), row), step("RowsToResult")
        )
    main = job(
        tmp_path / "main.kjb",
        call("pack"), step("ZIP_FILE", isfromprevious=True),
        call("move"), step("MOVE_FILES", arg_from_previous=True, add_date=True, add_time=True, AddDateBeforeExtension=True),
        step("FOLDER_IS_EMPTY", "too early", foldername="in"),
        call("rest"), step("DELETE_FILES", arg_from_previous=True),
        step("FOLDER_IS_EMPTY", foldername="in"), step("SUCCESS"),
        hops=["start>pack>ZIP_FILE>move>MOVE_FILES>too early>!rest>DELETE_FILES>FOLDER_IS_EMPTY>SUCCESS"],
    )  # fmt: skip
    assert run(main).status == "complete"
    assert zipfile.ZipFile(packed).namelist() == ["a.txt"]
    assert [re.sub(r"\d", "0", each.name) for each in (tmp_path / "done").iterdir()] == [
        "a_00000000_000000000.txt"
    ]
    assert not list((tmp_path / "in").iterdir())


def test_files_go_only_once_they_are_packed(tmp_path):
    (tmp_path / "in").mkdir()
    main = job(
        tmp_path / "main.kjb", step("ZIP_FILE", sourcedirectory="in", zipfilename="in/a.zip", afterzip=1)
    )
    for name in ("first", "second"):
        (tmp_path / "in" / name).touch()
        assert windrow.run(main).status == "complete"
    assert zipfile.ZipFile(tmp_path / "in" / "a.zip").namelist() == ["first"]
    assert sorted(each.name for each in (tmp_path / "in").iterdir()) == ["a.zip", "second"]


def test_a_querys_rows_go_to_the_next_entry(tmp_path):
    (tmp_path / "a.db").touch()
    output = step("TextFileOutput", separator=",", file__name="out")
    transformation(tmp_path / "write.ktr", step("RecordsFromStream", fields__field=names("n")), output)
    asking = step(
        "EVAL_TABLE_CONTENT",
        connection="db",
        is_custom_sql=True,
        custom_sql="select 7 as n",
        add_rows_result=True,
    )
    windrow.run(
        job(tmp_path / "main.kjb", asking, call("write"), connection=connection(f"sqlite:///{tmp_path}/a.db"))
    )
    assert (tmp_path / "out").read_text(encoding="utf-8") == "7\n"


def test_a_called_file_is_found_from_the_projects_root(tmp_path):
    for name in ("jobs", "common"):
        (tmp_path / name).mkdir()
    transformation(tmp_path / "common" / "a.ktr", grid("n", [1]), step("Dummy"))
    main = job(tmp_path / "jobs" / "main.kjb", step("TRANS", filename="${ROOT}/common/a.ktr"))
    assert [each.name for each in windrow.import_file(main, tmp_path / "out").flows] == [
        "main.yaml",
        "a.yaml",
    ]


def test_xslt_and_forgetting_some_result_files(tmp_path):
    (tmp_path / "a.xml").write_text("<a>好</a>", encoding="utf-8")
    (tmp_path / "a.xsl").write_text(
        '<stylesheet version="1.0" xmlns="http://www.w3.org/1999/XSL/Transform"><output method="text"/>'
        """<param name="p"/><template match="/"><value-of select="concat(a, $p)"/></template></stylesheet>""",
        encoding="utf-8",
    )
    common = {"xmlfilename": "a.xml", "xslfilename": "a.xsl", "addfiletoresult": True}
    common["parameters__parameter"] = {"name": "p", "field": "'!"}
    made = [step("XSLT", name, outputfilename=name, **common) for name in ("one", "two")]
    forget = step("DELETE_RESULT_FILENAMES", specify_wildcard=True, wildcard=".*o.*", wildcardexclude="t.*")
    write = step("TextFileOutput", file__name="list", separator=",", fields__field=names("filename"))
    transformation(tmp_path / "list.ktr", step("FilesFromResult"), write)
    assert windrow.run(job(tmp_path / "j.kjb", *made, forget, call("list"))).status == "complete"
    assert (tmp_path / "one").read_text(encoding="utf-8") == "好'!"
    assert (tmp_path / "list").read_text(encoding="utf-8").split() == ["two"]
