import re
from urllib.parse import quote

from support.sites import Raw, Reply

import windrow
from windrow.web.visitors import downloads


def offer(request):
    names = {"1": f"filename*=UTF-8''{quote('报表.xlsx')}", "2": f"filename={quote('报表.xlsx')}"}
    name = names.get(request.query["id"], 'filename="' + "报表.xlsx".encode().decode("latin-1") + '"')
    headers = {"content-disposition": f"attachment; {name}", "content-type": "application/octet-stream"}
    return Reply(request.query["id"].encode() * 100_000, headers=headers)


def test_five_addresses_that_offer_one_name(flows, serve):
    site = serve({"/get.php": offer})
    steps = f"- range: 5\n- download: '{site.url}/get.php?id={{value}}'"
    assert windrow.preview(flows.write(steps)).dicts()[0] == {"value": 1, "file": None}
    assert site.requests == []
    rows = flows.rows(steps)
    files = [flows.folder / row["file"] for row in rows]
    assert [file.read_bytes() for file in files] == [str(n).encode() * 100_000 for n in range(1, 6)]
    assert {(file.name[:3], file.suffix) for file in files} == {("报表-", ".xlsx")}
    files[2].unlink()
    site.requests.clear()
    assert flows.rows(steps) == rows
    assert site.paths == ["/get.php?id=3"]


def test_names_stay_in_the_folder_and_overwrite_nothing(flows, serve):
    site = serve({"*": lambda request: Reply(request.path.encode(), headers={"content-type": "image/png"})})
    (flows.folder / "out").mkdir()
    (flows.folder / "out/mine.png").write_bytes(b"precious")
    names = ["../../up", "C:\\x", "CON", "mine", "same", "SAME", "长" * 300, "v1.2", "photo.jpg"]
    listed = ", ".join(f"{{n: {n}, title: '{name}'}}" for n, name in enumerate(names))
    rows = flows.rows(
        f"- rows: [{listed}]\n- download: {{url: '{site.url}/{{n}}', folder: out, name: '{{title}}'}}"
    )
    files = [flows.folder / row["file"] for row in rows]
    assert [file.read_bytes() for file in files] == [f"/{n}".encode() for n in range(len(names))]
    assert {file.parent for file in files} == {flows.folder / "out"}
    assert len({file.name.lower() for file in files}) == len(names)
    assert [file.name for file in files[-2:]] == ["v1.2.png", "photo.jpg"]
    assert (flows.folder / "out/mine.png").read_bytes() == b"precious"


def test_what_is_not_the_whole_file_is_not_kept(flows, serve):
    site = serve(
        {
            "/cut.zip": Raw(b"HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\nPK"),
            "/locked.zip": "<form>请登录<input type=password></form>",
            "/large.zip": b"x" * 20_000,
        }
    )
    urls = [f"{site.url}{path}" for path in (*site.routes, "/gone.zip")]
    result = flows.run(f"- urls: {urls}\n- download: {{retries: 0, max_mb: 0.01}}")
    for failure, cause in zip(result.failures(), ["truncated", "a login", "larger", "404"], strict=True):
        assert cause in failure.cause
    assert list((flows.folder / "downloads").iterdir()) == []


def test_a_page_in_place_of_a_document_is_not_saved(flows, serve):
    site = serve({"/a.pdf": "<h1>文件不存在</h1>", "/b.pdf": b"%PDF-1.7", "/c.xls": "<table></table>"})
    result = flows.run(f"- urls: [{site.url}/a.pdf, {site.url}/b.pdf, {site.url}/c.xls]\n- download:")
    assert "文件不存在" in result.failures()[0].cause
    assert sorted(file.name[0] for file in (flows.folder / "downloads").iterdir()) == ["b", "c"]


