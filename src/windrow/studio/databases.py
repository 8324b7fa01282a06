"""The workspace's connections, as the studio lists and tries them."""

from contextlib import closing

from windrow.flow.workspace import Workspace
from windrow.tables.databases.address import locate
from windrow.tables.databases.connecting import connect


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
    return sorted(name for name in names if not name.startswith(("_windrow", "windrow_", "sqlite_")))
