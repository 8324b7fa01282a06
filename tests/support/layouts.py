"""Invented pages in the layouts that real sites use."""

import random

_EN = [
    "river",
    "stone",
    "market",
    "harvest",
    "window",
    "garden",
    "copper",
    "signal",
    "winter",
    "lantern",
    "meadow",
    "engine",
    "paper",
    "cloud",
]
_ZH = [
    "关于",
    "开展",
    "年度",
    "农业",
    "项目",
    "申报",
    "工作",
    "的通知",
    "全市",
    "安全",
    "生产",
    "检查",
    "结果",
    "公示",
    "水利",
    "建设",
    "管理",
    "办法",
]


def words(seed, count=6):
    return " ".join(random.Random(seed).choices(_EN, k=count)).capitalize() + f" {chr(97 + seed % 26)}"


def hanzi(seed, count=8):
    return "".join(random.Random(seed).choices(_ZH, k=count))


def repeat(count, record, start=0):
    return "\n".join(record(number) for number in range(start, start + count))


def day(number):
    return f"2024-{number % 12 + 1:02}-{number % 28 + 1:02}"


def framed(main):
    """Between a menu, a sidebar and a footer that are all longer than most lists."""
    links = lambda count, size: repeat(  # noqa: E731
        count, lambda n: f'<li><a href="/c/{n}">{words(900 + n, size)}</a></li>'
    )
    return f"""<html><head><title>Site</title></head><body>
    <div id="top"><ul class="m">{links(60, 1)}</ul></div>
    <div class="wrap"><div class="left">{main}</div>
    <div class="sidebar"><h3>Popular</h3><ul>{links(40, 7)}</ul></div></div>
    <div class="bottom">{repeat(5, lambda n: f"<div><h4>{words(n, 1)}</h4><ul>{links(12, 2)}</ul></div>")}</div>
    </body></html>"""


def old_style(main):
    """Tables within tables, with no class or id anywhere."""
    menu = repeat(
        25, lambda n: f'<tr><td><img src="d.gif"></td><td><a href="/c{n}">{hanzi(n, 2)}</a></td></tr>'
    )
    top = repeat(9, lambda n: f'<td><a href="/t{n}">{hanzi(50 + n, 2)}</a></td>')
    return f"""<table width="1000"><tr>{top}</tr></table>
    <table width="1000"><tr><td valign="top"><table>{menu}</table></td>
    <td valign="top"><table><tr><td>当前位置：<a href="/">首页</a> &gt; 通知公告</td></tr></table>{main}</td></tr></table>
    <table width="1000"><tr><td>主办：某市人民政府办公室</td></tr><tr><td>地址：某市中山路1号</td></tr></table>"""
