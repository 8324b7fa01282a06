"""Reads XML as a stream: a row per record element, with its attributes and children as columns."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import Any
from xml.parsers import expat

from windrow.errors import did_you_mean
from windrow.language import tr
from windrow.tables.files import decoding, paths
from windrow.tables.files.records import Record, settle_types, to_frame
from windrow.tables.files.table import Batch, Table

MAX_DEPTH = 100
Place = tuple[str, ...]  # the names of an element's ancestors, and its own


@dataclass
class _Element:
    line: int
    values: dict[str, list[Any]]
    text: list[str] = field(default_factory=list)

    def value(self) -> Any:
        text = "".join(self.text)
        if not self.values:
            return text or None
        found = {name: items[0] if len(items) == 1 else items for name, items in self.values.items()}
        return found | {"#text": text.strip()} if text.strip() else found


class XmlTable(Table):
    def batches(self, position: Any) -> Iterator[Batch]:
        places = self._record_places()
        types = settle_types(records for records, _ in self._records(places))
        done, skip = 0, position or 0
        for records, lines in self._records(places):
            start, done = max(0, skip - done), done + len(records)
            if start < len(records):
                yield Batch(to_frame(records[start:], lines[start:], types), done)

    def _record_places(self) -> set[Place]:
        """The named elements; else the outermost that repeat and have parts."""
        counts, compound, stack = Counter[Place](), set[Place](), list[Place]([()])

        def start(name: str, attributes: dict[str, str]) -> None:
            place = (*stack[-1], _local(name))
            if len(place) > MAX_DEPTH:
                deep = tr(f"elements nest over {MAX_DEPTH} deep.", f"元素嵌套超过 {MAX_DEPTH} 层。")
                raise paths.unreadable(self.path, deep)
            counts[place] += 1
            compound.add(place if attributes else stack[-1])
            compound.add(stack[-1])
            stack.append(place)

        parser = expat.ParserCreate("utf-8")
        parser.StartElementHandler, parser.EndElementHandler = start, lambda name: stack.pop()
        for _ in self._feed(parser):
            pass
        if wanted := self.reading.records:
            ending = tuple(map(_local, wanted.strip("/").split("/")))
            if found := {place for place in counts if place[-len(ending) :] == ending}:
                return found
            missing = tr(f"it has no element <{wanted}>.", f"其中没有 <{wanted}> 元素。")
            raise paths.unreadable(self.path, missing + did_you_mean(wanted, (p[-1] for p in counts)))
        repeated = [place for place, count in counts.items() if count > 1]
        children: list[Place] = [place for place in counts if len(place) == 2]
        if not children and not compound - {()}:
            return set()
        candidates = [place for place in repeated if place in compound]
        # With one record, it is the root's only child, or else the root itself.
        candidates = candidates or (children if len(children) == 1 else [next(iter(counts))])
        best = min(candidates, key=lambda place: (len(place), -counts[place]))
        if any(place[: len(best)] != best and place != best[: len(place)] for place in counts):
            self.reading.warn(
                tr(
                    f'The rows were taken from <{best[-1]}>, and the rest left out. "records" names another.',
                    f"已从 <{best[-1]}> 读取各行，其余内容未读取。可用“records”指定其他元素。",
                )
            )
        return {best}

    def _records(self, places: set[Place]) -> Iterator[tuple[list[Record], list[int]]]:
        outside: list[str] = []
        inside: list[_Element] = []
        records: list[Record] = []
        lines: list[int] = []

        def start(name: str, attributes: dict[str, str]) -> None:
            if inside or (*outside, _local(name)) in places:
                given = attributes.items()
                values = {_local(key): [item] for key, item in given if not key.startswith(("xmlns", "xsi:"))}
                inside.append(_Element(parser.CurrentLineNumber, values))
            else:
                outside.append(_local(name))

        def end(name: str) -> None:
            if not inside:
                outside.pop()
                return
            element = inside.pop()
            value = element.value()
            if inside:
                inside[-1].values.setdefault(_local(name), []).append(value)
            else:
                records.append(value if isinstance(value, dict) else {_local(name): value} if value else {})
                lines.append(element.line)

        parser = expat.ParserCreate("utf-8")
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = start, end
        parser.CharacterDataHandler = lambda text: inside[-1].text.append(text) if inside else None
        for _ in self._feed(parser):
            yield records, lines
            records, lines = [], []

    def _feed(self, parser: expat.XMLParserType) -> Iterator[None]:
        def refuse(name: str, *details: Any) -> None:
            cause = tr(
                f"it uses the entity &{name};, and entities are not read.", f"不支持其中的实体 &{name};。"
            )
            raise paths.unreadable(self.path, cause)

        parser.EntityDeclHandler = parser.SkippedEntityHandler = refuse
        try:
            for block in chain(decoding.utf8_blocks(self.path, self.reading.encoding), [b""]):
                parser.Parse(block, not block)
                yield
        except expat.ExpatError as error:
            cause = tr(f"it is not well-formed XML: {error}", f"不是格式正确的 XML：{error}")
            raise paths.unreadable(self.path, cause) from error


def _local(name: str) -> str:
    return name.rpartition(":")[2]
