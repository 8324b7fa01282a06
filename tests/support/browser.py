"""For tests that drive a real browser."""

import pytest

from windrow.errors import WindrowError
from windrow.web.browser.program import find_browser

try:
    find_browser()
    _missing = ""
except WindrowError as error:
    _missing = str(error)

needs_browser = pytest.mark.skipif(bool(_missing), reason=_missing)
