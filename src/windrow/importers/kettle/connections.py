"""Kettle's database connections, and the SQL that is sent over them."""

import json
import re
from dataclasses import dataclass
from urllib.parse import quote

from windrow.flow.escaping import literal
from windrow.importers.kettle.settings import Settings, refuse
from windrow.importers.kettle.variables import REFERENCE, Variables, has_variables, template
from windrow.language import tr

_SCHEMES = {
    "MYSQL": "mysql",
    "MARIADB": "mysql",
    "POSTGRESQL": "postgresql",
    "GREENPLUM": "postgresql",
    "SQLITE": "sqlite",
    "ORACLE": "oracle+oracledb",
    "MSSQL": "mssql+pymssql",
    "MSSQLNATIVE": "mssql+pymssql",
}
_RESERVED = re.compile(
    "all|and|as|asc|by|case|check|column|current|date|default|desc|end|from|group|in|index|key|left|level|like"
    "|limit|not|null|on|or|order|range|rank|right|rows?|select|size|table|to|user|values|when|where",
    re.IGNORECASE,
)
_QUOTED = r"--[^\n]*|/\*.*?\*/|'(?:[^']|'')*'|\"(?:[^\"]|\"\")*\"|`[^`]*`"


@dataclass(frozen=True)
class Connection:
    db: str  # a name or a URL
    scheme: str
    schema: str = ""  # for a table that names none
    quotes_all: bool = False

    def name(self, name: str) -> str:
        """Quoted only where it must be, so that the database folds its case as it did for Kettle."""
        if re.fullmatch(r"[^\W\d]\w*", name) and not (self.quotes_all or _RESERVED.fullmatch(name)):
            return name
        if name[:1] in '"`[' or has_variables(name):
            return template(name)
        mark = "`" if self.scheme.startswith(("mysql", "mariadb")) else '"'
        name = name.upper() if self.scheme.startswith("oracle") and _RESERVED.fullmatch(name) else name
        return template(mark + name.replace(mark, mark * 2) + mark)

    def table(self, schema: str, table: str) -> str:
        parts = [
            schema or self.schema * ("." not in table),
            *([table] if has_variables(table) else table.split(".")),
        ]
        return ".".join(map(self.name, filter(None, parts)))

    def options(self, key: str, sql: str) -> dict[str, object]:
        """A parameter outside quotes may be a name or a clause, so it goes in as text, as in Kettle."""
        bare = has_variables(re.sub(_QUOTED, " ", sql, flags=re.DOTALL))
        return {"db": self.db, key: sql, **({"paste": True} if bare else {})}


def marked(sql: str, columns: list[str], *, in_quotes: bool = False) -> tuple[str, list[str]]:
    """Translated SQL as a template with a column for each `?`; and those that stand outside quotes."""
    left, bare = list(columns), []

    def fill(found: re.Match[str]) -> str:
        if found[0] == "?" and left:
            bare.append(left[0])
        elif not (in_quotes and found[0][0] in "'\"`"):
            return found[0]
        elif found[0][0] == "`":
            bare.extend(left[: found[0].count("?")])
        return re.sub(r"\?", lambda _: f"{{{left.pop(0)}}}" if left else "?", found[0])

    return re.sub(rf"{_QUOTED}|\?", fill, template(sql), flags=re.DOTALL), bare


def count_marks(sql: str) -> int:
    return re.sub(_QUOTED, "", sql, flags=re.DOTALL).count("?")


def connection(name: str, xml: Settings, variables: Variables) -> Connection:
    if not name:
        refuse("It names no connection.", "它没有指定数据库连接。")
    name = variables.now(name)
    found = next((each for each in xml.each("connection") if each.text("name").lower() == name.lower()), None)
    facts = _facts(found) if found else _hop_facts(variables, name)
    schema = variables.expand(facts.get("PREFERRED_SCHEMA_NAME", ""))
    return Connection(*_address(name, facts, variables), schema, facts.get("QUOTE_ALL_FIELDS") == "Y")


def _address(name: str, facts: dict[str, str], variables: Variables) -> tuple[str, str]:
    """The `db` and the scheme. A connection of that name in the workspace overrides the file's."""
    project = variables.project
    stored = project.request.workspace.read("connections")
    jndi = facts.get("access") == "JNDI"
    for key in (name, facts["database"] if jndi else name):
        if key in stored:
            return literal(key), stored[key].partition(":")[0]
    scheme = _SCHEMES.get(facts.get("type", ""), "")
    # These have no place in a URL that we could write, and must not be dropped.
    special = facts.get("SQL_CONNECT") or any(
        re.search(r"\.(requireSSL|verifyServerCertificate|ssl|encrypt)$", key) and value == "true"
        for key, value in facts.items()
    )
    if special or not scheme or facts.get("access", "Native") not in ("Native", "0", ""):
        project.warn(
            tr(
                f'The connection "{name}" must be set up first: windrow connection "{name}" URL',
                f'须先设置连接“{name}”：windrow connection "{name}" URL',
            )
        )
        return literal(name), scheme
    url, key = _url(scheme, facts, name, variables), literal(name)
    shareable = scheme != "sqlite" and not has_variables(re.sub(r"\$\{secret\.[^}]*\}", "", url))
    if project.request.in_place or not shareable:
        return url, scheme
    return key if project.translation.connections.setdefault(name, url) == url else url, scheme


def _facts(xml: Settings) -> dict[str, str]:
    tags = ("type", "access", "server", "port", "database", "username", "password")
    options = {each.text("code"): each.text("attribute") for each in xml.each("attributes/attribute")}
    return {tag: xml.text(tag) for tag in tags} | options


def _hop_facts(variables: Variables, name: str) -> dict[str, str]:
    try:
        path = variables.project.home / "metadata" / "rdbms" / f"{name}.json"
        ((kind, stored),) = json.loads(path.read_bytes())["rdbms"].items()
    except (OSError, ValueError, KeyError, AttributeError):
        return {}
    keys = {"server": "hostname", "database": "databaseName"}
    tags = ("server", "port", "database", "username", "password")
    facts = {tag: str(stored.get(keys.get(tag, tag)) or "") for tag in tags}
    return {} if stored.get("manualUrl") else facts | {"type": kind}


def _url(scheme: str, facts: dict[str, str], name: str, variables: Variables) -> str:
    def part(tag: str) -> str:
        pieces = enumerate(REFERENCE.split(variables.expand(facts[tag].strip())))
        return "".join(piece if at % 2 else quote(piece, safe="\\[]:") for at, piece in pieces)

    if scheme == "sqlite":
        return f"sqlite:///{variables.path(facts['database'])}"
    password = variables.password(f"{name}_password", facts["password"])
    login = facts["username"] and f"{part('username')}{password and ':' + password}@"
    server = part("server") + ("" if facts["port"].strip() in ("", "-1") else f":{part('port')}")
    if scheme.startswith("oracle") and facts["database"].startswith("/"):
        return f"{scheme}://{login}{server}/?service_name={variables.expand(facts['database'][1:])}"
    facts["database"] = facts["database"].partition("?")[0]  # the rest is for the JDBC driver
    mode = facts.get("EXTRA_OPTION_POSTGRESQL.sslmode")
    return f"{scheme}://{login}{server}/{part('database')}" + (f"?sslmode={mode}" if mode else "")
