"""Another tool's XML file as a tree. Entities are refused, so nothing is fetched or blown up."""

from pathlib import Path
from typing import NoReturn
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from windrow.errors import FlowError, Problem
from windrow.importers.hawk.container import mended, unpacked
from windrow.language import tr
from windrow.tables.files.decoding import utf8_blocks

MAX_BYTES = 100_000_000
MAX_DEPTH = 200


def read_xml(path: Path) -> Element:
    """Raises FlowError, naming the cause and the line."""
    builder, parser, depth = TreeBuilder(), expat.ParserCreate("utf-8"), 0

    def refuse(message: str, line: int | None = None) -> NoReturn:
        raise FlowError(Problem(message, str(path), line)) from None

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal depth
        if (depth := depth + 1) > MAX_DEPTH:
            refuse(tr(f"Its XML is nested over {MAX_DEPTH} deep.", f"XML 嵌套超过 {MAX_DEPTH} 层。"))
        builder.start(tag, attributes)

    def end(tag: str) -> None:
        nonlocal depth
        depth -= 1
        builder.end(tag)

    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler = builder.data
    parser.EntityDeclHandler = lambda *_: refuse(
        tr("It declares XML entities, which are not read.", "文件声明了 XML 实体，不予读取。"),
        parser.CurrentLineNumber,
    )
    try:
        if path.stat().st_size > MAX_BYTES:
            refuse(tr("It is larger than 100 MB.", "文件超过 100 MB。"))
        if not (text := (unpacked(path, MAX_BYTES) or b"".join(utf8_blocks(path, None))).lstrip()):
            refuse(tr("The file is empty.", "文件是空的。"))
        parser.Parse(mended(text), True)
    except OSError as error:
        refuse(tr(f"It cannot be read: {error.strerror}.", f"无法读取：{error.strerror}。"))
    except expat.ExpatError as error:
        cause = expat.ErrorString(error.code)
        refuse(tr(f"This is not well-formed XML: {cause}.", f"XML 格式有误：{cause}。"), error.lineno)
    return builder.close()
