"""Public notices whose lists of firms are in attachments: PDF, Word, Excel and zip."""

from collections.abc import Callable
from functools import cache

from windrow.practice import documents
from windrow.practice.pages import Reply, Request, Route, page, pager

COUNT = 6
HEADER = ["序号", "企业名称", "所在地区", "补助金额（万元）"]
_ON_A_PAGE = 4
_TRADES = ["机械", "食品", "电子", "建材", "物流", "纺织", "医药"]
_PLACES = ["东湖区", "高新区", "青山县", "南岭市"]


def title(number: int) -> str:
    return f"关于第{number}批技术改造补助企业名单的公示"


def firms(number: int) -> list[list[str]]:
    """Some lists take several pages of a PDF."""
    return [
        [
            str(n),
            f"云州{_TRADES[(n + number) % 7]}第{number}{n:02}有限公司",
            _PLACES[n % 4],
            f"{(n * 37 + number) % 190}.5",
        ]
        for n in range(1, 1 + (60 if number % 4 == 1 else 7 + number))
    ]


def _zip(number: int) -> bytes:
    rows = firms(number)
    return documents.archive(
        {
            "市区.pdf": documents.pdf("市区企业", [HEADER, *rows[:5]]),
            "县域.docx": documents.docx("县域企业", [HEADER, *rows[5:]]),
        }
    )


_WRITERS: dict[str, Callable[[int], bytes]] = {
    "zip": _zip,
    "pdf": lambda number: documents.pdf(title(number), [HEADER, *firms(number)], ruled=number == 1),
    "docx": lambda number: documents.docx(title(number), [HEADER, *firms(number)]),
    "xlsx": lambda number: documents.xlsx([[title(number)], HEADER, *firms(number)]),
}


def kind(number: int) -> str:
    return list(_WRITERS)[number % len(_WRITERS)]


@cache
def attachment(number: int) -> bytes:
    return _WRITERS[kind(number)](number)


def _index(request: Request) -> Reply:
    at = int(request.query.get("page", 1))
    numbers = range(1, COUNT + 1)[(at - 1) * _ON_A_PAGE : at * _ON_A_PAGE]
    items = (
        f'<div class="item"><a href="{n}.html">{title(n)}</a><span>2024-05-{n:02}</span></div>'
        for n in numbers
    )
    return page("通知公告", "".join(items) + pager("?page={}", at, -(-COUNT // _ON_A_PAGE)))


def _notice(request: Request, text: str) -> Reply | None:
    if not 1 <= (number := int(text)) <= COUNT:
        return None
    # As on many such sites, the file's address says nothing, and only the link has its name.
    link = f'<a href="P0202405{number:04}.{kind(number)}">附件：第{number}批补助企业名单.{kind(number)}</a>'
    return page(
        title(number),
        f'<div class="card"><p>现将拟补助的企业名单予以公示。</p><p class="attachments">{link}</p></div>',
    )


def _file(request: Request, text: str, extension: str) -> Reply | None:
    number = int(text)
    return (
        Reply(attachment(number), "application/octet-stream")
        if 1 <= number <= COUNT and extension == kind(number)
        else None
    )


ENTRANCES = [("/notices/", "带附件的公告 · notices with attachments")]
ROUTES: list[Route] = [
    ("/notices/", _index),
    (r"/notices/(\d{1,4})\.html", _notice),
    (r"/notices/P0202405(\d{4})\.(\w+)", _file),
]
