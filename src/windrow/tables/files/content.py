"""What a file is by its content, whatever its name says."""

import re
import zipfile
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from windrow.language import Text
from windrow.tables.files import decoding


class Kind(NamedTuple):
    format: str  # the name of the format that would read it
    label: Text
    extensions: tuple[str, ...] = ()
    start: bytes | None = None  # a pattern
    is_text: bool = False


PAGE_EXTENSIONS = (".html", ".htm", ".xhtml", ".mht", ".mhtml")
OLE = b"\xd0\xcf\x11\xe0"

WORKBOOK = Kind("excel", Text("a workbook", "工作簿"))
SPREADSHEET_ML = Kind("excel", Text("an XML workbook", "XML 工作簿"), is_text=True)
FLAT_ODS = Kind("excel", Text("an XML OpenDocument workbook", "XML 格式的 OpenDocument 工作簿"), is_text=True)
XML_WORKBOOKS = (SPREADSHEET_ML, FLAT_ODS)
HTML = Kind("html", Text("a web page", "网页"), is_text=True)
MHTML = Kind("html", Text("a web archive", "单文件网页"), is_text=True)
XML = Kind("xml", Text("XML", "XML"), is_text=True)
JSON = Kind("json", Text("JSON", "JSON"), is_text=True)
ZIP = Kind("zip", Text("a zip archive", "zip 压缩包"), (".zip",))
TAR = Kind("tar", Text("a tar archive", "tar 包"), (".tar", ".tgz"), rb".{257}ustar[\0 ]")
GZIP = Kind("gzip", Text("a gzip file", "gzip 压缩文件"), (".gz",), rb"\x1f\x8b\x08")
BZIP2 = Kind("bz2", Text("a bzip2 file", "bzip2 压缩文件"), (".bz2",), rb"BZh[1-9](1AY&SY|\x17rE8P)")
XZ = Kind("xz", Text("an xz file", "xz 压缩文件"), (".xz",), rb"\xfd7zXZ\0")
ARCHIVES = (ZIP, TAR, GZIP, BZIP2, XZ)
_DOCX = Kind("docx", Text("a Word document", "Word 文档"), (".docx", ".docm"))
_DOC = Kind("doc", Text("an old Word or WPS document", "旧版 Word 或 WPS 文档"), (".doc", ".wps"))
_SLIDES = Kind("pptx", Text("a presentation", "演示文稿"), (".pptx", ".ppt", ".dps", ".odp"))
_ODT = Kind("odt", Text("an OpenDocument text", "OpenDocument 文档"), (".odt",))
_OFD = Kind("ofd", Text("an OFD document", "OFD 文档"), (".ofd",))
_NUMBERS = Kind(
    "numbers", Text("an Apple Numbers or Pages file", "Apple Numbers 或 Pages 文件"), (".numbers",)
)
_KINDS = (
    *ARCHIVES,
    *(_DOCX, _DOC, _SLIDES, _ODT, _OFD, _NUMBERS),
    Kind("pdf", Text("a PDF document", "PDF 文档"), (".pdf",), rb"(\xef\xbb\xbf)?\s*%PDF-\d"),
    Kind("parquet", Text("a Parquet file", "Parquet 文件"), (), rb"PAR1\x15"),
    Kind(
        "picture",
        Text("a picture", "图片"),
        (".png", ".jpg", ".jpeg", ".gif", ".tif", ".tiff", ".webp", ".bmp"),
        rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|RIFF....WEBP|BM....\0\0\0\0",
    ),
    Kind("rar", Text("a RAR archive", "RAR 压缩包"), (".rar",), rb"Rar!\x1a\x07"),
    Kind("7z", Text("a 7z archive", "7z 压缩包"), (".7z",), rb"7z\xbc\xaf\x27\x1c"),
    Kind("zstd", Text("a Zstandard file", "Zstandard 压缩文件"), (".zst",), rb"\x28\xb5\x2f\xfd"),
    Kind("rtf", Text("an RTF document", "RTF 文档"), (".rtf",), rb"\{\\rtf1"),
    Kind(
        "sqlite",
        Text("a SQLite database", "SQLite 数据库"),
        (".sqlite", ".sqlite3", ".db"),
        rb"SQLite format 3\0",
    ),
    Kind("duckdb", Text("a DuckDB database", "DuckDB 数据库"), (".duckdb",), rb".{8}DUCK.\0\0"),
    Kind("access", Text("an Access database", "Access 数据库"), (".mdb", ".accdb"), rb"\0\x01\0\0Standard "),
    Kind(
        "dbf", Text("a dBase table", "dBase 表"), (".dbf",), rb"[\x03\x30\x83].[\x01-\x0c][\x01-\x1f].{8}\0\0"
    ),
    Kind("arrow", Text("an Arrow file", "Arrow 文件"), (".arrow", ".feather"), rb"ARROW1\0"),
    Kind("avro", Text("an Avro file", "Avro 文件"), (".avro",), rb"Obj\x01"),
    Kind("spss", Text("an SPSS file", "SPSS 文件"), (".sav",), rb"\$FL[23]@"),
    Kind("stata", Text("a Stata file", "Stata 文件"), (".dta",), rb"<stata_dta>"),
)
_PACKAGES = {
    "xl/workbook.xml": WORKBOOK,
    "xl/workbook.bin": WORKBOOK,
    "word/document.xml": _DOCX,
    "ppt/presentation.xml": _SLIDES,
    "ofd.xml": _OFD,
    "index/document.iwa": _NUMBERS,
}
_PROLOG = rb"(?is)\s*(?:<\?.*?\?>\s*|<!--.*?-->\s*)*+"
_TEXTS = (
    (_PROLOG + rb"<(\w+:)?Workbook\b[^>]*urn:schemas-microsoft-com:office:spreadsheet", SPREADSHEET_ML),
    (_PROLOG + rb"<office:document\s[^>]*opendocument\.spreadsheet", FLAT_ODS),
    (
        rb"(?is)\s*(?=[\w-]+: )(?=.{0,600}?MIME-Version:).{0,1000}?Content-Type:\s*(multipart|text/html)",
        MHTML,
    ),
    (rb"(?is)\s*(?=<\?xml)" + _PROLOG[5:] + rb"<(?!html|!doctype html)", XML),
    (
        _PROLOG
        + rb"<(!doctype html|html|head|meta|body|style|link|script|title|table|div|center|form|h\d|p)[\s>]",
        HTML,
    ),
    (rb'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:', JSON),
)


