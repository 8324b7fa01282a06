"""Whether files that rows are appended to hold any."""

import glob
from pathlib import Path

_MOST_BYTES = 1 << 20  # a larger file has rows
# What may be left of a row whose cells were cleared, in any encoding, and the byte order marks.
_BLANKS = b'\0\t\r ,;"\xef\xbb\xbf\xfe\xff'


def have_no_rows(pieces: list[str], *, headed: bool) -> bool:
    """`pieces` are the parts of an absolute path, between which any text may stand."""
    for file in map(Path, glob.iglob("*".join(map(glob.escape, pieces)), include_hidden=True)):  # noqa: PTH207
        if not file.is_file() or file.stat().st_size > _MOST_BYTES:
            return False
        if sum(bool(line.strip(_BLANKS)) for line in file.read_bytes().split(b"\n")) > headed:
            return False
    return True
