"""A file is what its content says, and an archive is a folder."""

import base64
import bz2
import gzip
import io
import lzma
import tarfile

import pytest
from support.exports import zipped

from windrow.errors import WindrowError
from windrow.tables import frames
from windrow.tables.files import archives, decoding

CSV = "代码,名称\n007,溪山面馆\n012,松风文具\n"
ROWS = [{"代码": "007", "名称": "溪山面馆"}, {"代码": "012", "名称": "松风文具"}]
TABLE = '<table><tr><th>代码<th>名称<tr><td>007<td>溪山<b>面馆</b><tr><td>="012"<td>&nbsp;松风文具</table>'
MHTML = (
    'MIME-Version: 1.0\nContent-Type: multipart/related; boundary="b"\n\n--b\nContent-Type: text/html\n'
    f"Content-Transfer-Encoding: base64\n\n{base64.b64encode(TABLE.encode('gbk')).decode()}\n--b--\n"
)
XML_2003 = """

<?xml version="1.0"?><Workbook xmlns="urn:schemas-microsoft-com:office:spreadsheet"
 xmlns:ss="urn:schemas-microsoft-com:office:spreadsheet">
<Styles><Style ss:ID="z"><NumberFormat ss:Format="000"/></Style></Styles><Worksheet ss:Name="s"><Table>
<Row><Cell ss:MergeAcross="2"><Data ss:Type="String">名录</Data></Cell></Row>
<Row ss:Index="3"><Cell ss:Index="2"><Data ss:Type="String">代码</Data></Cell><Cell><Data ss:Type="String">名称</Data></Cell></Row>
<Row><Cell/><Cell ss:StyleID="z"><Data ss:Type="Number">7</Data></Cell><Cell><Data ss:Type="String">溪山面馆</Data></Cell></Row>
<Row><Cell/><Cell><Data ss:Type="String">012</Data></Cell><Cell><Data ss:Type="String">松风文具</Data></Cell></Row>
</Table></Worksheet></Workbook>"""


def tarred(name, content):
    data, member = io.BytesIO(), tarfile.TarInfo(name)
    member.size = len(content)
    with tarfile.open(fileobj=data, mode="w:gz") as archive:
        archive.addfile(member, io.BytesIO(content))
    return data.getvalue()


CONTENTS = {
    "html": TABLE,
    "html in gbk": f"<html><script>'<table>'</script><body>{TABLE}".encode("gbk"),
    "html in utf-16": TABLE.encode("utf-16"),
    "html in a frame": f"<table><tr><td><table><tr><td>名录</table><tr><td>{TABLE}</table>",
    "mhtml": MHTML,
    "xml of 2003": XML_2003,
    "zip": zipped({"账单/a.csv": CSV, "账单/说明.txt": "hello", "__MACOSX/账单/._a.csv": "\0"}),
    "zip in a zip": zipped({"b.zip": zipped({"a.xls": TABLE})}),
    "tar.gz": tarred("a.csv", CSV.encode()),
}


@pytest.mark.parametrize("kind", CONTENTS)
@pytest.mark.parametrize("name", ["a.xls", "a.csv", "a.html", "download"])
def test_the_name_does_not_matter(desk, name, kind):
    assert desk.read(name, CONTENTS[kind]) == ROWS


