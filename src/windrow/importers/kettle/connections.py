"""Kettle's database connections, and the SQL that is sent over them."""

import json
import re
from dataclasses import dataclass
from urllib.parse import parse_qsl

from windrow.flow.escaping import literal
from windrow.importers.kettle.settings import Settings, refuse
from windrow.importers.kettle.variables import Variables, has_variables, template, url_part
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
_DEMANDING = re.compile(
    "(requiressl|verifyservercertificate|ssl|encrypt|integratedsecurity)=(true|require|strict)|sessionvariables=.*",
    re.IGNORECASE,
)
_CARRIED_OR_HARMLESS = re.compile(
    r"instance(name)?|domain|currentschema|sslmode|usessl|\w*(fetch|batch|prepstmts|timeout|encoding|unicode)\w*"
)
_QUOTED = r"--[^\n]*|/\*.*?\*/|'(?:[^']|'')*'|\"(?:[^\"]|\"\")*\"|`[^`]*`"


@dataclass(frozen=True)
class Connection:
    db: str  # a name or a URL
    scheme: str
    schema: str = ""  # for a table that names none
    quotes_all: bool = False
    case: str = ""  # "lower" or "upper", if names are forced to it

    @property
    def kind(self) -> str:
        return self.scheme.partition("+")[0]

    def next_value(self, sequence: str) -> str:
        """SQL for a sequence's next number."""
        forms = {"postgresql": f"nextval('{sequence}')", "oracle": f"{sequence}.nextval"}
        return forms.get(self.kind, f"next value for {sequence}")

    def name(self, name: str) -> str:
        """Quoted only where it must be, so that the database folds its case as it did for Kettle."""
        if self.case and not has_variables(name):
            name = name.lower() if self.case == "lower" else name.upper()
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
    forced = (
        case for case in ("lower", "upper") if facts.get(f"FORCE_IDENTIFIERS_TO_{case.upper()}CASE") == "Y"
    )
    db, scheme = _address(name, _with_url_parts(facts), variables)
    return Connection(db, scheme, schema, facts.get("QUOTE_ALL_FIELDS") == "Y", next(forced, ""))


def _with_url_parts(facts: dict[str, str]) -> dict[str, str]:
    """A JDBC URL that was typed by hand, as if its parts had been filled in."""
    typed = facts.get("manualUrl") or facts.get("CUSTOM_URL", "") * (facts.get("type") == "GENERIC")
    if found := re.fullmatch(
        r"jdbc:(mysql|mariadb|postgresql)://([^/:,]+)(?::([^/,]+))?/(.+)", typed.strip()
    ):
        return facts | {
            "type": found[1].upper(),
            "server": found[2],
            "port": found[3] or "",
            "database": found[4],
        }
    return facts | {"type": ""} if typed else facts


def _driver_options(facts: dict[str, str]) -> dict[str, str]:
    """By their names in lower case. A file also keeps those of types that the connection once had."""
    prefix = f"EXTRA_OPTION_{facts.get('type')}."
    listed = [(key.removeprefix(prefix), value) for key, value in facts.items() if key.startswith(prefix)]
    listed += parse_qsl(facts.get("database", "").partition("?")[2])
    return {key.lower(): value.strip() for key, value in listed if value.strip() not in ("", "><EMPTY><")}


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
    options = _driver_options(facts)
    special = (
        facts.get("SQL_CONNECT", "").strip()
        or facts.get("database", "").lstrip().startswith("(")  # Oracle's descriptor
        or "Y"
        in (facts.get("IS_CLUSTERED"), facts.get("MSSQLUseIntegratedSecurity", "").replace("true", "Y"))
        or any(_DEMANDING.fullmatch(f"{key}={value}") for key, value in options.items())
        or (
            "sslmode" in options
            and scheme != "postgresql"
            and options["sslmode"].lower() not in ("disabled", "preferred")
        )
    )
    if special or not scheme or facts.get("access", "Native") not in ("Native", "0", ""):
        project.warn(
            tr(
                f'The connection "{name}" must be set up first: windrow connection "{name}" URL',
                f'须先设置连接“{name}”：windrow connection "{name}" URL',
            )
        )
        return literal(name), scheme
    if left := ", ".join(key for key in options if not _CARRIED_OR_HARMLESS.fullmatch(key)):
        project.warn(
            tr(
                f'The connection "{name}" is made without these JDBC options: {left}',
                f"连接“{name}”不会使用这些 JDBC 选项：{left}",
            )
        )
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
    facts |= {key: str(value or "") for key, value in (stored.get("attributes") or {}).items()}
    facts |= {f"EXTRA_OPTION_{kind}.instance": stored["instanceName"]} if stored.get("instanceName") else {}
    facts |= {"MSSQLUseIntegratedSecurity": "Y"} if stored.get("usingIntegratedSecurity") else {}
    return facts | {"type": kind, "manualUrl": stored.get("manualUrl") or ""}


def _url(scheme: str, facts: dict[str, str], name: str, variables: Variables) -> str:
    def part(text: str) -> str:
        return url_part(variables.expand(text.strip()), safe="\\[]:")

    if scheme == "sqlite":
        return f"sqlite:///{variables.path(facts['database'])}"
    options, database = _driver_options(facts), facts["database"].partition("?")[0]
    password = variables.password(f"{name}_password", facts["password"])
    user = "\\".join(filter(None, (options.get("domain"), facts["username"])))
    login = user and f"{part(user)}{password and ':' + password}@"
    server, port = part(facts["server"]), "" if facts["port"].strip() == "-1" else part(facts["port"])
    instance = options.get("instance") or options.get("instancename")
    # The server tells an instance's port. Only Microsoft's driver prefers one that was changed by hand.
    if instance and (facts["type"] == "MSSQL" or port in ("", "1433")):
        server, port = f"{server}\\{part(instance)}", ""
    start = f"{scheme}://{login}{server}{port and ':' + port}/"
    if scheme.startswith("oracle"):
        return start + (
            f"?service_name={part(database[1:])}" if database.startswith("/") else part(database.lstrip(":"))
        )
    query = []
    if scheme == "postgresql":
        query += [f"sslmode={part(options['sslmode'])}"] if "sslmode" in options else []
        query += (
            [f"options=-csearch_path%3D{part(options['currentschema'])}"]
            if "currentschema" in options
            else []
        )
    return start + part(database) + "?" * bool(query) + "&".join(query)
