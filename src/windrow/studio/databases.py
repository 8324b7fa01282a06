"""The workspace's connections, as the studio lists and tries them."""

from contextlib import closing
from pathlib import Path

import polars as pl

from windrow.flow.escaping import double_braces
from windrow.flow.template import Template
from windrow.flow.workspace import Workspace
from windrow.language import counted, tr
from windrow.tables.databases.address import locate
from windrow.tables.databases.connecting import connect
from windrow.tables.databases.reading import find_table
from windrow.tables.databases.store import is_working_table
from windrow.tables.databases.types import type_for

_RISING = ("instant", "datetime", "date", "integer", "decimal", "text", "any")


def tables_of(db: str | None, workspace: Workspace) -> list[str]:
    """`db` is a connection's name or a URL; None is the workspace's own database. Raises WindrowError."""
    address = locate(db, workspace.folder, workspace)
    if not address.may_exist():
        return []
    if address.kind == "mongodb":
        from windrow.tables.databases import mongo

        database = mongo.connect(address)
        with database.client, mongo.translating(address):
            names = mongo.collections(database)
    else:
        with closing(connect(address, "read")) as connection:
            names = list(connection.tables())
    return sorted(
        name for name in names if not (is_working_table(name) or name.startswith(("windrow_", "sqlite_")))
    )


def try_connection(db: str, workspace: Workspace) -> str:
    """What was found there. Raises WindrowError."""
    address = locate(db, workspace.folder, workspace)
    if address.may_exist():
        tables = len(tables_of(db, workspace))
        return tr(f"Connected. It has {counted(tables, 'table')}.", f"连接成功，共有 {tables} 张表。")
    if not (folder := Path(address.database).parent).is_dir():
        raise address.error(tr(f"the folder {folder} does not exist", f"文件夹 {folder} 不存在"))
    return tr(
        "There is no such file yet. It is made when a flow first writes to it.",
        "该文件还不存在，流程首次写入时会创建它。",
    )


def rising_columns(db: str | None, table: str, workspace: Workspace) -> list[str]:
    """Those that might serve as `since`: times and whole numbers first, and then text."""
    address = locate(db, workspace.folder, workspace)
    if address.kind == "mongodb":
        from windrow.tables.databases import mongo

        first = next(mongo.read_collection(address, table, {}), pl.DataFrame())
        kinds = {name: type_for(dtype).kind for name, dtype in first.schema.items()}
    else:
        with closing(connect(address, "read")) as connection:
            name = find_table(connection, Template(double_braces(table)))
            kinds = {each.name: each.type.kind for each in connection.columns(name)}
    return [name for wanted in _RISING for name, kind in kinds.items() if kind == wanted]
