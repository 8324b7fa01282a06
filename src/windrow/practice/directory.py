"""A paged company directory with detail pages. Its older half is in GBK."""

from windrow.practice.companies import company
from windrow.practice.pages import Reply, Request, Route, page, pager, picture

PAGES = 10
PER_PAGE = 20
FIRST_GBK_PAGE = 6


def _encoding(page_number: int) -> str:
    return "gbk" if page_number >= FIRST_GBK_PAGE else "utf-8"


def _list(request: Request, text: str) -> Reply | None:
    number = int(text)
    if not 1 <= number <= PAGES:
        return None
    items = "".join(
        f'<div class="item"><img src="/logo/{each.number}.svg" alt="">'
        f'<a class="name" href="../company/{each.number}.html">{each.name}</a>'
        f'<span class="city">{each.city}</span><span class="founded">{each.founded}</span></div>\n'
        for each in map(company, range((number - 1) * PER_PAGE + 1, number * PER_PAGE + 1))
    )
    content = f'<div class="list">\n{items}</div>{pager("{}.html", number, PAGES)}'
    return page(f"企业名录 第{number}页", content, encoding=_encoding(number))


def _detail(request: Request, text: str) -> Reply | None:
    number = int(text)
    if not 1 <= number <= PAGES * PER_PAGE:
        return None
    found = company(number)
    content = f"""<div class="card"><img class="logo" src="/logo/{number}.svg" alt="">
<p class="industry">{found.industry}</p>
<p class="address">地 址：{found.address}</p>
{f'<p class="tel">电 话：{found.phone}</p>' if found.phone else ""}
<p class="email">邮 箱：office{number}@example.com</p>
<p class="capital">注册资金：{found.capital}</p>
<p class="founded">成立日期：{found.founded}</p></div>"""
    return page(found.name, content, encoding=_encoding((number - 1) // PER_PAGE + 1))


ENTRANCES = [
    ("/list/1.html", "企业名录 · a company directory"),
    (f"/list/{FIRST_GBK_PAGE}.html", "企业名录的 GBK 部分 · its GBK section"),
]
ROUTES: list[Route] = [
    (r"/list/(\d{1,9})\.html", _list),
    (r"/company/(\d{1,9})\.html", _detail),
    (r"/logo/(\d{1,9})\.svg", lambda request, number: picture(company(int(number)).brand[0], int(number))),
]
