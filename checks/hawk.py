"""Imports a corpus of Hawk projects, checks the flows, and runs some of them on mock pages.

Usage: python checks/hawk.py CORPUS

CORPUS, or its folder `hawk`, holds the project files. They name real sites, so a project runs only
after all its addresses have been pointed at a server that this script starts on loopback.
"""

import json
import re
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, unquote, urlsplit

import windrow
from windrow.importers.xml_file import read_xml

CONVERTED_BAR = 0.98
NO_PROJECTS = {"table-export-sina.xml"}


def convert_all(corpus: Path, scratch: Path) -> bool:
    modules = left = flows = blocked = 0
    faults = []
    for file in sorted(each for each in corpus.glob("*.xml") if each.name not in NO_PROJECTS):
        modules += len(read_xml(file).findall("Doc/Children[@Type='SmartETLTool']/Children"))
        made = windrow.import_file(file, scratch / file.stem)
        left += len(made.unsupported)
        for each in made.unsupported:
            print(f"  not converted: {file.name}, {each.step} ({each.type}): {each.reason}")
        for flow in made.flows:
            problems = [problem.message for problem in windrow.check(flow)]
            others = [text for text in problems if not any(each.reason in text for each in made.unsupported)]
            faults += [f"  FAILS CHECK: {file.name}, {flow.name}: {text}" for text in others]
            flows, blocked = flows + 1, blocked + (len(others) < len(problems))
    share = 1 - left / modules
    print(
        *faults,
        f"modules converted: {modules - left} of {modules} = {share:.1%} (bar {CONVERTED_BAR:.0%})",
        sep="\n",
    )
    print(
        f"flows: {flows}; blocked by a placeholder: {blocked}; other problems found by check: {len(faults)}"
    )
    return share >= CONVERTED_BAR and not faults


class Markup:
    """HTML source with given content at Hawk's paths. As in Hawk's tree, no element is implied."""

    def __init__(self, tag: str = "", attributes: str = "") -> None:
        self.tag, self.attributes = tag, attributes
        self.children: list[Markup | str] = []

    def put(self, path: str, content: str) -> "Markup":
        node = self
        for step in filter(None, path.split("/")):
            name, _, condition = step.rstrip("]").partition("[")
            if name.startswith("@"):
                node.attributes += f' {name[1:]}="{content}"'
                return self
            if name != "#text":
                node = node._child(name.replace("*", "div"), condition)
        node.children.append(content)
        return self

    def _child(self, tag: str, condition: str) -> "Markup":
        place, attributes = (
            (int(condition), "") if condition.isdecimal() else (1, condition.replace("@", " "))
        )
        while (
            len(found := [each for each in self.children if isinstance(each, Markup) and each.tag == tag])
            < place
        ):
            self.children.append(Markup(tag, attributes))
        return found[place - 1]

    def __str__(self) -> str:
        inner = "".join(map(str, self.children))
        end = "" if self.tag in ("img", "meta") else f"</{self.tag}>"
        return f"<{self.tag}{self.attributes}>{inner}{end}" if self.tag else inner


