"""Steps that write text files and workbooks."""

from dataclasses import replace
from typing import Any

from windrow.flow.escaping import literal
from windrow.importers.kettle.fields import Field, text_sql
from windrow.importers.kettle.settings import Settings, refuse, refuse_option
from windrow.importers.kettle.step import Step
from windrow.importers.kettle.steps.columns import trimming
from windrow.importers.kettle.stream import Stream
from windrow.importers.kettle.variables import has_variables, template
from windrow.language import tr
from windrow.tables.frames import HIDDEN


def destination(step: Step, rows: Stream, extension: str | None = None) -> dict[str, Any]:
    """The options that name the file. Adds the columns that they read to `rows`."""
    file = step.child("file")

    def working(hint: str) -> str:
        """Where the fields cannot be listed, only a hidden column stays out of the file."""
        rows.spare.append(name := HIDDEN * bool(rows.unknown) + rows.script.temporary(hint))
        return name

    def made(hint: str, sql: str) -> str:
        rows.derive(name := working(hint), sql)
        return name

    file.forbid("is_command", "servlet_output", "haspartno")
    extension = step.expanded("file/extention", "file/extension") if extension is None else extension
    if step.flag("fileNameInField"):
        source = rows.field(step.text("fileNameField"))
        source = Field(rows.text(source)) if source.type else source
        path = f"{{{made('file', step.path_sql(source))}}}"
    else:
        path = template(
            step.variables.path(file.text("name") or refuse("It names no file.", "它没有指定文件。"))
        )
    if file.flag("SpecifyFormat") and file.text("date_time_format"):
        mask = step.now("file/date_time_format")
    else:
        mask = "_yyyyMMdd" * file.flag("add_date") + "_HHmmss" * file.flag("add_time")
    if mask:
        rows.convert(stamp := made("time", "now()"), {"to": "text", "mask": mask})
        path += f"{{{stamp}}}"
    path += "_0" * file.flag("split")
    if (size := step.count("file/splitevery")) > 0:
        if step.flag("fileNameInField"):
            refuse_option("splitevery")
        # A text file's header counts as one of its lines.
        size = max(1, size - (step.flag("header") and step.type.startswith("Text")))
        number = rows.numbered(start=0)
        path += f"_{{{made('part', f'{number} div {size}')}}}"
        rows.then("drop", rows.spare.pop(rows.spare.index(number)))
    path += extension and f".{template(extension)}"
    return {"path": path} | ({"whole_path": True} if step.flag("fileNameInField") else {})


def formatted(
    step: Step, rows: Stream, listed: list[Settings], pads: bool, copies: bool
) -> list[tuple[Field, Field]]:
    """Each field to be written, with the column that now has its text: itself, or with `copies` a new one."""
    chosen = [(rows.field(xml.text("name")), xml) for xml in listed]
    chosen = chosen or [(each, Settings(None)) for each in rows.all_fields()]
    copies = copies or len({old for old, _ in chosen}) < len(chosen)
    as_they_are = step.type == "ConcatFields" and step.is_hop  # Hop ignores its masks
    made = []
    for old, xml in chosen:
        new = replace(Field.read(xml), type=old.type) if listed and not as_they_are else old
        name = rows.temporary("text", old.sql) if copies else old.name
        made.append(replace(new, name=name, mask=new.mask or old.mask))
    for new, (old, xml) in zip(made, chosen, strict=True):
        extra = {"trim": trimming(xml), "if_null": literal(xml.text("nullif"))}
        extra = {key: value for key, value in extra.items() if value}
        if old.type == "Boolean":
            rows.to_text(new)
        elif old.type != "String":
            rows.convert(new.name, new.writing() | ({"mask": new.mask} if new.mask else {}))
        if extra:
            rows.convert(new.name, {"to": "text"} | extra)
    for new, (old, xml) in zip(made, chosen, strict=True):
        if pads and new.length > 0 and (old.type or Field.read(xml).type) == "String":
            rows.derive(new.name, f"rpad(ifnull({new.sql}, ''), {new.length}, ' ')")
    return [(old, replace(new, type="String")) for new, (old, _) in zip(made, chosen, strict=True)]


def _enclosed(step: Step, old: Field, new: Field, always: bool) -> str:
    """SQL for a cell: only text is enclosed."""
    quote, separator = text_sql(step.expanded("enclosure")), text_sql(step.expanded("separator"))
    wrapped = f"concat({quote}, replace({new.sql}, {quote}, concat({quote}, {quote})), {quote})"
    if not step.text("enclosure") or old.type not in ("String", ""):
        return new.sql
    if always:
        return wrapped
    needed = f"instr(binary {new.sql}, {separator}) > 0 or instr(binary {new.sql}, {quote}) > 0"
    return new.sql if step.flag("enclosure_fix_disabled") else f"if({needed}, {wrapped}, {new.sql})"


