"""Invented raw company rows, as a crawler of a business directory leaves them: about 540 bytes each.

Values keep their labels ("电 话：…"), the industry is a path of up to four levels, and in some rows its
first level has slipped into the district column. The same seed gives the same rows.

    python bench/companies.py ROWS FILE.csv
"""

import random
import sys
from collections.abc import Iterator
from pathlib import Path

import polars as pl

BATCH_ROWS = 100_000
# What stands before the value in each labelled column.
LABELS = {
    "com_addr": "地 址：",
    "com_phone": "电 话：",
    "com_fax": "传 真：",
    "com_mobile": "手机：",
    "com_url": "网址：",
    "com_email": "邮箱：",
    "com_contactor": "联系人：",
    "com_emploies_nums": "公司人数：",
    "com_reg_capital": "注册资金：万",
    "com_type": "经济类型：",
    "com_product": "公司产品：",
    "com_desc": "公司简介：",
}

_PLACES = [
    ("山东省", "聊城市", "莘县"),
    ("浙江省", "宁波市", "鄞州区"),
    ("广东省", "佛山市", "顺德区"),
    ("四川省", "绵阳市", "江油市"),
    ("河北省", "保定市", "高阳县"),
    ("福建省", "泉州市", "安溪县"),
]
_INDUSTRIES = [
    ("制造业", "食品制造业", "焙烤食品制造", "糕点制造"),
    ("制造业", "纺织业", "棉纺织加工", "棉纺纱加工"),
    ("批发和零售业", "批发业", "建材批发", "石材批发"),
    ("交通运输、仓储和邮政业", "道路运输业", "货物运输", "冷藏运输"),
    ("教育", "技能培训", "职业技能培训", "电工培训"),
    ("社会组织", "社会团体", "行业性团体", "商会"),
]
_SYLLABLES = "青禾远岚丰泽云帆锦川瑞松明澜嘉木"
_TRADES = ["食品", "纺织", "建材", "物流", "机电", "农业"]
_TYPES = ["有限责任公司", "个体经营", "股份合作", "私营独资"]
_PITCHES = [
    "产品质量稳定可靠",
    "常年备货交货及时",
    "厂家直销价格公道",
    "欢迎新老客户来电洽谈",
    '主营"青禾"牌系列产品',
    "批发,零售,来样加工均可",
]


def _company(chance: random.Random) -> dict[str, str | None]:
    province, city, district = chance.choice(_PLACES)
    levels = list(chance.choice(_INDUSTRIES)[: chance.randint(1, 4)])
    trade, brand = chance.choice(_TRADES), "".join(chance.sample(_SYLLABLES, 2))
    site = f"c{chance.randrange(10**4)}.example"
    values = [
        f"{city}{brand}路{chance.randint(1, 999)}号",
        f"0000-{chance.randrange(10**7):07}",
        f"0000-{chance.randrange(10**7):07}",
        f"100{chance.randrange(10**8):08}",
        f"www.{site}",
        f"hi@{site}",
        chance.choice("赵钱孙李周吴郑王") + chance.choice(["先生", "女士"]),
        str(chance.randint(1, 500)),
        str(chance.randint(1, 5000)),
        chance.choice(_TYPES),
        trade,
        "，".join(chance.sample(_PITCHES, chance.randint(3, 5))),
    ]
    flaw = chance.random()
    if flaw < 0.15 and len(levels) > 1:
        district = levels.pop(0)
    elif 0.15 <= flaw < 0.2 and len(levels) == 1:
        levels.append("")
    return {
        "com_name": f"{brand}{trade}有限公司",
        "com_province": province,
        "com_city": city,
        "com_district": district,
        "com_industry": None if flaw > 0.98 else "-".join(levels),
        **{
            name: None if chance.random() < 0.02 else label + value
            for (name, label), value in zip(LABELS.items(), values, strict=True)
        },
    }


def batches(rows: int, seed: int = 1) -> Iterator[pl.DataFrame]:
    """Rows drawn from a pool of companies, each with an `id` and a `page_url` of its own. All is text."""
    chance = random.Random(seed)
    pool = pl.DataFrame([_company(chance) for _ in range(min(rows, 20_000))], infer_schema_length=None)
    for start in range(0, rows, BATCH_ROWS):
        height = min(BATCH_ROWS, rows - start)
        number = pl.int_range(start + 1, start + height + 1).cast(pl.String)
        yield pool[chance.choices(range(pool.height), k=height)].select(
            number.alias("id"),
            pl.all(),
            pl.format("http://dir.example/company/{}.html", number).alias("page_url"),
        )


def frame(rows: int, seed: int = 1) -> pl.DataFrame:
    return pl.concat(batches(rows, seed))


def write_csv(path: Path, rows: int, seed: int = 1) -> None:
    with path.open("wb") as file:
        for index, batch in enumerate(batches(rows, seed)):
            batch.write_csv(file, include_header=index == 0)


if __name__ == "__main__":
    write_csv(Path(sys.argv[2]), int(sys.argv[1]))
