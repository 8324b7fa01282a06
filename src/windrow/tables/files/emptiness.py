"""Whether a text file that rows are appended to holds any."""

from pathlib import Path

_MOST_BYTES = 1 << 20  # a larger file has rows
# What may be left of a row whose cells were cleared, in any encoding, and the byte order marks.
_BLANKS = b'\0\t\r ,;"\xef\xbb\xbf\xfe\xff'


def has_rows(file: Path, *, headed: bool) -> bool:
    """True also where that cannot be told, as of a pipe."""
    if not file.is_file():
        return file.exists()
    if file.stat().st_size > _MOST_BYTES:
        return True
    return sum(bool(line.strip(_BLANKS)) for line in file.read_bytes().split(b"\n")) > headed
