"""Notices of awards, which give their facts in a list, in a table or in a sentence."""

from typing import NamedTuple

from windrow.practice.pages import Reply, Request, Route, page

_WORKS = ["学校食堂改造", "医院电梯维保", "道路绿化养护", "学校多媒体设备", "水库除险加固", "学校操场翻新"]
_FIRMS = ["云州青禾建设有限公司", "云州远帆机电有限公司", "南岭绿野园林有限公司"]
COUNT = len(_WORKS)


class Award(NamedTuple):
    title: str
    winner: str
    yuan: int
    day: int  # of June 2024, on which objections end


def award(number: int) -> Award:
    title = f"云州市{_WORKS[number - 1]}项目中标公告"
    return Award(title, _FIRMS[number % len(_FIRMS)], 385_000 + 217_500 * number, 10 + number)


def _facts(number: int) -> str:
    _, winner, yuan, day = award(number)
    if number % 3 == 1:
        return (
            f"<p>一、中标供应商：{winner}</p><p>二、中标（成交）金额：{yuan / 10_000:g}万元</p>"
            f"<p>三、公示截止时间：2024年6月{day}日17时00分</p>"
        )
    if number % 3 == 2:
        return (
            "<table><tr><td>中标单位</td><td>地址</td><td>中标价（万元）</td></tr>"
            f"<tr><td>{winner}</td><td>云州市东湖区</td><td>{yuan / 10_000:g}</td></tr></table>"
            f"<p>截止时间：2024-06-{day} 17:00</p>"
        )
    return (
        f"<p>经评审，本项目的中标人为{winner}，中标金额为人民币{yuan:,}元。"
        f"如有异议，截止时间为2024年6月{day}日下午5点。</p>"
    )


def _index(request: Request) -> Reply:
    items = (f'<div class="item"><a href="{n}.html">{award(n).title}</a></div>' for n in range(COUNT, 0, -1))
    return page("中标公告", "".join(items))


def _notice(request: Request, text: str) -> Reply | None:
    if not 1 <= (number := int(text)) <= COUNT:
        return None
    return page(award(number).title, f'<div class="card">{_facts(number)}</div>')


ENTRANCES = [("/tenders/", "中标公告 · awards, with their facts in prose")]
ROUTES: list[Route] = [("/tenders/", _index), (r"/tenders/(\d{1,4})\.html", _notice)]
