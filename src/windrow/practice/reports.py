"""Files to download. Each year's workbook has the same name."""

from functools import cache
from urllib.parse import quote

from windrow.practice.documents import xlsx
from windrow.practice.pages import Reply, Request, Route, page

YEARS = range(2020, 2025)
NAME = "报表.xlsx"
_XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"


@cache
def workbook(year: int) -> bytes:
    quarters = ([year, quarter, year * quarter % 900 + 100] for quarter in range(1, 5))
    return xlsx([["年份", "季度", "销量"], *quarters])


def _index(request: Request) -> Reply:
    items = (
        f'<div class="item"><b class="year">{year}</b> <a href="{year}/download">{NAME}</a></div>'
        for year in YEARS
    )
    return page("年度报表", "".join(items))


def _file(request: Request, text: str) -> Reply | None:
    if int(text) not in YEARS:
        return None
    offer = f"attachment; filename*=UTF-8''{quote(NAME)}"
    return Reply(workbook(int(text)), _XLSX, headers={"Content-Disposition": offer})


ENTRANCES = [("/reports/", "同名文件 · files that share a name")]
ROUTES: list[Route] = [("/reports/", _index), (r"/reports/(\d{4})/download", _file)]