def of(path: Path, encoding: str | None = None) -> Kind | None:
    """None for plain text, and for what is not known."""
    if kind := of_binary(path):
        return kind
    head = next(decoding.utf8_blocks(path, encoding, size=4096), b"")[:8192]
    return next((kind for pattern, kind in _TEXTS if re.match(pattern, head)), None)


def of_binary(path: Path) -> Kind | None:
    with path.open("rb") as file:
        head = file.read(512)
    if head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return _of_zip(path)
    if head.startswith(OLE):
        return _of_ole(path.read_bytes())
    return next((kind for kind in _KINDS if kind.start and re.match(kind.start, head, re.DOTALL)), None)


def by_extension(path: Path) -> Kind | None:
    """Among the kinds that are no text."""
    return next((kind for kind in _KINDS if path.suffix.lower() in kind.extensions), None)


def _of_zip(path: Path) -> Kind | None:
    """None if it is damaged: its name must then say what it was."""
    with suppress(zipfile.BadZipFile, RuntimeError, ValueError), zipfile.ZipFile(path) as archive:
        names = {name.replace("\\", "/").lower() for name in archive.namelist()}
        if {"mimetype", "content.xml"} <= names:
            with archive.open("mimetype") as file:
                stated = file.read(100)
            return WORKBOOK if b"spreadsheet" in stated else _SLIDES if b"presentation" in stated else _ODT
        return next((kind for name, kind in _PACKAGES.items() if name in names), ZIP)
    return None


def _of_ole(data: bytes) -> Kind:
    """By the names of its streams."""
    for stream, kind in (("WordDocument", _DOC), ("PowerPoint Document", _SLIDES)):
        if f"{stream}\0".encode("utf-16-le") in data and not _starts_as_workbook(data):
            return kind
    return WORKBOOK


def _starts_as_workbook(data: bytes) -> bool:
    """A workbook may have a document embedded in it."""
    return data[512:520] == b"\x09\x08\x10\x00\x00\x06\x05\x00"
