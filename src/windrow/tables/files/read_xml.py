"""Reads XML as a stream: a row per record element, with its attributes and children as columns."""

from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain
from typing import Any
from xml.parsers import expat

from windrow.errors import did_you_mean
from windrow.language import tr
from windrow.tables.files import decoding, paths
from windrow.tables.files.records import Part, Record, settled
from windrow.tables.files.table import Batch, Table

MAX_DEPTH = 100
Place = tuple[str, ...]  # the names of an element's ancestors, and its own


class _Node:
    """A place in the document, and what the elements there are like."""

    def __init__(self, place: Place) -> None:
        self.place, self.count, self.has_attributes = place, 0, False
        self.children: dict[str, _Node] = {}  # by name, as it is written


class XmlTable(Table):
    def batches(self, position: Any) -> Iterator[Batch]:
        skip = position or 0
        for batch in settled(self._parts(self._record_places()), sample=False):
            if unread := min(batch.rows.height, max(0, batch.position - skip)):
                yield Batch(batch.rows.tail(unread), batch.position)

    def _survey(self) -> tuple[Counter[Place], set[Place]]:
        """How many elements each place has, and the places whose elements have attributes or children."""
        nodes: list[_Node] = []
        stack = [_Node(())]

        def start(name: str, attributes: dict[str, str]) -> None:
            node = stack[-1].children.get(name)
            if node is None:
                node = stack[-1].children[name] = _Node((*stack[-1].place, _local(name)))
                nodes.append(node)
                if len(node.place) > MAX_DEPTH:
                    deep = tr(f"elements nest over {MAX_DEPTH} deep.", f"元素嵌套超过 {MAX_DEPTH} 层。")
                    raise paths.unreadable(self.path, deep)
            node.count += 1
            if attributes:
                node.has_attributes = True
            stack.append(node)

        parser = expat.ParserCreate("utf-8")
        parser.StartElementHandler, parser.EndElementHandler = start, lambda name: stack.pop()
        for _ in self._feed(parser):
            pass
        counts = Counter[Place]()
        for node in nodes:
            counts[node.place] += node.count
        return counts, {node.place for node in nodes if node.children or node.has_attributes}

    def _record_places(self) -> set[Place]:
        """The named elements; else the outermost that repeat and have parts."""
        counts, compound = self._survey()
        if wanted := self.reading.records:
            ending = tuple(map(_local, wanted.strip("/").split("/")))
            if found := {place for place in counts if place[-len(ending) :] == ending}:
                return found
            missing = tr(f"it has no element <{wanted}>.", f"其中没有 <{wanted}> 元素。")
            raise paths.unreadable(self.path, missing + did_you_mean(wanted, (p[-1] for p in counts)))
        repeated = [place for place, count in counts.items() if count > 1]
        children: list[Place] = [place for place in counts if len(place) == 2]
        if not children and not compound:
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

    def _parts(self, places: set[Place]) -> Iterator[Part]:
        outside: list[str] = []
        inside: list[tuple[dict[str, Any], int]] = []  # an open element's values, and where its text starts
        texts: list[str] = []
        records: list[Record] = []
        lines: list[int] = []

        def start(name: str, attributes: dict[str, str]) -> None:
            if not inside:
                if (*outside, _local(name)) not in places:
                    outside.append(_local(name))
                    return
                lines.append(parser.CurrentLineNumber)
                texts.clear()
            if attributes:
                given = attributes.items()
                attributes = {
                    _local(key): item for key, item in given if not key.startswith(("xmlns", "xsi:"))
                }
            inside.append((attributes, len(texts)))

        def end(name: str) -> None:
            if not inside:
                outside.pop()
                texts.clear()
                return
            values, first = inside.pop()
            text = "".join(texts[first:])
            del texts[first:]
            if values and text.strip():
                values["#text"] = text.strip()
            value, key = values or text or None, _local(name)
            if not inside:
                records.append(values or ({key: text} if text else {}))
            elif key not in (siblings := inside[-1][0]):
                siblings[key] = value
            elif type(siblings[key]) is list:
                siblings[key].append(value)
            else:
                siblings[key] = [siblings[key], value]

        parser = expat.ParserCreate("utf-8")
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = start, end
        parser.CharacterDataHandler = texts.append
        done = 0
        for _ in self._feed(parser):
            done += len(records)
            yield Part(records, lines[: len(records)], done, [])
            if not inside:
                texts.clear()
            records, lines = [], lines[len(records) :]

    def _feed(self, parser: expat.XMLParserType) -> Iterator[None]:
        def refuse(name: str, *details: Any) -> None:
            cause = tr(
                f"it uses the entity &{name};, and entities are not read.", f"不支持其中的实体 &{name};。"
            )
            raise paths.unreadable(self.path, cause)

        parser.EntityDeclHandler = parser.SkippedEntityHandler = refuse
        try:
            for block in chain(decoding.xml_blocks(self.path, self.reading.encoding), [b""]):
                parser.Parse(block, not block)
                yield
        except expat.ExpatError as error:
            raise paths.unreadable(self.path, decoding.not_xml(error)) from error


@lru_cache(maxsize=4096)
def _local(name: str) -> str:
    return name.rpartition(":")[2]
