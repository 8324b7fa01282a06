"""What several endpoints send and receive."""

from pydantic import BaseModel, ConfigDict

from windrow.errors import WindrowError


class Model(BaseModel):
    # A field with a default is always sent, so the generated types may rely on it.
    model_config = ConfigDict(json_schema_serialization_defaults_required=True)


class Missing(WindrowError):
    """What was asked for does not exist."""


class Conflict(WindrowError):
    """The request was made for a state of things that has since changed."""


class Unapproved(WindrowError):
    """The flow does things that the user has not agreed to."""


class Unsound(WindrowError):
    """It was not saved, as it could not be read back."""


Cell = str | None


class Origin(Model):
    page: str
    each: str | None = None
    selector: str | None = None  # an article's parts have none, nor has a column that came late
    record: int = 0  # which match of `each`
    value: str | None = None  # as it was read


class FailedRow(Model):
    step: str
    row: int | None
    place: str  # in words, by its file if it has one
    cause: str
    input: dict[str, Cell]
    page: str | None


class StepCounts(Model):
    rows_in: int = 0
    filtered: int = 0
    failed: int = 0
    emitted: int = 0
    seconds: float = 0
    counters: dict[str, int | float] = {}
