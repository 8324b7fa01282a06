"""The modules that store rows and files, and the connections that they use."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import quote, unquote

from windrow.flow.escaping import literal, literal_template
from windrow.importers.hawk.builder import NO, UNKNOWN, Builder, Cell, Known, Parts, Setting, quoted
from windrow.importers.hawk.project import Module, Project, Record, Untranslatable
from windrow.importers.hawk.requests import address
from windrow.importers.translation import file_stem, unique

_ENCODINGS = {"GB2312": "gb18030", "ASCII": "ascii", "UTF16": "utf-16", "UTF32": "utf-32"}


def encoding(module: Module, default: str) -> str:
    return _ENCODINGS.get(module["EncodingType"], default)


def table_file(project: Project, name: str) -> str:
    """Writes out a table that is embedded in the project."""
    rows = (json.dumps(row.attributes, ensure_ascii=False) for row in project.tables[name])
    text, files = "".join(f"{row}\n" for row in rows), project.made.files
    path = unique(f"tables/{file_stem(name)}", [each for each in files if files[each] != text], ".jsonl")
    files[path] = text
    return path


def _connection(flow: Builder) -> Record:
    name = flow.module["Connector"]
    if name not in flow.project.connections:
        raise Untranslatable(f'The project has no connection "{name}".', f"工程中没有数据库连接“{name}”。")
    return flow.project.connections[name]


def _is_files(flow: Builder) -> bool:
    return bool(flow.module["Connector"]) and _connection(flow)["TypeName"] == "FileManager"


def _database(flow: Builder) -> str | None:
    """The option `db`. A module that names no connection gets the workspace's own database."""
    if not flow.module["Connector"]:
        flow.warn(
            "it has no connection, so it uses the workspace's database.", "未指定连接，改用工作区的数据库。"
        )
        return None
    project, connection = flow.project, _connection(flow)
    kind, name, text = connection["TypeName"], connection["Name"], connection["ConnectString"].strip()
    pairs = (pair.partition("=") for pair in text.split(";"))
    keys = {key.strip().lower(): value.strip() for key, _, value in pairs}

    def value(*names: str) -> str:
        return next((keys[each] for each in names if keys.get(each)), "")

    def login(user: str, password: str) -> str:
        secret = password and ":" + project.secret(f"{name}_password", password)
        return user and f"{quote(user, safe='')}{secret}@"

    database = connection["DBName"]
    if kind == "SQLiteDatabase":
        return literal("sqlite:///" + project.path(value("data source") or database or "hawk.db"))
    if kind == "MongoDBConnector":
        found = re.match(r"(?:([\w+]+)://)?(?:([^:@/]*):?(.*)@)?([^/?]*)/?([^?]*)\??(.*)", text)
        scheme, user, password, server, home, query = found.groups("") if found else [""] * 6
        if user and "authSource" not in query:
            query = "&".join(filter(None, [query, f"authSource={home or 'admin'}"]))
        url = f"{scheme or 'mongodb'}://{login(unquote(user), unquote(password))}{server or '127.0.0.1'}"
        return project.connection(name, f"{url}/{quote(database or home or 'hawk')}{query and '?' + query}")
    if kind not in ("MySQLConnector", "SQLServerConnector"):
        raise Untranslatable(f"Connections of type {kind} are unknown.", f"不支持 {kind} 类型的连接。")
    server = (value("server", "data source", "host") or "127.0.0.1").replace(",", ":")
    server += f":{keys['port']}" if keys.get("port") else ""
    user = login(value("user id", "uid", "user", "username"), value("password", "pwd"))
    scheme = "mysql" if kind == "MySQLConnector" else "mssql+pymssql"
    return project.connection(
        name, f"{scheme}://{user}{server}/{quote(value('database', 'initial catalog') or database)}"
    )


def reader(flow: Builder, table: str) -> tuple[str, dict[str, Any]]:
    """The step that reads a table of the module's connection."""
    if not table:
        raise Untranslatable("It names no table.", "未指定数据表。")
    if _is_files(flow):
        format = "tsv" if table.lower().endswith(".txt") else None
        return "read_file", {"path": literal_template(flow.project.path(table)), "format": format}
    return "read_table", {"db": _database(flow), "table": literal_template(table)}


