"""Where a database is: a connection's name or a URL, taken apart."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import parse_qsl, quote, unquote

from pydantic import WrapValidator

from windrow.errors import OptionError, WindrowError, did_you_mean
from windrow.flow.credentials import OPTION_PASSWORD
from windrow.flow.params import expand_stored
from windrow.flow.values import Substituted, parts_of
from windrow.flow.workspace import Workspace
from windrow.language import Text, tr

NO_URL = Text(
    "This is no database URL. One looks like mysql://user:password@host/database",
    "这不是数据库 URL。正确的形式如 mysql://用户:密码@主机/数据库",
)
_KINDS = {"mysql": "mysql", "mariadb": "mysql", "postgresql": "postgres", "postgres": "postgres"}
_PORTS = {"mysql": 3306, "postgres": 5432, "mongodb": 27017}
# The login ends at the last @, so a password typed with @, / or # in it still works.
_URL = re.compile(
    r"(?P<scheme>[\w+]+)://(?:(?P<user>[^:/]*)(?::(?P<password>.*))?@)?"
    r"(?P<server>[^/?]*)/?(?P<database>[^?]*)\??(?P<query>.*)",
    re.DOTALL,
)
# But an @ in a login that is given as options, after a whole address, ends nothing.
_LOGIN_OPTIONS = re.compile(
    r"([^?]*://(?:[^?]*@)?[^?/@]*/[^?/@]*)(\?(?:.*&)?\w*(?:password|pwd|user)=.*)", re.I
)


def _as_written(value: Any, as_text: Callable[[Any], str]) -> str:
    return value if isinstance(value, str) else as_text(value)


# The type of a `db` option. Plain `str` would drop the record of what `${...}` put into the text.
Url = Annotated[str, WrapValidator(_as_written)]


@dataclass(frozen=True)
class Address:
    kind: str  # sqlite, mysql, postgres, mongodb, or other
    shown: str  # for messages: no login, no options
    database: str  # for SQLite, the file
    server: str = ""
    user: str = ""
    password: str = field(default="", repr=False)
    options: dict[str, str] = field(default_factory=dict, repr=False)
    url: str = field(default="", repr=False)  # with the login percent-encoded
    folder: Path = Path()  # what files in the options are relative to

    @property
    def identity(self) -> str:
        """Equal for the usual spellings of one server's database."""
        server = re.sub(r"^(localhost|127\.0\.0\.1|\[::1\]|)(?=:|$)", "localhost", self.server.lower())
        server = server.removesuffix(f":{_PORTS.get(self.kind)}")
        where = [self.options[name] for name in ("host", "port", "unix_socket") if name in self.options]
        return " ".join([self.kind, server, *where, self.database])

    def may_exist(self) -> bool:
        return self.kind != "sqlite" or Path(self.database).exists()

    def error(self, cause: object) -> WindrowError:
        """An error that says which database it is about, and never holds the password."""
        text = str(cause).strip()
        written = [quote(self.password, safe=""), *(value for _, value in OPTION_PASSWORD.findall(self.url))]
        for secret in filter(None, (*written, *map(unquote, written))):
            text = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", "***", text)
        return WindrowError(tr(f"Database {self.shown}: {text}", f"数据库 {self.shown}：{text}"))

    def unreachable(self, cause: object) -> WindrowError:
        return self.error(tr(f"cannot connect: {cause}", f"无法连接：{cause}"))

    def lost(self, cause: object) -> WindrowError:
        return self.error(tr(f"the connection was lost: {cause}", f"连接已断开：{cause}"))


def locate(db: str | None, folder: Path, workspace: Workspace) -> Address:
    """The database that a step's `db` option means."""
    if db is None:
        return _file(workspace.database, folder)
    if "://" not in db:
        db, folder = expand_stored(_connection(db, workspace), workspace), workspace.folder
    scheme, _, rest = db.strip().partition("://")
    scheme = scheme.lower()
    if scheme == "sqlite":
        path = rest.removeprefix("/")
        if path in ("", ":memory:"):
            raise _wrong("SQLite needs a file: sqlite:///data.db", "SQLite 需要指定文件：sqlite:///data.db")
        return _file(folder / Path(path).expanduser(), folder)
    found = split_url(with_login_encoded(db).strip())
    if not found:
        raise _wrong(*NO_URL)
    family = scheme.partition("+")[0]
    kind = "mongodb" if family == "mongodb" else _KINDS.get(family, "other")
    user, password, database = (unquote(found[name] or "") for name in ("user", "password", "database"))
    if not database and kind != "other":
        raise _wrong(
            f"The URL names no database. Add one at its end: {scheme}://host/database",
            f"URL 中没有数据库名，请加在末尾：{scheme}://主机/数据库",
        )
    login = ":".join(quote(part, safe="") for part in (user, password)).removesuffix(":")
    place = f"{found['server']}/{found['database']}"
    url = f"{scheme}://{login and login + '@'}{place}{found['query'] and '?' + found['query']}"
    options = dict(parse_qsl(found["query"]))
    return Address(
        kind, f"{scheme}://{place}", database, found["server"], user, password, options, url, folder
    )


def split_url(url: str) -> re.Match[str] | None:
    """Its scheme, user, password, server, database and query, as they are written."""
    if parted := _LOGIN_OPTIONS.fullmatch(url):
        url = parted[1] + parted[2].replace("@", "%40")
    return _URL.fullmatch(url)


def _file(path: Path, folder: Path) -> Address:
    shown = path.relative_to(folder) if path.is_relative_to(folder) else path
    return Address("sqlite", str(shown), str(path.absolute()))


def _connection(name: str, workspace: Workspace) -> str:
    known = workspace.read("connections")
    if name in known:
        return known[name]
    if re.fullmatch(r"[\w -]+", name) and (stand_in := workspace.stand_in("connection", name)):
        return stand_in
    # What is neither a URL nor a name may be another program's connection string, password and all.
    shown = name if re.fullmatch(r"[\w./\\ -]*", name) else "…"
    hint = did_you_mean(name, known)
    if name.lower().endswith((".db", ".sqlite", ".sqlite3")):
        hint = tr(f" For a file, write sqlite:///{shown}", f"如果是文件，请写 sqlite:///{shown}")
    raise _wrong(
        f'"{shown}" is neither a database URL nor the name of a connection.{hint}',
        f"“{shown}”既不是数据库 URL，也不是已保存的连接名。{hint}",
    )


def with_login_encoded(url: str) -> str:
    parts, text = parts_of(url), ""
    for index, part in enumerate(parts):
        if not isinstance(part, Substituted):
            text += part
        elif "://" in text and (
            re.search(r"(?i)[?&]\w*(password|pwd)=$", text)
            or any(isinstance(later, str) and "@" in later for later in parts[index:])
        ):
            text += quote(part.text, safe="")
        else:
            text += part.text
    return text


def _wrong(en: str, zh: str) -> OptionError:
    return OptionError("db", tr(en, zh))
