"""Invented companies. The same number always gives the same one."""

import random
from dataclasses import dataclass

_CITIES = (
    ("山东省", "济南市", "历下区", "0531"),
    ("浙江省", "杭州市", "西湖区", "0571"),
    ("广东省", "佛山市", "南海区", "0757"),
    ("四川省", "绵阳市", "涪城区", "0816"),
    ("湖北省", "宜昌市", "西陵区", "0717"),
    ("云南省", "曲靖市", "麒麟区", "0874"),
)
_TRADES = (
    ("食品", "制造业-食品制造业-焙烤食品制造-糕点制造"),
    ("机械", "制造业-通用设备制造业-轴承制造"),
    ("农业", "农、林、牧、渔业-农业-茶叶种植"),
    ("物流", "交通运输、仓储和邮政业-道路运输业"),
    ("软件", "信息技术服务业-软件开发-应用软件-行业软件"),
    ("商贸", "批发和零售业"),
)
# 镕 and 堃 are in GBK and not in GB2312.
_SYLLABLES = "青禾远帆松岚锦川云栖朗月镕堃嘉木星野丰原澄"


@dataclass(frozen=True)
class Company:
    number: int
    brand: str
    name: str
    city: str
    address: str
    industry: str
    phone: str | None
    capital: str
    founded: str


def company(number: int) -> Company:
    pick = random.Random(number)
    province, city, district, area_code = pick.choice(_CITIES)
    trade, industry = pick.choice(_TRADES)
    brand = "".join(pick.sample(_SYLLABLES, 3))
    return Company(
        number=number,
        brand=brand,
        name=f"{city[:-1]}{brand}{trade}有限公司",
        city=city,
        address=f"{province}{city}{district}示例路{pick.randint(1, 300)}号",
        industry=industry,
        # No real subscriber's number starts with 0.
        phone=None if number % 13 == 0 else f"{area_code}-0{pick.randrange(10**7):07}",
        capital=pick.choice(("50万", "200万", "1,000万", "3500万", "1.2亿")),
        founded=f"{pick.randint(1996, 2023)}年{pick.randint(1, 12)}月{pick.randint(1, 28)}日",
    )
