"""Opening a SQL database. Only the driver that it needs is imported."""

from windrow.tables.databases.address import Address
from windrow.tables.databases.database import Access, Database


def connect(address: Address, access: Access) -> Database:
    if address.kind == "sqlite":
        from windrow.tables.databases.sqlite import SQLite

        return SQLite(address, access)
    if address.kind == "mysql":
        from windrow.tables.databases.mysql import MySQL

        return MySQL(address, access)
    if address.kind == "postgres":
        from windrow.tables.databases.postgres import Postgres

        return Postgres(address, access)
    from windrow.tables.databases.generic import Generic

    return Generic(address, access)