def _sink(flow: Builder, name: str, options: dict[str, Any]) -> None:
    target = f"{options.get('db') or ''} {options.get('table') or options.get('path')}".strip()
    depth, earlier = flow.sinks.get(target, (len(flow.callers), None))
    if depth != len(flow.callers):
        raise Untranslatable(
            f"Another flow of the same run writes to {target} too.",
            f"同一次运行中的另一个流程也写入 {target}。",
        )
    if earlier and earlier not in (step.get("id") for step in flow.steps):
        raise Untranslatable(f"An earlier call writes to {target} too.", f"之前的调用也写入 {target}。")
    flow.add(name, options, **({"after": earlier} if earlier else {}))
    later = flow.task.modules[flow.module.index + 1 :]
    flow.sinks[target] = depth, flow.mark() if any(each.type == flow.module.type for each in later) else "?"


@contextmanager
def _whole_rows(flow: Builder) -> Iterator[Builder]:
    """The rows as Hawk has them, without our own columns."""
    if not flow.helpers:
        yield flow
        return
    with flow.branch() as side:
        side.drop(*flow.helpers)
        yield side


def _table_name(flow: Builder, text: str) -> Parts:
    parts = flow.dynamic(text)
    if parts and isinstance(parts[0], Cell) and flow.known(parts[0].column or "").kind != "str":
        flow.columns[parts[0].column or ""] = Known()  # a column for its text would be stored too
    return parts


def memory_table(flow: Builder, module: Module) -> None:
    if name := _table_name(flow, module["Table"]):
        with _whole_rows(flow) as rows:
            _sink(rows, "write_table", {"table": rows.template(name)})
        return
    flow.warn("it names no table, so it stores nothing.", "未指定表名，因此不保存任何数据。")
    later = flow.task.modules[module.index + 1 :]
    if module.old and any(
        each.enabled and (each.type.endswith("EX") or "Write" in each.type) for each in later
    ):
        flow.add("limit", 0)  # old Hawk ended the stream here


def database_table(flow: Builder, module: Module) -> None:
    name, action = (
        _table_name(flow, module["Table"] or module["TableName"]),
        module["ExecuteType"] or "OnlyInsert",
    )
    if not name:
        flow.warn("it names no table, so it stores nothing.", "未指定表名，因此不保存任何数据。")
        name = ("table",) if not module.enabled else ()
    if not name:
        return
    with _whole_rows(flow) as rows:
        if _is_files(flow):
            if action != "OnlyInsert":
                raise Untranslatable(f"A file cannot do {action}.", f"文件不支持 {action}。")
            path = _path(rows, name)
            _sink(rows, "write_file", {"path": path, "format": "tsv" if path.endswith(".txt") else None})
            return
        options = {"db": _database(rows), "table": rows.template(name)}
        if action == "OnlyInsert":
            _sink(rows, "write_table", options)
        elif action == "InsertOrUpdate":
            _sink(rows, "write_table", {**options, "mode": "upsert", "key": rows.read(module.column)})
        elif action == "OnlyUpdate":
            _update(rows, options)
        else:
            _delete(rows, options)


def _update(flow: Builder, table: dict[str, Any]) -> None:
    key = flow.read(flow.module.column)
    with flow.branch() as rows:
        main = rows.mark()
        with rows.aside() as side:
            side.add("read_table", {**table, "optional": True})
        rows.add("join", {"on": key, "how": "semi"}, **{"from": [main, side.mark()]})
        _sink(rows, "write_table", {**table, "mode": "upsert", "key": key})


def _delete(flow: Builder, table: dict[str, Any]) -> None:
    kind = _connection(flow)["TypeName"] if flow.module["Connector"] else "SQLiteDatabase"
    if kind == "MongoDBConnector" or "{" in table["table"]:
        raise Untranslatable(
            "Rows are deleted from fixed SQL tables only.", "只能从固定的 SQL 数据表中删除行。"
        )
    key = flow.read(flow.module.column)
    name, column = (
        f"[{each.replace(']', ']]')}]" if kind == "SQLServerConnector" else quoted(each)
        for each in (table["table"], key)
    )
    flow.add("run_sql", {"db": table["db"], "sql": f"delete from {name} where {column} = {{{key}}}"})