class Trial:
    """One project, and the mock of its sites. There, http://a.com/b has the path /a.com/b."""

    def __init__(self, file: Path, folder: Path, site: str) -> None:
        self.file, self.folder, self.site = file, folder, site
        self.asked: list[str] = []
        self.answer: Callable[[str, dict[str, str]], str | bytes | None] = lambda path, values: None

    def page(self, collector: str, *records: dict[str, str]) -> str:
        """A page on which the collector finds these values."""
        (found,) = read_xml(self.file).iterfind(f"Doc/Children[@Type='SmartCrawler'][@Name='{collector}']")
        paths = {field.attrib["Name"]: field.attrib["XPath"] for field in found.iterfind("Children")}
        root, page = found.get("RootXPath"), Markup()
        for number, record in enumerate(records, 1):
            for name, value in record.items():
                page.put((f"{root}[{number}]" if root else "") + paths[name], value)
        return str(page)

    def run(self, flow: str, **shortened: tuple[str, str]) -> list[dict]:
        """The rows of a real run. `shortened` replaces attributes' values, to ask for fewer pages."""
        text = re.sub(r"https?://", f"{self.site}/", self.file.read_text(encoding="utf-8"))
        text = re.sub(r'\b(URL|Format|Content)="(?=\w+\.\w+\.\w)(?!127)', rf'\1="{self.site[7:]}/', text)
        text = re.sub(r'DelayTime="\d+"', 'DelayTime="0"', text)
        text = text.replace('"MongoDBConnector"', '"SQLiteDatabase"')
        for name, (old, new) in shortened.items():
            text = text.replace(f'{name}="{old}"', f'{name}="{new}"')
        self.folder.mkdir()
        (copy := self.folder / self.file.name).write_text(text, encoding="utf-8")
        made = windrow.import_file(copy, self.folder)
        expect(made.connections, [])  # no database server is of our making
        for path in made.flows:
            ours = path.read_text(encoding="utf-8").replace("http://$1", "").replace("sqlite://", "")
            if stray := re.search(rf"\w+://(?!{re.escape(self.site[7:])})\S*", ours):
                raise SystemExit(f"{path.name} still names {stray[0]}, so it is not run.")
        result = windrow.run(self.folder / f"{flow}.yaml", keep_rows=True)
        expect((result.status, result.problems, result.failures(3)), ("complete", [], []))
        return result.dicts()


def expect(found: object, wanted: object) -> None:
    if found != wanted:
        raise AssertionError(f"\n   found {found!r:.1500}\n  wanted {wanted!r:.1500}")


def only(rows: list[dict], *names: str) -> list[tuple]:
    return [tuple(row[name] for name in names) for row in rows]


def new_fang(trial: Trial) -> None:
    """Super mode on HTML inside JSON in GBK; crossed ranges; a script."""

    def answer(path: str, values: dict[str, str]) -> bytes:
        cells = "<tr><td><a href='/c'>{}</a></td><td>{}</td><td>1.5</td></tr>"
        rows = cells.format("北京", values["month"][:4]) + cells.format("南京", values["month"][10:12])
        return json.dumps({"Data": rows}, ensure_ascii=False).encode("gbk")

    trial.answer = answer
    wanted = [
        {"year": year, "month": f"{month:02}", "city": city, "price-": price, "ratio": "1.5"}
        for year in (2010, 2011)
        for month in range(1, 13)
        for city, price in (("北京", str(year)), ("南京", f"{month:02}"))
    ]
    expect(trial.run("数据清洗", MaxValue=("2018", "2011")), wanted)


def new_sohu_full(trial: Trial) -> None:
    """Paging to an unknown end in each call of a sub-task; ranges and mappings; JSON."""

    def answer(path: str, values: dict[str, str]) -> str:
        if "feed" not in path:
            return trial.page("正文抓取", {"正文": f"<p>文章</p>\n<p> {path.rpartition('/')[2]} </p>"})
        scene, page = int(values["sceneId"]), int(values["page"])
        time.sleep(0.03 if page > 3 else 0)  # at this pace, the stop comes long before page 1,000
        count = 3 if page == scene - 1398 else 20  # full pages follow the short one, and must not count
        return json.dumps([{"id": page * 100 + n, "authorId": scene, "tags": []} for n in range(count)])

    trial.answer = answer
    rows = trial.run("全部抓取", MaxValue=("1467", "1401"))
    pages = [(1400, 1), (1401, 1), (1401, 2)]
    wanted = [
        (scene, page * 100 + n, f"文章 {page * 100 + n}_{scene}") for scene, page in pages for n in range(20)
    ]
    expect(only(rows, "scene", "ID", "正文"), wanted)
    expect(set(rows[0]), {"scene", "ID", "authorid", "url", "description", "正文", "更新时间"})
    expect(sum("feed" in path for path in trial.asked) < 1000, True)


