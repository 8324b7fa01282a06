from support.workers import workers  # noqa: F401
