from support.installed import plain, plain_environment  # noqa: F401
