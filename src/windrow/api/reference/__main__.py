"""`python -m windrow.api.reference docs` writes the reference's pages into that folder, in both languages."""

import sys
from pathlib import Path

from windrow.api.reference.pages import PAGES, page_file
from windrow.language import language

for reader in ("en", "zh"):
    language.set(reader)
    for name, text in PAGES.items():
        Path(sys.argv[1], page_file(name)).write_text(text(), encoding="utf-8", newline="\n")
