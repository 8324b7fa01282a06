"""The translator of each type of job entry."""

import re
from collections.abc import Callable
from typing import Any

from windrow.flow.escaping import literal
from windrow.importers.kettle import file_entries as files
from windrow.importers.kettle.action import Action
from windrow.importers.kettle.fields import text_sql
from windrow.importers.kettle.other_files import called_flow, included_text, inherited_refusal
from windrow.importers.kettle.project import read_properties
from windrow.importers.kettle.settings import refuse, refuse_option
from windrow.importers.kettle.steps.database_reads import column_test, table_test
from windrow.importers.kettle.steps.mail import letter
from windrow.importers.kettle.steps.scripts import checked_script
from windrow.importers.kettle.variables import template, url_part
from windrow.language import tr
from windrow.tables.values.java_masks import DateMask

_SIGNS = {
    "equal": "=",
    "different": "<>",
    "smaller": "<",
    "smallequal": "<=",
    "greater": ">",
    "greaterequal": ">=",
}
_SIGNS |= {"smaller_equal": "<=", "greater_equal": ">=", "smallerequal": "<="}
_TEXT_TESTS = {
    "equal": "binary {0} = {1}",
    "different": "binary {0} <> {1}",
    "contains": "instr(binary {0}, {1}) > 0",
    "notcontains": "instr(binary {0}, {1}) = 0",
    "startswith": "binary left({0}, char_length({1})) = {1}",
    "notstatwith": "binary left({0}, char_length({1})) <> {1}",
    "endswith": "binary right({0}, char_length({1})) = {1}",
    "notendwith": "binary right({0}, char_length({1})) <> {1}",
    "regexp": "binary {0} regexp concat('^(?:', {1}, ')$')",
    "inlist": "find_in_set(binary {0}, {1}) > 0",
    "notinlist": "find_in_set(binary {0}, {1}) = 0",
}


def start(action: Action) -> None:
    if action.xml.flag("repeat") or action.xml.number("schedulerType"):
        action.variables.project.warn(
            tr(
                f"{action.variables.name} has a timer. Here it runs once; see: windrow schedule",
                f"{action.variables.name} 在 Kettle 中定时重复。这里只运行一次，定时请用：windrow schedule",
            )
        )


def call(action: Action) -> None:
    xml, variables = action.xml, action.variables
    xml.forbid("slave_server_name", "cluster")
    is_job = xml.text("type") in ("JOB", "WORKFLOW")
    file, flow = called_flow(xml, variables, ".kjb" if is_job else ".ktr")
    declared = flow.get("params", {}) if flow else None
    params, columns = {}, []
    for each in xml.each("parameters/parameter"):
        columns += [column] if (column := each.text("stream_name")) else []
        if column or each.text("value"):
            params[each.text("name")] = (
                f"${{row.{column}}}" if column else variables.expand(each.text("value"))
            )
    for number in range(1, 11):
        if xml.flag("arg_from_previous"):
            params[f"argument{number}"] = f"${{row.{number}}}"
            columns.append(str(number))
        elif text := action.text(f"argument{number - 1}"):
            params[f"argument{number}"] = text
    for name in (name for name in declared or () if re.match(r"Internal\.(Job|Workflow)\.", name)):
        params[name] = variables.expand(f"${{{name}}}")
    if not xml.flag("parameters/pass_all_parameters", default=True):
        params = {
            name: declared[name] for name in variables.declared if declared and declared.get(name)
        } | params
    params = {name: text for name, text in params.items() if declared is None or name in declared}
    options: dict[str, Any] = {"file": file} | ({"params": params} if params else {})
    paths = {}
    if xml.flag("clear_files"):
        files.forget(action)
    if xml.flag("exec_per_row") or columns:
        taken = action.add("handed_rows", {"columns": columns} if columns else {})
        paths = {"for_each": taken} if xml.flag("exec_per_row") else {}
    if paths or xml.flag("clear_rows"):
        options["rows"] = "each" if paths else "none"
    if flow and (blocking := inherited_refusal(flow, variables)):
        action.add("unsupported", blocking)
    action.add("job" if is_job else "flow", options if len(options) > 1 else file, **paths)


def sql(action: Action) -> None:
    xml, text = action.xml, action.xml.text("sql")
    if xml.flag("sqlfromfile"):
        text = included_text(action.variables, xml.text("sqlfilename"))
    text = text.replace("\r\n", "\n").strip()
    if text:
        text = action.variables.expand(text) if xml.flag("useVariableSubstitution") else literal(text)
        action.add("sql", action.database().options("sql", template(text)))


def _count_test(action: Action, options: dict[str, Any], test: str) -> None:
    action.add("test", f"${{{action.add('query', options)}.rows}} {test}")


