"""Which schema a table's name means."""

from itertools import takewhile

from windrow.errors import WindrowError, did_you_mean
from windrow.flow.template import Cell, Template
from windrow.language import tr
from windrow.tables.databases.database import Database


class NoSuchTable(WindrowError):
    pass


def enter_schema_of(table: Template, db: Database) -> str:
    """Follow "sales.orders" into its schema, and return the "sales.". No cell can pick a schema."""
    fixed = takewhile(lambda part: not isinstance(part, Cell), table.parts)
    start = "".join(getattr(part, "text", str(part)) for part in fixed)
    typed, dot, _ = start.partition(".")
    if not dot and not table.columns and (schema := db.later_schema_with(start)):
        db.enter(schema)
    if not dot or (schemas := db.schemas()) is None:
        return ""
    if typed in schemas and db.enter(typed):
        return typed + dot
    fold = str.lower if db.table_names_ignore_case or db.access == "read" else str
    if any(fold(name[: len(start)] if table.columns else name) == fold(start) for name in db.tables()):
        return ""  # the dot is part of an existing table's name
    alike = [name for name in schemas if name.lower() == typed.lower()]
    if len(alike) != 1:
        cause = tr(
            f'there is no schema "{typed}" that the account can see.', f"没有该账号可见的模式“{typed}”。"
        ) + did_you_mean(typed, schemas)
        cure = tr(
            " If the dot is part of the table's name, that table must exist already.",
            "如果点号是表名的一部分，该表必须已经存在。",
        )
        raise NoSuchTable(str(db.address.error(cause + cure)))
    if not db.enter(alike[0]):
        raise db.address.error(
            tr(
                f'with this kind of URL, only the default schema can be used. Make "{alike[0]}" the default.',
                f"这种 URL 只能使用默认模式。请把“{alike[0]}”设为默认模式。",
            )
        )
    return typed + dot
