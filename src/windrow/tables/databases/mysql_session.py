"""Talking to MySQL, MariaDB or TiDB, through PyMySQL: the session's settings, transactions and errors."""

from contextlib import suppress
from typing import Any

import pymysql
from pymysql.cursors import SSCursor

from windrow.errors import WindrowError
from windrow.language import tr
from windrow.tables.databases.database import FEW_SESSIONS, Database, Row
from windrow.tables.databases.mysql_connection import connect
from windrow.tables.databases.mysql_floats import float_cursor, is_cut_as_text
from windrow.tables.databases.mysql_prepared import PreparedInserts

# Bad data, a broken constraint, a trigger's objection; and such errors as have no SQLSTATE of their own.
_STATES_ABOUT_VALUES = ("22", "23", "45")
_CODES_ABOUT_VALUES = {1118, 1265, 1364, 1366, 1369, 1526, 1644, 3819, 3854, 3988}
_CODES_ABOUT_COLLATIONS = (1267, 1270, 1271)
# No right to the database or the table; no table without a primary key, on MariaDB and on MySQL.
_CODES_ABOUT_RIGHTS = {1044, 1142, 1173, 3750}
# The best first. Older servers have only the last, which ignores spaces at the end.
_EXACT_COLLATIONS = ("utf8mb4_nopad_bin", "utf8mb4_0900_bin", "utf8mb4_bin")
_DEMANDS_FOR_A_KEY = ("sql_require_primary_key", "innodb_force_primary_key")


class MySQLSession(Database):
    driver_error = pymysql.Error

    def open(self) -> Any:
        connection = connect(self.address)
        cursor = connection.cursor()
        cursor.execute("SELECT version(), @@max_allowed_packet, @@lower_case_table_names")
        version, self.packet_bytes, self.table_names_ignore_case = cursor.fetchall()[0]
        self.most_bound_bytes = min(self.most_bound_bytes, self.packet_bytes // 4)
        self.prepared = PreparedInserts(connection, self.packet_bytes)
        self.is_mariadb, self.is_tidb = "MariaDB" in version, "TiDB" in version
        # TiDB has no invisible columns, and MySQL has them since 8.0.23.
        self.invisible = "" if self.is_tidb else "INVISIBLE" if self.is_mariadb else "/*!80023 INVISIBLE */"
        self._without_floats = ""  # the last query that had no FLOAT column
        self.scratch_definitions: dict[str, str] = {}
        cursor.execute(f"SHOW COLLATION WHERE Collation IN {_EXACT_COLLATIONS}")
        self.exact_collation = min((name for name, *_ in cursor), key=_EXACT_COLLATIONS.index)
        if self.access == "read":
            # TiDB refuses READ ONLY. There, what a query might write is never committed.
            cursor.execute("SET autocommit = 0" if self.is_tidb else "SET SESSION TRANSACTION READ ONLY")
            return connection
        # Strict mode refuses what would be cut off.
        cursor.execute(
            "SET sql_mode = CONCAT(@@sql_mode, ',STRICT_ALL_TABLES'), "
            "default_storage_engine = InnoDB, wait_timeout = 604800"
        )
        if self.is_mariadb:  # scratch rows need no undo log; MySQL may have this engine disabled
            cursor.execute("SET default_tmp_storage_engine = MyISAM")
        cursor.execute(f"SHOW VARIABLES WHERE Variable_name IN {_DEMANDS_FOR_A_KEY}")
        self.demands_primary_key = any(value == "ON" for _, value in cursor)
        return connection

    def use_own_sql(self) -> None:
        # Other modes turn '' into null and 0 into the next id, or change escapes and SHOW CREATE TABLE.
        modes = "STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,NO_ENGINE_SUBSTITUTION"
        self.run(f"SET sql_mode = '{modes}', sql_quote_show_create = 1")
        if self.access != "read" and not self.is_mariadb:
            # MySQL refuses a table of 200 text columns for the size that a row might have. Not every
            # account may turn that off. A row that really is too large still fails.
            with suppress(WindrowError):
                self.run("SET innodb_strict_mode = 0")

    def can_lock(self) -> bool:
        return self.run("SELECT @@max_user_connections")[0][0] not in FEW_SESSIONS

    def try_lock(self, number: int) -> bool:
        return self.run(f"SELECT GET_LOCK('windrow {number}', 0)") != [(0,)]

    def unlock(self, number: int) -> None:
        self.run(f"SELECT RELEASE_LOCK('windrow {number}')")

    def explain(self, error: Exception) -> str:
        if error.args and error.args[0] in _CODES_ABOUT_COLLATIONS:
            return tr(
                f"a text has characters that a column's character set lacks, or two columns differ in "
                f"collation: {error.args[-1]}",
                f"文本中有该列的字符集无法表示的字符，或两列的排序规则不同：{error.args[-1]}",
            )
        return str(error.args[-1]) if error.args else repr(error)

    def blames_values(self, error: Exception) -> bool:
        state = getattr(error, "sqlstate", None) or ""
        return bool(state) and (
            state.startswith(_STATES_ABOUT_VALUES)
            or error.args[0] in (*_CODES_ABOUT_VALUES, *_CODES_ABOUT_COLLATIONS)
        )

    def blames_rights(self, error: Exception) -> bool:
        return bool(error.args) and error.args[0] in _CODES_ABOUT_RIGHTS

    def is_lost(self) -> bool:
        return not self.connection.open

    def ask(self, sql: str, values: Row) -> Any:
        return self.stream(sql, values)

    def stream(self, sql: str, values: Row) -> Any:
        cursor = self.connection.cursor(SSCursor)
        if sql != self._without_floats:
            with self.translating():
                bound = cursor.mogrify(self.with_placeholders(sql), values) if values else sql
                if exact := float_cursor(self.connection, bound):
                    return exact
        self.cursor(sql, values, cursor)
        for field in filter(is_cut_as_text, cursor._result.fields if cursor.description else ()):
            cure = f"{self.quote(field.name)} + 0e0"
            raise self.address.error(
                tr(
                    f'the server prepares no statement, and so would cut the FLOAT column "{field.name}" '
                    f"to six digits. Read it in a query, as {cure}",
                    f"服务器不接受预处理语句，FLOAT 列“{field.name}”会被截为六位数字。请在查询中写成 {cure}",
                )
            )
        self._without_floats = sql
        return cursor

    def close(self) -> None:
        if self.connection._result:  # else the driver would first read every row that is left
            self.connection._result.unbuffered_active = False
        super().close()

    def begin(self) -> None:
        # Unlike BEGIN, this also covers what follows a statement that commits by itself, such as CREATE.
        self.run("SET autocommit = 0")

    def commit(self) -> None:
        super().commit()
        self.run("SET autocommit = 1")

    def rollback(self) -> None:
        super().rollback()
        self.run("SET autocommit = 1")

    def quote(self, name: str) -> str:
        return "`" + name.replace("`", "``") + "`"

    def schemas(self) -> list[str]:
        return [name for (name,) in self.run("SHOW DATABASES")]

    def enter(self, schema: str) -> bool:
        self.run(f"USE {self.quote(schema)}")
        return True

    def anchored(self, table: str) -> str:
        return f"{self.quote(self.run('SELECT database()')[0][0])}.{self.quote(table)}"
