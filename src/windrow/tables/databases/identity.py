"""One name for a table, however a flow spells it. No server is asked."""

import re
from dataclasses import replace
from urllib.parse import unquote

from windrow.tables.databases.address import Address


def whole_name(address: Address, table: str) -> tuple[str, str]:
    """Where a table is, and a name by which any connection to that place finds it."""
    if address.kind == "sqlite":
        return "", table.lower()
    schema, dot, bare = table.partition(".")
    if not dot or "{" in schema:  # no cell can pick a schema
        schema, bare = "", table
    if address.kind == "mysql":
        return replace(address, database="").identity, f"{schema or address.database}.{bare}"
    if address.kind == "postgres":
        path = re.search(r'search_path="?([^\s,"$]+)', unquote(address.options.get("options", "")))
        schema = schema or (path[1] if path else "public")
        return f"{address.identity} ", bare if schema == "public" else f"{schema}.{bare}"
    return f"{address.identity} ", table