def test_names_are_shortened_to_keep_paths_within_the_limit(flows, serve):
    limit = downloads._LONGEST_PATH
    deep = (("d" * 99 + "/") * 50)[: limit - len(str(flows.folder)) - 70] + "d"
    site = serve({"*": lambda request: Reply(request.path.encode(), headers={"content-type": "image/png"})})
    listed = ", ".join(f"{{n: {n}, kind: {'k' * 140}, title: {'t' * 140}{n}}}" for n in range(3))
    download = f"{{url: '{site.url}/{{n}}', folder: {deep}, name: '{{kind}}/{{title}}'}}"
    rows = flows.rows(f"- rows: [{listed}]\n- download: {download}")
    files = [flows.folder / row["file"] for row in rows]
    assert [file.read_bytes() for file in files] == [b"/0", b"/1", b"/2"]
    assert max(len(str(file)) for file in files) == limit
    assert len({(file.parent, file.suffix) for file in files}) == 1


def test_a_name_that_cannot_be_saved_fails_only_its_row(flows, serve):
    site = serve({"*": Reply(b"x", headers={"content-type": "image/png"})})
    (flows.folder / "downloads").mkdir()
    (flows.folder / "downloads/taken").write_bytes(b"a file, not a folder")
    result = flows.run(
        f"- rows: [{{a: taken}}, {{a: free}}]\n- download: {{url: '{site.url}/{{a}}', name: '{{a}}/x'}}"
    )
    assert ["cannot save the file" in failure.cause for failure in result.failures()] == [True]
    assert (flows.folder / "downloads/free/x.png").read_bytes() == b"x"


def test_files_take_the_names_that_the_page_gives_them(flows, serve):
    links = {
        "P01.pdf": ">附件1：申报指南.pdf",
        "P02.xlsx": "><img src=x.gif> 汇总表 (23.5KB)",
        "P03.docx": " title='关于开展评审的通知.docx'>关于开展…",
        "get.jsp?id=4": ">名单/第一批.docx",
        "P05.pdf": ">附件1：申报指南.pdf",
        "P06.pdf": ">点击下载",
        "P07.pdf": ">获取",
        "P08.pdf": ">获取",
        "offered": ">详见这份材料",
        "P10.pdf": ">../../up.pdf",
    }
    page = "".join(f"<p><a href='{href}'{rest}</a>" for href, rest in links.items())

    def file(request):
        offer = (
            {"content-disposition": "attachment; filename=budget.pdf"} if "offered" in request.path else {}
        )
        return Reply(request.path.encode(), headers={"content-type": "application/octet-stream", **offer})

    site = serve({"/notice": page, "*": file})
    steps = f"""
    - fetch: {site.url}/notice
    - extract: {{each: p, fields: {{link: "a::attr(href)"}}}}
    - download: {{url: "{{link}}", per_host: 1}}
    """
    rows = flows.rows(steps)
    assert [re.sub(r"-[\da-f]{8}", "-MARK", row["file"]).removeprefix("downloads/") for row in rows] == [
        *(
            "附件1：申报指南.pdf",
            "汇总表.xlsx",
            "关于开展评审的通知.docx",
            "名单_第一批.docx",
            "附件1：申报指南-MARK.pdf",
        ),
        *("P06-MARK.pdf", "P07-MARK.pdf", "P08-MARK.pdf", "budget-MARK.pdf", "_.._up.pdf"),
    ]
    assert flows.rows(steps) == rows


def test_a_preview_downloads_what_a_later_step_reads_and_keeps_it_aside(flows, serve):
    site = serve(
        {
            "*": lambda request: Reply(
                f"a,b\n{request.path},2\n".encode(), headers={"content-type": "text/csv"}
            )
        }
    )
    flow = flows.write(
        f"- range: 2\n- download: '{site.url}/{{value}}.csv'\n- read_file: '{{file}}'\n- select: a"
    )
    assert windrow.preview(flow).dicts() == [{"a": "/1.csv"}, {"a": "/2.csv"}]
    site.requests.clear()
    assert len(windrow.preview(flow).dicts()) == 2
    assert site.requests == []
    windrow.preview(flow, refresh=True)
    assert {"/1.csv", "/2.csv"} <= set(site.paths)
    assert not (flows.folder / "downloads").exists()