def text_output(step: Step) -> None:
    step.forbid("compression")
    rows, listed = step.rows.copy(), step.each("fields/field")
    if has_end := step.flag("footer") or bool(step.text("endedLine").strip()):
        step.forbid("fileNameInField", "file/splitevery")
    options = ({} if has_end else destination(step, rows)) | {
        "format": "csv",
        "encoding": step.expanded("encoding", default="utf-8"),
        "newline": step.choice("format", {"DOS": "crlf", "UNIX": "lf"}, "DOS"),
        "escape_formulas": False,
    }
    options |= {"append": True} if step.flag("file/append") else {}
    options |= {} if step.flag("header") else {"header": False}
    separator, quote, forced = (
        step.expanded("separator"),
        step.now("enclosure"),
        step.flag("enclosure_forced"),
    )
    is_simple = has_variables(separator) or (len(separator.encode()) == 1 and separator != '"')
    is_simple &= not has_end
    bare = step.flag("file/fast_dump") or not (quote and (forced or not step.flag("enclosure_fix_disabled")))
    by_writer = is_simple and (bare or (quote == '"' and not forced))
    options |= {"separator": separator} if is_simple else {}
    options |= {} if by_writer and not bare else {"quote": False}
    if rows.unknown and not listed and by_writer and not has_end:
        written(step, rows.then("mask", {"*": "text"}), options)
        return
    cells = formatted(step, rows, listed, pads=not step.flag("file/fast_dump"), copies=False)
    names = [f"{quote}{old.name}{quote}" if forced else old.name for old, _ in cells]
    texts = [new.sql if by_writer or bare else _enclosed(step, old, new, forced) for old, new in cells]
    if (forced or not is_simple) and step.flag("header") and step.flag("file/append"):
        refuse_option("append + header + enclosure_forced" if forced else "append + header + separator")
    if is_simple and len(set(names)) == len(names):
        for text, (_, new) in zip(texts, cells, strict=True):
            if text != new.sql:
                rows.derive(new.name, text)
        rows.rename({new.name: name for (_, new), name in zip(cells, names, strict=True)})
    else:  # the whole line is made here, as one cell
        line = ", ".join(f"ifnull({text}, '')" for text in texts)
        heading = step.now("separator").join(names) if step.flag("header") or step.flag("footer") else ""
        names = [heading if step.flag("header") else rows.temporary("line")]
        rows.derive(names[0], f"concat_ws({text_sql(separator)}, {line})")
        options["quote"] = False
        if has_end:
            lines = [literal(heading)] * step.flag("footer") + [step.expanded("endedLine")]
            rows.select([], names[0])
            rows.then(
                "union",
                "append",
                step.script.start("rows", [{names[0]: each} for each in lines if each.strip()]),
            )
            options = destination(step, rows) | options
    written(step, rows, options | {"column": [*map(literal, names)]})


def written(step: Step, rows: Stream, options: dict[str, Any]) -> None:
    """Write a branch of the step's rows. Those that go on are the ones that came."""
    rows.then("write_file", options)
    if not step.pipeline.followers(step.name):
        rows.spare, step.rows = [], rows


def excel_output(step: Step) -> None:
    step.forbid(
        "template/enabled", "append", "appendLines", "footer", "file/protect_sheet", "file/filename_in_field"
    )
    if not step.flag("header", default=True):
        refuse_option("header", "N")
    if step.text("file/if_file_exists") == "reuse" or step.text("startingCell", default="A1").upper() != "A1":
        refuse_option("if_file_exists / startingCell")
    rows, listed = step.rows.copy(), step.each("fields/field")
    if step.text("file/extention", "file/extension") != "xlsx":
        step.variables.project.warn(
            tr(
                f"{step.name}: the workbook is written as .xlsx, not .xls.",
                f"{step.name}：工作簿写为 .xlsx，而不是 .xls。",
            )
        )
    if any(xml.text("format", "styleCell") for xml in listed):
        step.variables.project.warn(
            tr(f"{step.name}: cell formats are not carried over.", f"{step.name}：单元格格式不会保留。")
        )
    options = destination(step, rows, "xlsx") | {"sheet": step.expanded("file/sheetname", default="Sheet1")}
    options["path"] = options["path"].replace(".xlsx.xlsx", ".xlsx").replace(".xls.xlsx", ".xlsx")
    for xml in listed:
        xml.forbid("formula", "hyperlinkField", "commentField")
    names = {rows.field(xml.text("name")).name: xml.text("title", "name") for xml in listed}
    rows.rename(names)
    if names or rows.spare:
        options["column"] = [*map(literal, names.values() or (each.name for each in rows.all_fields()))]
    written(step, rows, options)


def concat_fields(step: Step) -> None:
    rows, listed = step.rows, step.each("fields/field")
    cells = formatted(
        step, rows, listed, pads=not step.is_hop and not step.flag("file/fast_dump"), copies=True
    )
    forced, skips = step.flag("enclosure_forced", "force_enclosure"), step.flag("skip_value_empty")
    if step.is_hop:  # it encloses every type, and doubles no quote
        quote = text_sql(step.expanded("enclosure") * forced)
        texts = [f"concat({quote}, ifnull({new.sql}, ''), {quote})" for _, new in cells]
    else:
        texts = [f"ifnull({_enclosed(step, old, new, forced)}, '')" for old, new in cells]
    if skips:
        texts = [f"if({new.is_null}, null, {text})" for text, (_, new) in zip(texts, cells, strict=True)]
    if step.flag("ConcatFields/removeSelectedFields"):
        rows.remove(old for old, _ in cells)
    length = step.number("ConcatFields/targetFieldLength") or -1
    new = rows.add(Field(step.now("ConcatFields/targetFieldName"), "String", length=length))
    rows.spare = [name for name in rows.spare if name != new.name]
    rows.derive(new.name, f"concat_ws({text_sql(step.expanded('separator'))}, {', '.join(texts)})")


def process_files(step: Step) -> None:
    rows = step.rows
    action = step.choice("operation_type", {"copy": "copy", "move": "move", "delete": "delete"}, "copy")
    options: dict[str, Any] = {
        "action": action,
        "path": f"{{{rows.field(step.text('sourcefilenamefield')).name}}}",
    }
    if action != "delete":
        options["to"] = f"{{{rows.field(step.text('targetfilenamefield')).name}}}"
        options["existing"] = "replace" if step.flag("overwritetargetfile") else "keep"
    if not step.flag("simulate"):
        rows.then("move_files", options)
