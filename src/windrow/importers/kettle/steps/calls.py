"""Sub-transformations, executors, and what a transformation hands on within a job."""

from dataclasses import replace
from typing import Any

from windrow.errors import FlowError
from windrow.flow.escaping import literal
from windrow.importers.kettle.fields import Field, name_sql, text_sql, value_sql
from windrow.importers.kettle.other_files import called_flow, inherited_refusal, locate
from windrow.importers.kettle.pipeline import Pipeline
from windrow.importers.kettle.settings import Refusal, Settings, refuse
from windrow.importers.kettle.step import Step
from windrow.importers.kettle.stream import Stream, merged
from windrow.importers.kettle.variables import Variables, template
from windrow.importers.xml_file import read_xml
from windrow.language import tr

_OUTCOME = {  # what an executor can tell of each run
    "time": ("Integer", "round(seconds * 1000)"),
    "result": ("Boolean", "status = 'complete'"),
    "errors": ("Integer", "status <> 'complete'"),
    "exit_status": ("Integer", "status <> 'complete'"),
    "log_text": ("String", "problems"),
}
_LINES = ("read", "written", "input", "output", "rejected", "updated", "deleted")
_UNCOUNTED = (*(f"lines_{kind}" for kind in _LINES), "files_retrieved", "log_channelid")


def rows_to_result(step: Step) -> None:
    step.rows.then("hand_over", {})


def rows_from_result(step: Step) -> None:
    step.rows = rows = step.script.start("handed_rows", {}).opened()
    for xml in step.each("fields/field"):
        rows.update(replace(Field.read(xml, type=""), name=rows.field(xml.text("name")).name))
    if rows.fields:
        rows.select(rows.fields)


def set_variables(step: Step) -> None:
    rows, values = step.rows, {}
    for xml in step.each("fields/field"):
        source = rows.field(xml.text("field_name"))
        text = name_sql(rows.text(source)) if step.flag("use_formatting") else source.sql
        default = step.variables.expand(xml.text("default_value"))
        values[xml.text("variable_name")] = (
            f"{{{rows.temporary('value', f'ifnull({text}, {text_sql(default)})')}}}"
        )
    defaults = {
        xml.text("variable_name"): step.variables.expand(xml.text("default_value"))
        for xml in step.each("fields/field")
    }
    step.variables.project.translation.assigned.update(values)
    rows.then(
        "set_variables",
        {"variables": values, "defaults": {key: text for key, text in defaults.items() if text}},
    )


def mapping(step: Step) -> None:
    """The sub-transformation's steps are put into this flow."""
    outer, project = step.variables, step.variables.project
    named, path = locate(step, outer, ".ktr")
    if path is None:
        refuse(f"The file {named} was not found.", f"没有找到文件 {named}。")
    caller: Step | None = step
    while caller:
        if caller.variables.file == path:
            refuse("It calls itself.", "它调用了自己。")
        caller = caller.pipeline.caller
    try:
        xml = Settings(read_xml(path))
        variables = Variables(project, path, xml)
        variables.params = outer.params
        variables.fixed = outer.fixed | {
            each.text("variable"): outer.expand(each.text("input"))
            for each in step.each("mappings/parameters/variablemapping")
        }
        inner = Pipeline(variables, xml, step.pipeline.translators, step)
        renamed = _feed(step, inner)
        inner.translate()
    except FlowError as error:
        raise Refusal(str(error)) from None
    outputs = step.each("mappings/output/mapping") or [Settings(None)]
    for definition in sorted(outputs, key=lambda each: bool(each.text("output_step", "output_transform"))):
        source, target = (
            definition.text("input_step", "input_transform"),
            definition.text("output_step", "output_transform"),
        )
        returned = inner.returned.get(source) or next(iter(inner.returned.values()), None)
        rows = returned.copy() if returned else step.script.blank(0)
        rows.rename({found.name: old for new, old in renamed.items() if (found := rows.find(new))})
        rows.rename(
            {
                rows.field(each.text("parent")).name: each.text("child")
                for each in definition.each("connector")
            }
        )
        step.rows = rows if "rows" not in vars(step) or not target else step.rows
        if target:
            step.send(target, rows.copy())
    for name in step.pipeline.followers(step.name) if step.targets else ():
        if name not in (step.targets or ()):
            step.send(name, step.rows.copy())


def _feed(step: Step, inner: Pipeline) -> dict[str, str]:
    """Give the input steps their rows. Returns the names to restore afterwards."""
    renamed: dict[str, str] = {}
    inputs = step.each("mappings/input/mapping") or [Settings(None)]
    for definition in sorted(inputs, key=lambda each: not each.text("input_step", "input_transform")):
        source = definition.text("input_step", "input_transform")
        streams = [step.incoming.pop(source)] if source in step.incoming else list(step.incoming.values())
        if streams:
            rows = inner.given[definition.text("output_step", "output_transform")] = merged(streams)
            names = {
                rows.field(each.text("parent")).name: each.text("child")
                for each in definition.each("connector")
            }
            rows.rename(names)
            renamed |= {new: old for old, new in names.items() if definition.flag("rename_on_output")}
    return renamed


