"""Setting what a workspace stores for its flows."""

from pathlib import Path

from windrow.flow.workspace import open_workspace


def set_secret(name: str, value: str | None, *, workspace: str | Path | None = None) -> None:
    """Store what `${secret.NAME}` stands for. None removes it."""
    open_workspace(workspace).write("secrets", name, value)


def set_connection(name: str, url: str | None, *, workspace: str | Path | None = None) -> None:
    """Store a database's URL, for steps to name in `db`. None removes it."""
    from windrow.tables.databases.connections import require_url

    if url is not None:
        require_url(url)
    open_workspace(workspace).write("connections", name, url)
