"""What a credential looks like where it was typed into ordinary text."""

import re

CREDENTIAL = re.compile(r"pass(?:word|wd)?\b|pwd|secret|token|api.?key|auth(?!or\b)|cookie|密码|口令", re.I)
# A database's password may hold a slash. In a web address, that would begin the path.
_URL_PASSWORD = re.compile(r"(://[^/:@\s]*:)([^/\s]+)(?=@)")
_DATABASE_PASSWORD = re.compile(r"((?<![a-z\d+])(?!https?:)[a-z][a-z\d+]*+://[^/:@\s]*:)(\S+)(?=@)", re.I)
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


def hide_passwords(text: str) -> str:
    """The text with *** for the password of each URL in it."""
    text = _SERVER_URL.sub(lambda url: OPTION_PASSWORD.sub(r"\1***", url[0]), text)
    for password in (_DATABASE_PASSWORD, _URL_PASSWORD):
        text = password.sub(r"\1***", text)
    return text
