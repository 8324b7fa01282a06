"""Two old-fashioned sites whose right rows are known: a search of drugs, and a list of notices."""

import io
import secrets
from urllib.parse import parse_qsl

import openpyxl
from support.sites import Reply

FOUND = {
    **dict.fromkeys(["甲甲", "乙乙", "丙丙", "丁丁"], 0),
    "没有的药": 0,
    "阿莫西林": 12,
    "维C & 锌": 1,
    "布洛芬": 5,
}
NOTICES = range(1, 10)
UNLINKED, BARE = 5, 3  # the notice with no page, and the one with no attachment
_FOOTER = "".join(f'<a href="/f/{n}">第{n}区人民政府门户网站</a> ' for n in range(24))
_PROSE = "各有关单位要高度重视，认真组织，按时报送材料，确保各项工作落到实处。" * 3


def _page(title, body, **headers):
    markup = f"""<html><head><meta charset=gb2312><title>{title}</title></head><body>
    <div class=main>{body}</div><div class=foot>友情链接：{_FOOTER}</div></body></html>"""
    return Reply(markup.encode("gbk"), headers=headers)


def drug_search():
    """It wants GBK, a POST, and the token that goes with the visitor's cookie."""
    issued = set()

    def form(token, word=""):
        return f"""<form name=f method=post action=find.do><input type=hidden name=token value={token}>
        <input type=hidden name=kind value=国产><input type=hidden name=p value=1>
        <input name=q value="{word}"><input type=button value=查询 onclick="f.submit()"></form>"""

    def start(request):
        token = request.headers.get("cookie", "").removeprefix("visit=") or f"t1{secrets.token_hex(8)}"
        issued.add(token)
        return _page("药品查询", form(token), **{"set-cookie": f"visit={token}"})

    def find(request):
        sent = dict(parse_qsl(request.body.decode(), encoding="gbk"))
        token = sent.get("token")
        if token not in issued or request.headers.get("cookie") != f"visit={token}" or sent["kind"] != "国产":
            return Reply("expired", 403)
        word, page = sent["q"], int(sent["p"])
        rows = "".join(
            f"<tr><td><a href=/drug/{n}>{word}{n}号</a><td>第{n}制药厂<td>2024-01-{n + 1:02}"
            for n in range(FOUND[word])[page * 5 - 5 : page * 5]
        )
        table = f"<table><tr><th>名称<th>厂家<th>日期</tr>{rows}</table><p>共 {FOUND[word]} 条记录"
        more = f'<a href="javascript:f.p.value={page + 1};f.submit()">下一页</a>' * (page * 5 < FOUND[word])
        return _page("药品查询", form(token, word) + (table + more if rows else "<p>没有找到相关记录"))

    return {"/": start, "/find.do": find}


def notice_title(n):
    return f"关于公布第{n}批补助企业名单的通知"


def grants(n):
    return [] if n in (UNLINKED, BARE) else [(f"第{n}批企业{k}", n * 100 + k) for k in (1, 2)]


def notice_board():
    """The first notice is pinned, and nothing but a person could tell which button turns the page."""

    def listing(request):
        page = int(request.query.get("at", 1))
        items = "".join(
            f"<li>{notice_title(n) if n == UNLINKED else f'<a href=/n/{n}>{notice_title(n)}</a>'}"
            f"<span>2024-05-0{n}</span>"
            for n in (1, *NOTICES[1:][page * 4 - 4 : page * 4])
        )
        on = '<a href="javascript:turn(2)">往后翻翻</a>' * (page == 1)
        script = "<script>function turn(n) { location.href = '?at=' + n }</script>"
        return _page(
            "通知公告", f"<ul class=list>{items}</ul><div>共 9 条 <a href=/help>帮助</a> {on}</div>{script}"
        )

    def notice(request):
        n = int(request.path.rpartition("/")[2])
        table = (
            f"<table><tr><td>序号<td>类别<td>家数<tr><td>1<td>技改{n}<td>2<tr><td>2<td>研发{n}<td>0</table>"
        )
        file = f'<p>附件：<a href="/get/P{n}.xlsx">第{n}批名单.xlsx</a>' * (n != BARE)
        text = f"<div class=TRS_Editor><p>第{n}批。{_PROSE}<p>{_PROSE}</p>{table * (n != BARE)}</div>"
        return _page("通知", f"<h1>{notice_title(n)}</h1><p>文号：江发{n}号</p>{text}{file}")

    def workbook(n):
        book, content = openpyxl.Workbook(), io.BytesIO()
        for row in [("标题", "补助"), *grants(n)]:
            book.active.append(row)
        book.save(content)
        return Reply(content.getvalue(), headers={"content-type": "application/octet-stream"})

    files = {f"/get/P{n}.xlsx": workbook(n) for n in NOTICES}
    return {"/": listing, **{f"/n/{n}": notice for n in NOTICES}, **files}