def new_lianjia(trial: Trial) -> None:
    """Global settings; a shared sub-task; links cut out of markup; #text."""
    filters = "/html/body/div[3]/div/div/dl[2]/dd/div"

    def answer(path: str, values: dict[str, str]) -> str:
        if "pg" in path:
            sold = {"title": "芳园 2室1厅 88.5平米", "朝向": " 南 北 | 精装 ", "挂牌": "挂牌520万"}
            return trial.page("链家成交采集器", sold | {"成交": path.partition(".com")[2]})
        page = Markup().put(f"{filters}/div[1]", '<a href="/ershoufang/dongcheng/">东城</a>')
        page.put(f"{filters}/div[2]", '<a href="/ershoufang/andingmen/" title=x>安定门</a>')
        return str(page.put("/html/body/div[4]", """<p page-data='{"totalPage":2,"curPage":1}'></p>"""))

    trial.answer = answer
    rows = trial.run("链家成交")
    same = ("东城", "安定门", "南 北", "精装", "", "520", "芳园", "88.5", "bj_chengjiao")
    names = ("区县", "区域", "朝向", "装修", "电梯", "挂牌", "小区", "面积", "tablename", "成交")
    expect(only(rows, *names), [(*same, f"/chengjiao/andingmen/pg{n}pg{n}/") for n in (1, 2)])


def new_tutorial(trial: Trial) -> None:
    """Three levels of pages; tables without tbody."""
    cities = '//*[@id="top"]/div[2]/div[2]/dl/dd[1]/div[1]/ul/li[1]/div/ul'
    about = "/html/body/div[4]/table[2]/tr/td/table/tr/td/table/tr[3]/td[2]/table/tr"
    pages = {
        "/www.haodf.com/": Markup().put(cities, '<li><a href="/yiyuan/beijing/list.htm">北京</a></li>'),
        "/www.haodf.com/yiyuan/beijing/list.htm": trial.page(
            "医院列表", {"a": "协和", "href": "/hospital/x.htm"}
        ),
        "/www.haodf.com/hospital/x.htm": trial.page(
            "医院详情", {"name": "协和医院", "在线服务患者": "共 12 人"}
        ),
        "/info.haodf.com/hospital/x/jieshao.htm": Markup().put(about, "<td>建于</td><td>1921&nbsp;</td>"),
    }
    trial.answer = lambda path, values: str(pages[path]) if path in pages else None
    rows = trial.run("5好大夫在线")
    expect(
        only(rows, "text", "name", "在线服务患者", "详细介绍"),
        [("/hospital/x", "协和医院", "12", "建于 1921")],
    )


def old_podcast(trial: Trial) -> None:
    """A list and its detail pages, with links as written."""
    episodes = [
        {"ID": f"#{n}", "date": "2016-05-01", "title": f"Part {n}", "href": f"/show/{n}"} for n in (1, 2)
    ]
    trial.answer = lambda path, values: (
        trial.page("list", *episodes)
        if "all" in path
        else trial.page("detailpage", {"download": f"/{path[-1]}.mp3"})
    )
    wanted = [
        each | {"author": None, "href": f"{trial.site}/talkpython.fm/show/{n}", "download": f"/{n}.mp3"}
        for n, each in enumerate(episodes, 1)
    ]
    expect(trial.run("main"), wanted)


