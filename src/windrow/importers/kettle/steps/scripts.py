"""Steps that hold code: formulas and Java expressions become SQL, and JavaScript stays JavaScript."""

import re
from dataclasses import replace

from windrow.flow.escaping import literal
from windrow.importers.kettle.expressions import Expression, compile_java
from windrow.importers.kettle.fields import Field
from windrow.importers.kettle.formulas import compile_formula
from windrow.importers.kettle.settings import Settings, refuse
from windrow.importers.kettle.step import Step
from windrow.importers.kettle.steps.rows import branch
from windrow.importers.kettle.variables import Variables

_NOT_CODE = re.compile(r"//[^\n]*|/\*.*?\*/|\"(?:\\.|[^\"\\\n])*\"|'(?:\\.|[^'\\\n])*'", re.DOTALL)
# What the javascript step's Kettle functions provide of Java and of Kettle's own objects.
_PROVIDED = re.compile(
    r"(?:Packages\.)?java\.(?:util\.(?:Date|UUID)|lang\.(?:Integer|Long|Double|Math))\b"
    r"|_(?:step|transform)_\.get(?:Trans|Pipeline)\(\)\.[gs]etVariable"
)
_FOREIGN = re.compile(
    r"(?<![\w.])(?:Packages\.[\w.]+|(?:java|javax|org|com)\.[a-z]+\.[\w.]+|import(?:Package|Class)|_step_|_transform_"
    r"|(?:fireToDB|sendMail|execProcess|loadFileContent|LoadScriptFile|appendToFile|createFolder|deleteFile|copyFile"
    r"|moveFile|fileExists|getFileSize|isFile|isFolder|getLastModifiedTime|resolveIP|getEnvironmentVar"
    r"|setEnvironmentVar|getFiscalDate|str2RegExp|getCurrentProcessUser)(?=\s*\())"
)


def _assign(step: Step, xml: Settings, value: Expression) -> None:
    rows, stated = step.rows, Field.read(xml, "field_name", type=value.type)
    if xml.text("replace_field"):
        new = rows.update(replace(stated, name=rows.field(xml.text("replace_field")).name))
        step.aliases[stated.name.lower()] = new.name
    else:
        new = rows.add(stated)
    sql = value.sql
    if new.type == "Integer" and value.type not in (
        "Integer",
        "String",
        "Boolean",
    ):  # Hop rounds, and Kettle cuts off
        sql = f"floor({sql} + 0.5)" if step.is_hop else f"truncate({sql}, 0)"
    rows.compute(new, sql, value.type if value.type in ("String", "Boolean") or new.type == "String" else "")


def formula(step: Step) -> None:
    for xml in step.each("formula", "formulas/formula"):
        text, wanted = xml.text("formula_string", "formula"), Field.read(xml, type="").type
        _assign(step, xml, compile_formula(text, step, wanted, null_is_error=xml.flag("set_na")))


def java_expression(step: Step) -> None:
    for xml in step.each("formula"):
        _assign(step, xml, compile_java(xml.text("formula_string"), step, Field.read(xml, type="").type))


def java_filter(step: Step) -> None:
    branch(step, compile_java(step.now("condition"), step, "Boolean").sql)


def checked_script(text: str) -> str:
    code = _PROVIDED.sub("", _NOT_CODE.sub('""', text))
    if found := _FOREIGN.search(code):
        refuse(f"Its script uses {found[0]}, which needs Java.", f"它的脚本用到了 {found[0]}，这需要 Java。")
    return literal(text.replace("\r\n", "\n").strip())


def script_variables(code: str, variables: Variables) -> dict[str, str]:
    """Those that a script asks for by name."""
    names = re.findall(r"""getVariable\s*\(\s*["']([^"'{}]+)["']""", code)
    return {name: variables.expand(f"${{{name}}}") for name in names}


def javascript(step: Step) -> None:
    rows, scripts = step.rows, dict[str, str]()
    tabs = {xml.text("jsScript_name"): xml for xml in step.each("jsScripts/jsScript")}
    for xml in tabs.values():
        if role := {"0": "script", "1": "start", "2": "end"}.get(xml.text("jsScript_type")):
            code = re.sub(
                r"""LoadScriptFromTab\s*\(\s*["']([^"']+)["']\s*\)""",
                lambda found: tabs.get(found[1], Settings(None)).text("jsScript_script"),
                xml.text("jsScript_script"),
            )
            scripts[role] = checked_script(code)
    scripts.setdefault("script", checked_script(step.text("script")))
    results = {}
    for xml in step.each("fields/field"):
        stated = replace(Field.read(xml), name=xml.text("rename", "name"))
        if xml.flag("replace"):
            old = rows.find(xml.text("name")) or rows.field(stated.name)
            new = rows.update(replace(stated, name=old.name))
        else:
            new = rows.add(stated)
        type = new.reading()["to"].replace("timestamp", "datetime")
        results[new.name] = (
            type if new.name == xml.text("name") else {"type": type, "variable": xml.text("name")}
        )
    options = {"dialect": "kettle2" if step.flag("compatible", default=not step.is_hop) else "kettle"}
    variables = script_variables(" ".join(scripts.values()), step.variables)
    rows.then(
        "javascript",
        options
        | {key: value for key, value in {"columns": results, "variables": variables}.items() if value}
        | scripts,
    )
