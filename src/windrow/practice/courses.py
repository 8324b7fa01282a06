"""A paged course catalogue, with a picture for each course."""

from itertools import product

from windrow.practice.pages import Reply, Request, Route, page, pager, picture

_SUBJECTS = (
    "Python",
    "SQL",
    "Excel",
    "统计学",
    "数据清洗",
    "网页采集",
    "可视化",
    "正则表达式",
    "Linux",
    "数据库",
)
NAMES = [subject + level for level, subject in product(("入门", "进阶", "实战"), _SUBJECTS)]
PER_PAGE = 12
PAGES = -(-len(NAMES) // PER_PAGE)


def _about(number: int) -> str:
    return (
        f'<p class="intro">用 {number % 7 + 6} 个小练习学会{_SUBJECTS[(number - 1) % len(_SUBJECTS)]}。</p>'
        f'<span class="students">{number * 7919 % 50_000}人学习</span>'
    )


def _list(request: Request) -> Reply | None:
    number = int(request.query.get("page", 1))
    if not 1 <= number <= PAGES:
        return None
    cards = "".join(
        f'<div class="card course"><a href="/courses/{n}"><img src="/courses/{n}.svg" alt="">'
        f'<h3 class="name">{name}</h3></a>{_about(n)}</div>\n'
        for n, name in list(enumerate(NAMES, 1))[(number - 1) * PER_PAGE : number * PER_PAGE]
    )
    return page("全部课程", f'<div class="list">{cards}</div>{pager("?page={}", number, PAGES)}')


def _course(request: Request, text: str, svg: str | None) -> Reply | None:
    number = int(text)
    if not 1 <= number <= len(NAMES):
        return None
    name = NAMES[number - 1]
    return picture(name[0], number) if svg else page(name, _about(number))


ENTRANCES = [("/courses/", "课程目录 · a course catalogue")]
ROUTES: list[Route] = [("/courses/", _list), (r"/courses/(\d{1,9})(\.svg)?", _course)]