def look_up(flow: Builder, module: Module) -> None:
    keys, wanted = module["KeyName"].split(), module["Columns"].split()
    if not keys:  # Hawk saves a SearchStrategy, but always looks for equal keys
        raise Untranslatable("It names no key.", "未指定用于匹配的列。")
    on = {flow.read(key): literal(key) for key in keys}
    found = {name: flow.temporary(name) if name in flow.columns else name for name in wanted}
    main = flow.mark()
    with flow.aside() as side:
        name, options = reader(side, module["TableName"])
        side.add(name, {**options, "optional": name == "read_table"})
        total = "list" if module.flag("IsMutliDatas") else "first"
        totals = {found[name]: {total: literal(name)} for name in wanted}
        side.add("group", {"by": list(on.values()), "totals": totals or None})
    flow.add("lookup", {"on": on, "columns": list(found.values())}, **{"from": [main, side.mark()]})
    for name in wanted:
        if found[name] == name:
            flow.set(name, Known(UNKNOWN.kind, sparse=True))
        else:
            flow.prefer(found[name], name)


def _path(flow: Builder, parts: Parts) -> str:
    """A path as a template with its folders written out: a value from a row never chooses a folder."""
    first = parts[0] if parts else ""
    if isinstance(first, Setting):
        first = flow.project.settings[first.name]
    if isinstance(first, str):
        if not first.strip():
            raise Untranslatable("It has no path.", "未指定路径。")
        return literal_template(flow.project.path(first))
    column = first.column or ""
    shape = [part.replace("\\", "/") if isinstance(part, str) else part for part in flow.known(column).parts]
    if not any(isinstance(part, str) for part in shape) or isinstance(shape[0], Cell):
        raise Untranslatable(
            f'The folder comes from the data in "{column}". Write it out, with {{column}} for what varies.',
            f"文件夹来自“{column}”列的数据。请写明文件夹，可变的部分用 {{列名}}。",
        )
    if isinstance(shape[0], Setting):
        shape[0] = flow.project.path(flow.project.settings[shape[0].name])
    if Cell(None) in shape:  # the columns that it was made of have changed, so it is taken apart again
        pattern = "".join(
            re.escape(part).replace("/", r"[/\\]") if isinstance(part, str) else "(.*)" for part in shape
        )
        names = {at: flow.temporary("part") for at, part in enumerate(shape) if not isinstance(part, str)}
        flow.add(
            "regex", {"column": literal(column), "pattern": literal(pattern), "into": list(names.values())}
        )
        shape = [Cell(names[at]) if at in names else part for at, part in enumerate(shape)]
    return flow.template(tuple(shape)).strip()


def download(flow: Builder, module: Module) -> None:
    with flow.branch() as side:
        side.add("filter", {"column": side.read(module.column), "empty": NO})
        path = _path(side, side.dynamic(module["SavePath"]))
        if path.endswith("/") or not re.search(r"[.{][^/]*$", path):
            last = side.temporary("name")
            side.add("split", {"column": side.read(module.column), "by": "/", "nth": -1, "into": last})
            path = f"{path.rstrip('/')}/{{{last}}}"
        cut = re.split(r"\$?\{", path)[0].rfind("/") + 1
        options = {"folder": path[:cut].rstrip("/") or path[:cut] or ".", "name": path[cut:]}
        side.add("download", {**address(side, module.column), **options})


def write_text(flow: Builder, module: Module) -> None:
    overwrites = "Path" in module and "FileName" not in module
    written = {"column": flow.read(module.column), "matches": "(?s)."}
    if overwrites:
        flow.add("filter", written)
        flow.warn("each file now ends with a line break.", "现在每个文件末尾会多一个换行。")
    with flow.branch() as side:
        column = side.text(module.column)
        path = _path(side, side.dynamic(module["FileName"] or module["Path"]))
        if overwrites:
            side.add("template", {"text": path, "into": (file := side.temporary("file"))})
            side.add("group", {"by": file, "totals": {side.temporary("rows"): "count"}, "others": "last"})
        else:
            side.add("filter", written)
        options = {"path": path, "format": "text", "column": column, "append": not overwrites}
        _sink(side, "write_file", {**options, "encoding": encoding(module, "") or None})
