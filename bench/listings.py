"""Invented housing listings, with a column for each kind of cleaning. Every value is text."""

import sys
from pathlib import Path

import polars as pl

_PLACES = [
    "浙江省杭州市西湖区",
    "江苏省苏州市吴中区",
    "山东省聊城市东昌府区",
    "广东省佛山市南海区",
    "四川省绵阳市涪城区",
]
_WORDS = "青禾松云帆瑞锦澜星河嘉禾景泰明湖翠柏金桂丹枫望江听雨朝阳和悦安澜"


def _number(seed: int, low: int, high: int) -> pl.Expr:
    return (pl.int_range(pl.len()).hash(seed) % (high - low + 1)).cast(pl.Int64) + low


def _choice(seed: int, values: list[str] | str) -> pl.Expr:
    return pl.lit(pl.Series(list(values))).gather(_number(seed, 0, len(values) - 1))


def listings(rows: int) -> pl.DataFrame:
    estate = pl.concat_str(_choice(seed, _WORDS) for seed in (1, 2, 3))
    price, area, rooms = _number(4, 30, 2999), _number(5, 20, 299), _number(6, 1, 5)
    day = pl.date(2019, 1, 1) + pl.duration(days=_number(7, 0, 2000))
    mobile = pl.format("139{}", _number(8, 10**7, 10**8 - 1))
    return (
        pl.select(id=pl.int_range(1, rows + 1))
        .with_columns(
            title=pl.format(
                "急售《{}苑》{}号楼，{}室{}厅", estate, _number(9, 1, 40), rooms, _number(10, 1, 2)
            ),
            estate=pl.format("  {}苑 ", estate),
            city=_choice(11, [place[3:6] for place in _PLACES]),
            address=pl.format("{}{}路{}号", _choice(11, _PLACES), estate, _number(12, 1, 999)),
            street=pl.format("{}{}路{}", _choice(11, _PLACES), estate, _choice(25, ["", "口"])),
            agent=pl.format("ag{}x", _number(13, 1, max(1, rows // 10))),
            price=price,
            area=pl.format("{}.{}", area, _number(14, 11, 99)),
            total=pl.format("{},{}", _number(15, 1, 999), _number(16, 100, 999)),
            views=pl.format("共{}次浏览", _number(17, 1, 99_999)),
            rent=pl.format("{}-{}元/月", price, price + _number(18, 1, 900)),
            year=day.dt.year(),
            day=day,
            listed=day.dt.to_string("%Y年%m月%d日"),
            mobile=mobile,
            contact=pl.format("电话：{}", mobile),
            tags=pl.format("{}-{}-{}", _choice(19, ["住宅", "公寓"]), _choice(20, ["精装", "毛坯"]), estate),
            unit=pl.format("Ａ座{}层（{}）", _number(21, 1, 33), estate),
            remark=pl.format("{} &amp; 地铁 &lt;{}m", estate, _number(22, 50, 2000)),
            floor=pl.when(_number(23, 0, 2) > 0).then(_number(24, 1, 33)),
            doc=pl.format('{{"name": "{}", "size": {{"area": {}, "rooms": {}}}}}', estate, area, rooms),
            items=pl.format(
                '[{{"room": "主卧", "m2": {}}}, {{"room": "{}", "m2": {}}}]', area, estate, rooms
            ),
            xml=pl.format('<flat><room m2="{}">{}</room></flat>', area, estate),
        )
        .cast(pl.String)
    )


def require_equal(name: str, ours: Path, theirs: Path) -> None:
    """Stop unless two CSV files hold the same rows in the same order. 7 and 7.0 are the same number."""
    first, second = (pl.read_csv(path, infer_schema=False) for path in (ours, theirs))
    if not first.height or first.height != second.height or set(first.columns) != set(second.columns):
        sys.exit(f"{name}: the outputs differ\n{first}\n{second}")
    for cells in first:
        others = second[cells.name]
        close = cells.cast(pl.Float64, strict=False).is_close(others.cast(pl.Float64, strict=False))
        if (wrong := ~(cells.eq_missing(others) | close.fill_null(False))).any():
            sys.exit(f"{name}: the outputs differ\n{first.filter(wrong)}\n{second.filter(wrong)}")