@pytest.mark.parametrize(("ending", "module"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_compressed_files(desk, ending, module):
    assert desk.read(f"a.csv.{ending}", module.compress(CSV.encode("gbk"))) == ROWS
    assert desk.read("b.csv", module.compress(CSV.encode())) == ROWS
    with pytest.raises(WindrowError, match=rf"c\.csv\.{ending}: it cannot be unpacked"):
        desk.read(f"c.csv.{ending}", module.compress(CSV.encode())[:-12])


def test_a_pages_tables_are_its_sheets(desk):
    spans = """<table><tfoot><tr><td>注：虚构</tfoot><tr><th rowspan=2>地区<th colspan=2>产量<tr><th>春<th>秋
    <tr><td rowspan=2>青州<td>1<span hidden>9</span><td>2<tr><td colspan=2>停<br>产</table>"""
    desk.put("a.html", f"<table><tr><td>首页<td>关于</table>{TABLE}{spans}")
    assert desk.read("a.html") == ROWS
    assert desk.read("a.html", sheet="3") == [
        {"地区": "青州", "产量_春": "1", "产量_秋": "2"},
        {"地区": "青州", "产量_春": "停\n产", "产量_秋": None},
    ]
    assert desk.read("a.txt", TABLE) == [{"line": TABLE}]


def test_a_saved_pages_cells_are_what_a_reader_sees(desk):
    page = """<style>i.x {display: none}</style><table><tr><th>名称<th hidden>id<th>数值
    <tr><td><h4>青禾</h4>分部<td style="display:none">1<td>3.2×10<sup>4</sup>
    <tr hidden><td>远帆<td hidden>2<td>1<i class="x">9</i>5</table>"""
    assert desk.read("a.html", page) == [
        {"名称": "青禾\n分部", "数值": "3.2×10⁴"},
        {"名称": "远帆", "数值": "15"},
    ]
    assert [row["id"] for row in desk.read("a.xls", page)] == ["1", "2"]


@pytest.mark.parametrize(
    ("content", "named"),
    [
        (b"Rar!\x1a\x07\x00abc", "RAR"),
        (b"{\\rtf1 a,b}", "RTF"),
        (zipped({"ppt/presentation.xml": ""}), "presentation"),
    ],
)
@pytest.mark.parametrize("options", [{}, {"format": "lines"}])
def test_what_cannot_be_read_is_refused_by_name(desk, content, named, options):
    with pytest.raises(WindrowError, match=named):
        desk.read("a.csv", content, **options)


@pytest.mark.parametrize("name", ["a.pdf", "a.docx", "a.csv.gz", "a.zip", "a.db"])
def test_what_cannot_be_written_is_refused_by_name(flows, name):
    (problem,) = flows.problems(f"- rows: [a]\n- write_file: {name}")
    assert f'"{name.split(".")[-1]}" cannot be written' in problem


def test_gbk_as_windows_writes_it(desk, monkeypatch):
    monkeypatch.setattr(decoding, "BLOCK", 50)
    line = "溪山面馆的价格,".encode("gbk")
    content = "名称,价格\n".encode("gbk") + (line + b"\x805\n") * 500
    content += line + b"\xff\n" + line + "𠮷".encode("gb18030")
    assert [row["价格"] for row in desk.read("a.csv", content)] == ["€5"] * 500 + ["𠮷"]
    assert (len(desk.failed), desk.warnings) == (1, [])
    assert desk.read("a.csv", "名称,价格\n面馆,五".encode("gbk") + b"\x80") == [
        {"名称": "面馆", "价格": "五€"}
    ]


def test_an_archive_is_a_folder(desk):
    data = zipped({"2025/XXXX.csv": CSV + "1,2,3\n", "2025/2.csv": CSV, "../../up.csv": CSV})
    desk.put("in/a.zip", data.replace(b"XXXX", "五月".encode("gbk")))
    assert [row["file"] for row in desk.read("in/a.zip", file_column="file")[::2]] == [
        "2.csv",
        "五月.csv",
        "up.csv",
    ]
    assert desk.failed[0][1].startswith("a.zip/2025/五月.csv, row 4")
    assert desk.read("in/*.zip/2025/2.*") == ROWS
    chunks = desk.chunks("in/a.zip")
    assert [frames.to_dicts(each.rows) for each in desk.chunks("in/a.zip", chunks[1].cursor)] == [ROWS]
    with pytest.raises(WindrowError, match=r"in.a\.zip.3\.csv"):
        desk.read("in/a.zip/3.csv")
    assert desk.listing() == ["in/a.zip"]
    assert not list(desk.folder.rglob("unpacked-*"))


def test_a_file_beside_its_archive_is_read_once(desk):
    desk.put("in/a.csv", CSV)
    desk.put("in/a.zip", zipped({"a.csv": CSV, "b.csv": CSV}))
    assert desk.read("in") == ROWS * 2


def test_limits_on_unpacking(desk, monkeypatch):
    monkeypatch.setattr(archives, "ANY_RATIO_BYTES", 10_000)
    monkeypatch.setattr(archives, "MOST_FILES", 9)
    nested = CSV
    for _ in range(5):
        nested = zipped({"a.zip": nested})
    locked = bytearray(zipped({"a.csv": CSV}))
    locked[locked.index(b"PK\x01\x02") + 8] |= 1
    for content, cause in [
        (zipped({"a.csv": "0" * 900_000}), "100 times"),
        (gzip.compress(b"0" * 900_000), "100 times"),
        (zipped({f"{n}.csv": "" for n in range(10)}), "files"),
        (nested, "nest"),
        (bytes(locked), "password"),
        (zipped({"a.csv": CSV})[:-30], "cannot be unpacked"),
    ]:
        with pytest.raises(WindrowError, match=cause):
            desk.read("a.zip", content)


def test_a_flat_ods_is_a_workbook(desk):
    space = "urn:oasis:names:tc:opendocument:xmlns"
    cell = '<t:table-cell office:value-type="string"><x:p>{}</x:p></t:table-cell>'.format
    rows = "".join(
        f"<t:table-row>{''.join(map(cell, line.split(',')))}</t:table-row>" for line in CSV.split()
    )
    content = f"""<office:document xmlns:office="{space}:office:1.0" xmlns:t="{space}:table:1.0"
    xmlns:x="{space}:text:1.0" office:mimetype="application/vnd.oasis.opendocument.spreadsheet">
    <t:table t:name="s">{rows}</t:table></office:document>"""
    assert desk.read("a.fods", content) == ROWS