def table_exists(action: Action) -> None:
    db, schema = action.database(), action.text("schemaname")
    query = table_test(db, schema and text_sql(schema), text_sql(action.text("tablename")))
    _count_test(action, db.options("query", template(query)), "> 0")


def columns_exist(action: Action) -> None:
    db, schema, table = action.database(), action.text("schemaname"), text_sql(action.text("tablename"))
    for name in action.xml.texts("fields/field/name"):
        query = column_test(db, schema and text_sql(schema), table, text_sql(action.variables.expand(name)))
        _count_test(action, db.options("query", template(query)), "> 0")


def truncate(action: Action) -> None:
    db = action.database()
    verb = "delete from" if db.kind == "sqlite" else "truncate table"
    action.xml.forbid("arg_from_previous")
    for each in action.xml.each("fields/field"):
        table = db.table(*(action.variables.expand(each.text(tag)) for tag in ("schemaname", "name")))
        action.add("sql", db.options("sql", f"{verb} {table}"))


def table_content(action: Action) -> None:
    xml, db = action.xml, action.database()
    signs = {f"rows_count_{name}": sign for name, sign in _SIGNS.items()}
    test = f"{xml.choice('success_condition', signs, 'rows_count_greater')} {action.text('limit') or 0}"
    if xml.flag("is_custom_sql"):
        text = action.text("custom_sql") if xml.flag("is_usevars") else literal(xml.text("custom_sql"))
        handed = {"hand_over": True} if xml.flag("add_rows_result") else {}
        if handed and not xml.flag("clear_result_rows", default=True):
            refuse_option("clear_result_rows", "N")
        _count_test(action, db.options("query", template(text.strip().removesuffix(";"))) | handed, test)
        return
    table = db.table(action.text("schemaname"), action.text("tablename"))
    action.add(
        "query", db.options("query", f'select count(*) as "row_count" from {table}') | {"sets": "row_count"}
    )
    action.add("test", f"${{row_count}} {test}")


def connections(action: Action) -> None:
    for each in action.xml.each("connections/connection"):
        db = action.database(each.text("name"))
        action.add(
            "query", {"db": db.db, "query": "select 1" + " from dual" * db.scheme.startswith("oracle")}
        )


def simple_test(action: Action) -> None:
    xml, variables = action.xml, action.variables
    name = re.sub(r"^(\$\{|%%)|(\}|%%)$", "", xml.text("variablename").strip())
    if xml.text("valuetype") == "variable":
        value = text_sql(variables.expand(f"${{{name}}}"))
    else:
        action.add("handed_rows", {"columns": [column := variables.now(xml.text("fieldname"))]})
        value = f"'${{row.{column}}}'"
    if xml.flag("successwhenvarset") and xml.text("valuetype") == "variable":
        action.add("test", f"binary {value} <> {text_sql(literal(f'${{{name}}}'))}")
        return
    kind = xml.choice(
        "fieldtype", {"string": "text", "number": "number", "datetime": "date", "boolean": "flag"}, "string"
    )
    other, least, most = (text_sql(action.text(tag)) for tag in ("comparevalue", "minvalue", "maxvalue"))
    if kind == "text":
        test = xml.choice("successcondition", _TEXT_TESTS, "equal").format(value, other)
    elif kind == "flag":
        test = (
            f"({value} in ('Y', 'YES', 'TRUE', '1')) = {xml.text('successbooleancondition', default='false')}"
        )
    else:
        codes = kind == "date" and (
            DateMask(xml.text("mask", default="M/d/yy")).codes or refuse_option("mask", xml.text("mask"))
        )
        reader = (
            f"str_to_date({{}}, {text_sql(codes.replace('%M', '%i').replace('%3f', '%f'))})"
            if codes
            else "cast({} as double)"
        )
        number, *bounds = map(reader.format, (value, other, least, most))
        tests = {name: f"{number} {sign} {bounds[0]}" for name, sign in _SIGNS.items()}
        tests["between"] = f"{number} between {bounds[1]} and {bounds[2]}"
        tests |= {name: _TEXT_TESTS[name].format(value, other) for name in ("inlist", "notinlist")}
        test = xml.choice("successnumbercondition", tests, "equal")
    action.add("test", test)


def set_variables(action: Action) -> None:
    xml, variables = action.xml, action.variables
    listed = [
        (each.text("variable_name"), each.text("variable_value"), each.text("variable_type"))
        for each in xml.each("fields/field")
    ]
    if xml.text("filename"):
        stored = read_properties(included_text(variables, xml.text("filename")))
        listed = [(name, value, xml.text("file_variable_type")) for name, value in stored.items()] + listed
    for name, value, scope in listed:  # one by one, since a value may read the one before
        text = variables.stored(name, value) if xml.flag("replacevars") else literal(value)
        options = {"variables": {variables.now(name): text}}
        variables.project.translation.assigned.update(options["variables"])
        action.add("set", options if scope.startswith("CURRENT") else options | {"share": True})


