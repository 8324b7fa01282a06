"""What a credential looks like where it was typed into ordinary text."""

import re
from base64 import b64encode
from urllib.parse import quote, quote_plus

HIDDEN_VALUE = "***"
# Hiding anything shorter would garble ordinary words and numbers.
SHORTEST_HIDDEN = 4

HOST_AND_PORT = r"(?P<host>[\w.-]+|\[[\da-fA-F:]+\])(?::(?P<port>\d{1,5}))?"
# The login ends at the last @, so a password typed with @, / or # in it still works.
LOGIN_AND_HOST = rf"(?:(?P<login>(?:(?P<user>[^:/]*):)?(?P<password>.*))@)?{HOST_AND_PORT}"

CREDENTIAL = re.compile(r"pass(?:word|wd)?\b|pwd|secret|token|api.?key|auth(?!or\b)|cookie|密码|口令", re.I)
# A database's password may hold a slash. In a web address, that would begin the path.
_URL_PASSWORD = re.compile(r"(://[^/:@\s]*:)([^/\s]+)(?=@)")
_DATABASE_PASSWORD = re.compile(r"((?<![a-z\d+])(?!https?:)[a-z][a-z\d+]*+://[^/:@\s]*:)(\S+)(?=@)", re.I)
# One with spaces. Digits after the colon are a port, and the @ then belongs to later words.
_SPACED_PASSWORD = re.compile(
    r"((?<![a-z\d+])(?!https?:)[a-z][a-z\d+]*+://[\w.%+-]*:)(?!\d+\b|[/\\])([^@\"'\n]{1,100})(?=@)", re.I
)
# Neither runs past the end of a JSON text that holds the URL.
_SERVER_URL = re.compile(r'(?<![a-z\d+])(?!https?:)[a-z][a-z\d+]*+://(?:[^\s"\\]|\\.)+', re.I)
OPTION_PASSWORD = re.compile(r"([?&;](?:\w*(?:password|passwd|pwd)|odbc_connect)=)([^&]+)", re.I)
# In each, the first group leads up to a credential and the second is its value.
IN_TEXT = (
    _DATABASE_PASSWORD,
    _URL_PASSWORD,
    re.compile(rf"((?:^|[?&])[^=&?\s]*(?:{CREDENTIAL.pattern})[^=&\s]*=)([^&#\s{{}}$]+)(?=$|[&#\s])", re.I),
    re.compile(rf'("[^"]*(?:{CREDENTIAL.pattern})[^"]*"\s*:\s*")([^"{{}}]+)', re.I),
)
# What is hidden in rows is lost to their reader, so there a name must end in one of these, as a whole word.
_CERTAIN_NAME = re.compile(
    r"(?:pass_?(?:word|wd|phrase)|pwd|secret|authorization|cookies?|credentials?|jwt|[cx]srf"
    r"|(?:api|access|app|secret|private)_?key|(?:access|auth|api|refresh|bearer|session|login|bot|[cx]srf\w*)_?token"
    r"|密码|口令|令牌|密钥)[_\d]*$"
)
# A token may also be a coin's name or a record's, and that of a page is a cursor.
_POSSIBLE_NAME = re.compile(
    r"(?:(?<!page_)(?<!page)(?<!next_)(?<!continuation_)token|(?:^|_)(?:auth|pass))[_\d]*$"
)


def basic_authorization(login: bytes) -> str:
    """The Authorization header for a login, which is user:password."""
    return f"Basic {b64encode(login).decode()}"


def names_credential(name: str) -> bool:
    return bool(_CERTAIN_NAME.search(_words(name)))


def may_name_credential(name: str) -> bool:
    return bool(_POSSIBLE_NAME.search(_words(name)))


def _words(name: str) -> str:
    return re.sub(r"\W+|(?<=[a-z])(?=[A-Z])", "_", name).lower()


def is_opaque(value: str) -> bool:
    """Whether a value is too long or odd to turn up in other text by chance."""
    mixed = any(map(str.isdigit, value)) and any(map(str.isalpha, value))
    return len(value) >= (8 if mixed else 12) and not (value.isdigit() and len(value) < 16)


def url_spellings(value: str) -> list[str]:
    """The forms that a value takes in text and in addresses."""
    return list(dict.fromkeys([value, quote(value), quote(value, safe=""), quote_plus(value)]))


def hidden_form(spelling: str) -> str:
    """What stands for a token's spelling, which may begin with the "=" that marks it."""
    return "=" + HIDDEN_VALUE if spelling.startswith("=") else HIDDEN_VALUE


def hide_passwords(text: str) -> str:
    """The text with *** for the password of each URL in it."""
    text = _SERVER_URL.sub(lambda url: OPTION_PASSWORD.sub(r"\1***", url[0]), text)
    for password in (_SPACED_PASSWORD, _DATABASE_PASSWORD, _URL_PASSWORD):
        text = password.sub(r"\1***", text)
    return text
