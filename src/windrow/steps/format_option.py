"""The types of the option `format`, whose choices are the formats that can be read or written now."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import GetCoreSchemaHandler, GetJsonSchemaHandler
from pydantic_core import PydanticKnownError, core_schema

from windrow.tables.files.formats import Format
from windrow.tables.files.registry import Formats


@dataclass(frozen=True)
class FormatChoice:
    serves: Callable[[Format], bool]

    def __get_pydantic_core_schema__(self, source: Any, handler: GetCoreSchemaHandler) -> Any:
        return core_schema.no_info_after_validator_function(self._checked, handler(source))

    def __get_pydantic_json_schema__(self, schema: Any, handler: GetJsonSchemaHandler) -> dict[str, Any]:
        return {"enum": self.names(), "type": "string"}

    def names(self) -> list[str]:
        return [format.name for format in Formats() if self.serves(format)]

    def _checked(self, name: str) -> str:
        format = Formats().named(name)
        if not (format and self.serves(format)):
            *others, last = map(repr, self.names())
            raise PydanticKnownError("literal_error", {"expected": f"{', '.join(others)} or {last}"})
        return name


ReadableFormat = Annotated[str, FormatChoice(lambda format: format.readable)]
WritableFormat = Annotated[str, FormatChoice(lambda format: format.writable)]