def delay(action: Action) -> None:
    action.add(
        "wait",
        (action.text("maximumTimeout") or "0")
        + action.xml.choice("scaletime", {"0": "", "1": "m", "2": "h"}, "0"),
    )


def log(action: Action) -> None:
    action.add("log", ": ".join(filter(None, (action.text("logsubject"), action.text("logmessage")))))


def message_box(action: Action) -> None:
    """Outside Kettle's editor it shows nothing, and succeeds."""
    action.add("log", ": ".join(filter(None, (action.text("titremessage"), action.text("bodymessage")))))


def mail(action: Action) -> None:
    xml, variables = action.xml, action.variables

    def part(tag: str) -> str:
        if tag == "auth_password":
            return variables.password("mail_password", xml.text(tag))
        return url_part(action.text(tag).strip(), safe="@,")

    options = letter(xml, variables, part, lambda tag: template(action.text(tag)))
    kinds = xml.texts("filetypes/filetype") if xml.flag("include_files") else []
    if "GENERAL" in kinds:
        options["attach"] = variables.result_files()
        options |= {"zip": template(action.text("zip_name"))} if xml.flag("zip_files") else {}
    if set(kinds) - {"GENERAL"}:
        variables.project.warn(
            tr(
                f"{variables.step}: Kettle's log and error files do not exist here, so are not attached.",
                f"{variables.step}：这里没有 Kettle 的日志文件和错误文件，因此不会附上。",
            )
        )
    action.add("mail", {"letter": options})


def script(action: Action) -> None:
    text = action.xml.text("script")
    if found := re.search(
        r"\b(lines_\w+|files_retrieved|getNrLines\w+|getResultFiles\w*|_entry_|_action_)\b", text
    ):
        refuse(
            f"Its script reads {found[0]}, which is not kept.",
            f"它的脚本读取 {found[0]}，而这项信息不会保留。",
        )
    for name in re.findall(r"""getVariable\s*\(\s*["']([^"'{}]+)["']""", text):
        action.variables.declare(name)
    action.add("javascript", {"script": checked_script(text), "after": action.before})


def shell(action: Action) -> None:
    xml = action.xml
    options: dict[str, Any] = (
        {"script": action.text("script")}
        if xml.flag("insertScript")
        else {"program": action.path("filename")}
    )
    arguments = [action.text(f"argument{at}") for at in range(50) if xml.text(f"argument{at}")]
    paths = {"for_each": action.add("handed_rows", {})} if xml.flag("exec_per_row") else {}
    if xml.flag("arg_from_previous"):
        arguments, options["row_arguments"] = [], True
        if not paths:
            action.add("handed_rows", {})
    options |= ({"arguments": arguments} if arguments else {}) | (
        {"folder": action.path("work_directory")} if xml.text("work_directory") else {}
    )
    action.add("command", options, **paths)


def abort(action: Action) -> None:
    action.add("fail", action.text("message"))


def success(action: Action) -> None:
    action.add("succeed", {})


TRANSLATORS: dict[str, Callable[[Action], None]] = {
    "ABORT": abort,
    "ADD_RESULT_FILENAMES": files.note,
    "CHECK_DB_CONNECTIONS": connections,
    "COLUMNS_EXIST": columns_exist,
    "COPY_FILES": files.copy,
    "CREATE_FILE": files.create_file,
    "CREATE_FOLDER": files.create_folder,
    "DELAY": delay,
    "DELETE_FILE": files.delete_file,
    "DELETE_FILES": files.delete_files,
    "DELETE_FOLDERS": files.delete_folders,
    "DELETE_RESULT_FILENAMES": files.forget,
    "DUMMY": start,
    "EVAL": script,
    "EVAL_TABLE_CONTENT": table_content,
    "FILES_EXIST": files.exist,
    "FILE_EXISTS": files.exist,
    "FOLDER_IS_EMPTY": files.is_empty,
    "JOB": call,
    "MAIL": mail,
    "MOVE_FILES": files.copy,
    "MSGBOX_INFO": message_box,
    "PIPELINE": call,
    "SET_VARIABLES": set_variables,
    "SHELL": shell,
    "SIMPLE_EVAL": simple_test,
    "SPECIAL": start,
    "SQL": sql,
    "SUCCESS": success,
    "TABLE_EXISTS": table_exists,
    "TRANS": call,
    "TRUNCATE_TABLES": truncate,
    "UNZIP": files.unzip,
    "WAIT_FOR_FILE": files.wait_for,
    "WORKFLOW": call,
    "WRITE_TO_FILE": files.write,
    "WRITE_TO_LOG": log,
    "XSLT": files.transform_xml,
    "ZIP_FILE": files.pack,
}
