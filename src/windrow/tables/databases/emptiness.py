"""Whether a table holds any row."""

from collections.abc import Collection
from contextlib import closing

from windrow.flow.template import Template
from windrow.tables.databases.address import Address
from windrow.tables.databases.connecting import connect
from windrow.tables.databases.database import Denied
from windrow.tables.databases.names import choose
from windrow.tables.databases.schemas import enter_schema_of
from windrow.tables.databases.store import is_working_table
from windrow.tables.files.paths import spelled_like


def has_no_rows(address: Address, table: Template) -> bool:
    """True also if it does not exist, and False if the account may not look."""
    if not address.may_exist():
        return True
    try:
        if address.kind == "mongodb":
            return _has_no_documents(address, table)
        with closing(connect(address, "read")) as db:
            db.use_own_sql()
            schema = enter_schema_of(table, db)
            names = _stored_names(table, schema, db.tables(), db.longest_name, db.table_names_ignore_case)
            return not any(db.has_row(name, "1 = 1") for name in names)
    except Denied:
        return False


def _has_no_documents(address: Address, table: Template) -> bool:
    from windrow.tables.databases import mongo
    from windrow.tables.databases.mongo_store import MongoStore

    db, kind = mongo.connect(address), MongoStore
    with closing(db.client), mongo.translating(address):
        names = _stored_names(table, "", mongo.collections(db), kind.longest_name, kind.names_ignore_case)
        return not any(db[name].find_one({}, {"_id": 1}) for name in names)


def _stored_names(
    table: Template, schema: str, existing: Collection[str], longest: int, ignore_case: bool
) -> list[str]:
    """The existing tables that a sink with this name may have written."""
    if not table.columns:
        name = choose(table.render().removeprefix(schema), existing, {}, longest, ignore_case)
        return [name] if name in existing else []
    pattern = spelled_like(table.render(dict.fromkeys(table.columns, "{}")).removeprefix(schema).lower())
    return [name for name in existing if pattern.fullmatch(name.lower()) and not is_working_table(name)]