def old_sina(trial: Trial) -> None:
    """Paths that count the content of a form among its siblings."""
    links = Markup().put(
        "/html/body/center/table[3]/tr/td/table[2]/tr/td", f'<a href="{trial.site}/n1">要闻</a>'
    )
    article = trial.page(
        "搜狐新闻正文", {"正文": "<p>第一段</p><script>x</script><p>第二段</p>", "日期": "5月9日"}
    )
    article = article.replace("<body><div></div><div></div>", "<body><form><div></div><div></div></form>")
    expect("<form>" in article, True)
    trial.answer = lambda path, values: article if path == "/n1" else str(links)
    row = {"Text": "要闻", "url": f"{trial.site}/n1", "来源": None, "正文": "第一段 第二段", "日期": "5月9日"}
    expect(trial.run("搜狐新闻", MaxValue=("957", "858")), [row, row])


def old_youxiake(trial: Trial) -> None:
    """An inferred root; a sub-task as an executor; downloads to Windows paths."""
    albums = Markup()
    for n in (1, 2):
        albums.put(f"/html/body/div[2]/div/div/div[2]/div[{n}]/a/@href", f"album/{n}0")

    def answer(path: str, values: dict[str, str]) -> str | bytes:
        if "album" in path:
            return trial.page("图片列表", {"大图": f"{trial.site}/photo{path[-2:]}", "rid": "like_7"})
        return path.encode() if "photo" in path else str(albums)

    trial.answer = answer
    expect(only(trial.run("主流程", MaxValue=("1503", "1")), "相册"), [("10",), ("20",)])
    saved = {
        path.relative_to(trial.folder).as_posix(): path.read_bytes() for path in trial.folder.rglob("*.jpg")
    }
    expect(saved, {"游侠客/10/7.jpg": b"/photo10", "游侠客/20/7.jpg": b"/photo20"})


def old_baidu_news(trial: Trial) -> None:
    """//@href as elements; filters; the main text of a page."""
    link = f'<a href="{trial.site}/20160612.html">头条</a>'
    story = "<html><head><title>标题</title></head><div><p>短</p><p>很长的一段正文 &amp; 更多</p></div>"
    trial.answer = lambda path, values: story if "2016" in path else f'{link}<a href="/about">关于</a>{link}'
    row = {
        "Text": "头条",
        "OHTML": f"{trial.site}/20160612.html",
        "正文": "短 很长的一段正文 & 更多",
        "标题": "标题",
    }
    expect(trial.run("数据清洗"), [row])


def old_lagou(trial: Trial) -> None:
    """Five crossed sub-tasks; a POST for each page; JSON cut out of a response."""
    filters = Markup().put('//*[@id="filterCollapse"]/div[1]/li', "<a>全国</a><a>北京</a><a>上海</a>")
    filters.put("/div/div[2]/li", "<a>不限</a><a>金融</a>")
    for n, name in enumerate(("应届", "本科", "初创"), 1):
        filters.put(f"/div/li[{n}]", f"<a>不限</a><a>{name}</a>")

    def answer(path: str, values: dict[str, str]) -> str:
        if "Ajax" in path:
            job = {"asked": "/".join(values[key] for key in ("city", "gj", "xl", "jd", "hy", "pn"))}
            result = json.dumps([job | {"companyLabelList": ["年终奖", "双休"]}])
            return f'{{"content":{{"result":{result},"start":0}}}}'
        return '<a id="tab_pos"><span>职位(13)</span></a>' if "list_" in path else str(filters)

    trial.answer = answer
    wanted = [
        {"asked": f"{city}/应届/本科/初创/金融/{page}", "companyLabelList": "年终奖 双休"}
        for city in ("北京", "上海")
        for page in (1, 2)
    ]
    expect(trial.run("拉勾网"), wanted)


