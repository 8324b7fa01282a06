"""The listings as the files that people get: bills, web pages, Word documents, PDFs and archives."""

import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import polars as pl

_WORD = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
_LINKS = "http://schemas.openxmlformats.org/package/2006/relationships"
_MAIN_PART = (
    '<Relationship Id="rId1" Target="word/document.xml" '
    'Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/officeDocument"/>'
)
_ROWS_PER_PAGE = 45
_ROWS_PER_MEMBER = 500


def bill(rows: pl.DataFrame, path: Path) -> None:
    """In GBK, with three lines above the table and two below."""
    above = "房源交易明细\n账号：[0000-1]\n起始日期：[2019-01-01] 终止日期：[2024-06-23]\n"
    below = f"共{rows.height}笔记录\n导出时间：[2024-06-24 09:00:00]\n"
    path.write_bytes((above + rows.write_csv() + below).encode("gbk"))


def _marked_up(rows: pl.DataFrame, line: str, cell: str) -> str:
    return "".join(line.format("".join(map(cell.format, row))) for row in [rows.columns, *rows.rows()])


def web_page(rows: pl.DataFrame, path: Path) -> None:
    table = _marked_up(rows, "<tr>{}</tr>\n", "<td>{}</td>")
    path.write_text(f'<meta charset="utf-8"><h1>房源</h1><table>{table}</table>', "utf-8")


def word_document(rows: pl.DataFrame, path: Path) -> None:
    table = _marked_up(rows, "<w:tr>{}</w:tr>", "<w:tc><w:p><w:r><w:t>{}</w:t></w:r></w:p></w:tc>")
    body = f'<w:document xmlns:w="{_WORD}"><w:body><w:tbl>{table}</w:tbl></w:body></w:document>'
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", body)
        archive.writestr("_rels/.rels", f'<Relationships xmlns="{_LINKS}">{_MAIN_PART}</Relationships>')


def archive(rows: pl.DataFrame, path: Path) -> None:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as members:
        for number, part in enumerate(rows.iter_slices(_ROWS_PER_MEMBER)):
            members.writestr(f"{number:05}.csv", part.write_csv())


def pdf(rows: pl.DataFrame, path: Path) -> None:
    """One ruled table of ASCII text, with its header on every page."""
    pages = [_page([rows.columns, *part.rows()]) for part in rows.iter_slices(_ROWS_PER_PAGE)]
    kids = " ".join(f"{3 + 2 * number} 0 R" for number in range(len(pages)))
    font = "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Count {len(pages)}/Kids[{kids}]>>"]
    for page in pages:
        objects += [
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]{font}/Contents {len(objects) + 2} 0 R>>",
            f"<</Length {len(page)}>>stream\n{page}\nendstream",
        ]
    text, places = "%PDF-1.4\n", ""
    for number, each in enumerate(objects, 1):
        places += f"{len(text):010} 00000 n \n"
        text += f"{number} 0 obj{each}\nendobj\n"
    size = len(objects) + 1
    end = f"trailer<</Size {size}/Root 1 0 R>>\nstartxref\n{len(text)}\n%%EOF"
    path.write_bytes(f"{text}xref\n0 {size}\n0000000000 65535 f \n{places}{end}".encode())


def _page(lines: list) -> str:
    return "\n".join(
        f"{x} {y} 100 16 re S BT/F 9 Tf {x + 4} {y + 5} Td({cell})Tj ET"
        for y, line in zip(range(780, 0, -16), lines, strict=False)
        for x, cell in zip(range(45, 595, 100), line, strict=False)
    )


def names(rows: pl.DataFrame, path: Path) -> None:
    """Without 朝, whose sound depends on its neighbours."""
    rows.select("id", name=pl.col("estate").str.strip_chars().str.replace_all("朝", "晨")).write_csv(path)


def notices(rows: pl.DataFrame, path: Path) -> None:
    text = "一、项目名称：{}\n二、中标信息\n供应商地址：{}\n中标（成交）金额：{}万元。\n公告日期：{}"
    rows.select("id", text=pl.format(text, "title", "address", "price", "listed")).write_csv(path)


def database(rows: pl.DataFrame, path: Path) -> None:
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("drop table if exists listings")
        db.execute(f"create table listings (id integer primary key, {' text, '.join(rows.columns[1:])} text)")
        db.executemany(f"insert into listings values ({', '.join('?' * rows.width)})", rows.rows())


def next_day(rows: pl.DataFrame) -> pl.DataFrame:
    """A tenth of the rows are gone, a tenth are new, and a tenth have another price."""
    number = pl.col("id").cast(pl.Int64)
    return rows.with_columns(
        id=pl.when(number % 10 == 0).then(number + rows.height).otherwise(number).cast(pl.String),
        price=pl.when(number % 10 == 1).then("1" + pl.col("price")).otherwise("price"),
    )
