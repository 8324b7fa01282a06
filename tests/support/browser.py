"""For tests that drive a real browser."""

import pytest

needs_browser = pytest.mark.browser


def require_browser():
    from windrow.errors import WindrowError
    from windrow.web.browser.program import find_browser

    try:
        find_browser()
    except WindrowError as error:
        pytest.skip(str(error))