def old_anjuke(trial: Trial) -> None:
    """Ten flows that call each other; label and value rows; skipping what the database has."""
    counts = Markup().put("/html/body/div[2]/div[2]/div/div/div[2]/span/em", "2")
    facts = "<li><div>楼盘名称</div><div>芳园 在售</div></li><li><div>开发商</div><div>青禾[详情]</div></li>"
    kinds = Markup().put("/html/body/div[2]/div", "全部图片 <b>效果图</b>")
    album = "imageAlbumData = [{big: ['SITE/a123456789012345.png',]}];/**/".replace("SITE", trial.site)
    pages = {
        "sy-city": '<dl><dd><a href="//bj/bj.anjuke.com">北京</a><a href="//sh/sh">上海</a></dd></dl>',
        "loupan/s": trial.page(
            "安居客小区列表", *({"url": f"/loupan/{n}.html", "特点1": "地铁"} for n in (7, 8))
        ),
        "xiangce": f"{kinds}<script>{album}</script>",
        "canshu": Markup().put('//*[@id="container"]/div/div/div/ul', facts),
        "dianping": trial.page("安居客用户评价", {"内容": "不错"}),
        "huxing-": trial.page("安居客户型表", {"名称": "两居：", "户型ID": f"{trial.site}/huxing/1"}),
        "huxing/": Markup().put(
            "/html/body/div[3]/div/div/div[3]/div/div[2]/div/ul/li/img/@data-url", "/plan/11111/22222/33333"
        ),
        "plan": f'loadImage("{trial.site}/plan.png", function(img)',
        "loupan/": "priceData = [1, 2];\nvar timer = null;",
        "": f'{counts}<div class="key-list"><div></div><div></div></div>',
    }
    plan = Markup().put('//*[@id="content"]/div/div[3]/div[2]/p[5]/span', "南")
    pages["huxing/"] = f"{pages['huxing/']}{plan}"
    trial.answer = lambda path, values: (
        b"png" if ".png" in path else next(str(page) for key, page in pages.items() if key in path)
    )
    rows = trial.run("安居客核心流程")
    same = ("芳园", "在售", "青禾", "地铁   ", " [1, 2]")
    expect(
        only(rows, "id", "楼盘名称", "售房状态", "开发商", "特点", "价格趋势"), [("7", *same), ("8", *same)]
    )
    albums = sorted(path.name for path in trial.folder.glob("安居客图片/*/相册/*"))
    expect(albums, [f"{n}_效果图_a123456789012345.jpg" for n in (7, 8)])


TRIALS = (
    *(new_fang, new_sohu_full, new_lianjia, new_tutorial),
    *(old_podcast, old_sina, old_youxiake, old_baidu_news, old_lagou, old_anjuke),
)


@contextmanager
def mocked(file: Path, folder: Path):
    class Handler(BaseHTTPRequestHandler):
        protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

        def do_GET(self) -> None:
            url, sent = urlsplit(self.path), self.rfile.read(int(self.headers.get("content-length", 0)))
            values = dict(parse_qsl(url.query) + parse_qsl(sent.decode()))
            trial.asked.append(url.path)
            body = None if url.path == "/robots.txt" else trial.answer(unquote(url.path), values)
            self.send_response(404 if body is None else 200)
            self.send_header(
                "content-type", "text/html; charset=" + ("gbk" if isinstance(body, bytes) else "utf-8")
            )
            body = body.encode() if isinstance(body, str) else body or b""
            self.send_header("content-length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def do_POST(self) -> None:
            self.do_GET()

        def log_message(self, *arguments: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        trial = Trial(file, folder, f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield trial
        finally:
            server.shutdown()


def main(corpus: Path) -> bool:
    corpus = corpus / "hawk" if (corpus / "hawk").is_dir() else corpus
    with tempfile.TemporaryDirectory() as scratch:
        passed = convert_all(corpus, Path(scratch))
        for test in TRIALS:
            name = test.__name__.replace("_", "-")
            try:
                with mocked(corpus / f"{name}.xml", Path(scratch, f"{name}-run")) as trial:
                    test(trial)
                print(f"{name}: the expected rows")
            except (AssertionError, windrow.WindrowError) as error:
                passed = False
                print(f"{name}: FAILED: {error}")
    return passed


if __name__ == "__main__":
    sys.exit(0 if main(Path(sys.argv[1])) else 1)
