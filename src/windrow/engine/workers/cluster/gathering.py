"""Putting a bundle's answers into replies: few of them, but none late and none too large."""

import time
from collections.abc import Iterator
from queue import Empty, SimpleQueue

from msgspec.structs import replace

from windrow.engine.workers.cluster.messages import Answer
from windrow.engine.workers.cluster.tenancy import Outcome

# An answer waits for others of its bundle for this share of the time that it took, or this long at most.
_LINGER_SHARE, _LINGER_SECONDS = 0.1, 0.05
# A reply holds less than twice this. RabbitMQ 4 takes 16 MB.
_PIECE_BYTES = 4 << 20


def gathered(outcomes: SimpleQueue[Outcome], units: int) -> Iterator[tuple[list[Answer], str | None, bool]]:
    """For each reply: its answers, why units were lost if any were, and whether it is the last."""
    began = time.monotonic()
    answers: list[Answer] = []
    size, loss, due = 0, None, None
    while units:
        try:
            outcome = outcomes.get(timeout=None if due is None else max(0, due - time.monotonic()))
        except Empty:
            yield answers, loss, False
            answers, size, due = [], 0, None
            continue
        units -= 1
        if not isinstance(outcome, Answer):
            loss = outcome or loss
            continue
        now = time.monotonic()
        due = due or now + min(_LINGER_SHARE * (now - began), _LINGER_SECONDS)
        for piece in _pieces(outcome):
            if size >= _PIECE_BYTES:
                yield answers, loss, False
                answers, size = [], 0
            answers.append(piece)
            size += len(piece.body)
    yield answers, loss, True


def _pieces(answer: Answer) -> Iterator[Answer]:
    for start in range(0, len(answer.body), _PIECE_BYTES):
        end = start + _PIECE_BYTES
        yield replace(answer, body=answer.body[start:end], start=start, last=end >= len(answer.body))
