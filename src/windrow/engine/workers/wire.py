"""Messages between the coordinator and a worker process, over the worker's standard input and output."""

import os
import struct
from typing import BinaryIO

_HEADER = struct.Struct("<BIQ")  # kind, number, size

JOB, NEWS, UNIT, RESULT, CRASH, PING = range(6)
Message = tuple[int, int, bytes]  # kind, number, body


def take_pipes() -> tuple[BinaryIO, BinaryIO]:
    """In a worker: its input and output, out of the reach of a script's print() and input()."""
    pipes = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    return pipes


def send(stream: BinaryIO, kind: int, number: int, body: bytes) -> None:
    stream.write(_HEADER.pack(kind, number, len(body)) + body)
    stream.flush()


def receive(stream: BinaryIO) -> Message | None:
    """None once the other side is gone."""
    header = stream.read(_HEADER.size)
    if len(header) < _HEADER.size:
        return None
    kind, number, size = _HEADER.unpack(header)
    body = stream.read(size)
    return (kind, number, body) if len(body) == size else None


def address(job: int, payload: bytes) -> bytes:
    return job.to_bytes(4) + payload


def unaddress(body: bytes) -> tuple[int, bytes]:
    return int.from_bytes(body[:4]), body[4:]
