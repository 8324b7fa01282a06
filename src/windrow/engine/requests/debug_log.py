"""The debug log: a line for each request that a worker made, on the logger `windrow.requests`."""

import logging

from windrow.engine.graph.build import Graph, Node
from windrow.engine.graph.sites import url_secrets
from windrow.flow.credentials import IN_TEXT

_LOG = logging.getLogger("windrow.requests")


def is_on() -> bool:
    return _LOG.isEnabledFor(logging.DEBUG)


def write(graph: Graph, node: Node, machine: str | None, lines: list[str]) -> None:
    """With secrets, and values named like credentials, hidden."""
    secrets = url_secrets(graph)
    for line in lines:
        for secret, shown in secrets.items():
            line = line.replace(secret, shown)
        for pattern in IN_TEXT:
            line = pattern.sub(r"\1***", line)
        _LOG.debug("%s%s: %s", node.id, f" on {machine}" if machine else "", graph.variables.redact(line))
