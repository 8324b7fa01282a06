import atexit
import os
import shutil
import tempfile

import pytest

# Before Windrow is imported, and for the processes that tests start.
os.environ["WINDROW_LANG"] = "en"
os.environ.pop("WINDROW_WORKSPACE", None)
os.environ["XDG_STATE_HOME"] = tempfile.mkdtemp(prefix="windrow-state-")  # the targets' locks
atexit.register(shutil.rmtree, os.environ["XDG_STATE_HOME"], ignore_errors=True)

pytest_plugins = [
    "support.markers",
    "support.documents",
    "support.flows",
    "support.mail",
    "support.servers",
    "support.redis_server",
    "support.sites",
    "support.tls",
]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"A test may not skip in CI: {report.longrepr}"
    return report
