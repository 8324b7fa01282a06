"""What a sink reports once it has published. Apart from `runtime`, so that reading one needs no Polars."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Delivery:
    """Where a sink's rows went."""

    target: str  # never with a password in it
    rows: int
    waiting: str | None = None  # where they wait instead, if the old target was left as it was