def mapping_input(step: Step) -> None:
    given = step.pipeline.given.get(step.name) or step.pipeline.given.get("")
    fields = [Field.read(xml) for xml in step.each("fields/field")]
    if given is None:  # on its own, a sub-transformation has no rows
        step.rows = step.script.start(
            "rows", [dict.fromkeys(each.name for each in fields) or {"_": 1}], fields
        )
        step.rows.then("filter", "false")
        return
    step.rows = rows = given.copy()
    wanted = rows.named(each.name for each in fields)
    if step.flag("fields/select_unspecified", "select_unspecified"):
        rows.select(
            [
                *wanted,
                *sorted((each for each in rows.all_fields() if each not in wanted), key=lambda f: f.name),
            ]
        )


def mapping_output(step: Step) -> None:
    step.pipeline.returned[step.name] = step.rows


def executor(step: Step) -> None:
    step.forbid("group_time")
    rows, variables = step.rows, step.variables
    if step.flag("filenameInField"):
        sql = rows.field(step.text("filenameField")).sql
        for name in ("PROJECT_HOME", "Internal.Entry.Current.Folder", *variables.declared):
            written = f"${{{name}}}"  # a path in a field may hold variables too
            sql = f"replace({sql}, {value_sql(written)}, {text_sql(variables.expand(written))})"
        flow = f"{{{rows.temporary('file', sql)}}}"
    else:
        suffix = ".kjb" if step.type.startswith(("Job", "Workflow")) else ".ktr"
        file, called = called_flow(step, variables, suffix)
        flow = template(file)
        if called and (blocking := inherited_refusal(called, variables)):
            raise Refusal(variables.current(blocking["reason"]))
    inherits = step.flag("parameters/inherit_all_vars", "inherit_all_vars", default=True)
    known = (*variables.declared, *(name for name in variables.project.request.params if name.isidentifier()))
    params = {name: template(variables.expand(f"${{{name}}}")) for name in known if inherits}
    for xml in step.each("parameters/variablemapping", "parameters/variable_mapping"):
        named = xml.text("field") and (rows.unknown or rows.find(xml.text("field")))
        field = named and rows.text(rows.field(xml.text("field")))
        params[xml.text("variable")] = (
            f"{{{field}}}" if field else template(variables.expand(xml.text("input")))
        )
    options: dict[str, Any] = {"flow": flow, "params": params, "rows": step.count("group_size", default=0)}
    if step.text("group_field") and not options["rows"]:
        options["by"] = literal(rows.field(step.now("group_field")).name)
    followers, unchanged = step.pipeline.followers(step.name), rows.copy().tidy()
    outcome, result, files = (
        step.text(f"{kind}_target_step", f"{kind}_target_transform")
        for kind in ("execution_result", "result_rows", "result_files")
    )
    if files in followers:
        refuse("Lists of result files are not kept.", "不保留结果文件列表。")
    # Kettle goes on after a failed run. We do so only if a step takes the outcomes.
    options |= (
        {"keep": [literal(each.name) for each in rows.fields]} if rows.spare and not rows.unknown else {}
    )
    rows.then("run_flow", options | ({"on_failure": "report", "timed": True} if outcome in followers else {}))
    step.rows = rows = Stream(step.script, rows.link, [])
    if result in followers:
        handed = rows.copy("rows").opened()
        for xml in step.each("result_rows_field"):
            handed.update(replace(Field.read(xml, type=""), name=handed.field(xml.text("name")).name))
        step.send(result, handed)
    rows.spare = ["status", "problems", *["seconds"] * (outcome in followers)]
    for kind, (type, sql) in _OUTCOME.items():
        if new := step.new(f"execution_{kind}_field", type, when=outcome in followers):
            rows.compute(new, sql, "" if type != "String" else type)
    for kind in _UNCOUNTED:
        if new := step.new(f"execution_{kind}_field", "Integer", when=outcome in followers):
            rows.derive(new.name, "null")
            variables.project.warn(
                tr(f"{step.name}: its counts of lines are null.", f"{step.name}：各项行数统计均为空值。")
            )
    step.send(outcome, rows.tidy().copy())
    for name in (name for name in followers if name not in (outcome, result, step.error_target)):
        waiting = unchanged.copy().then("union", "append")
        waiting.link.entry.after.append(rows.link.entry)
        step.send(name, waiting)
