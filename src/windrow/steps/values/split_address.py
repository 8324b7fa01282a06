import polars as pl

from windrow.language import Text
from windrow.steps.base import About, Example
from windrow.steps.options import Name, option
from windrow.steps.values._bases import PartsStep
from windrow.tables.values import addresses
from windrow.tables.values.work import Work


class SplitAddress(PartsStep):
    about = About(
        label=Text("Split address", "拆分省市区"),
        help=Text(
            "Splits a Chinese address into province, city, district and the rest, with full official names. "
            "A level that is neither written nor certain is null.",
            "把地址拆成省、市、区县和其余部分，名称补全为全称。既没有写出又无法确定的级别为空。",
        ),
        main="column",
        example=Example(
            "split_address: {column: address, into: [省, 市, 区, 其余]}",
            before=[{"address": "杭州西湖区文三路9号"}],
            after=[
                {
                    "address": "杭州西湖区文三路9号",
                    "省": "浙江省",
                    "市": "杭州市",
                    "区": "西湖区",
                    "其余": "文三路9号",
                }
            ],
        ),
    )

    into: list[Name] = option(
        "The columns for province, city, district and the rest. Later ones may be left out.",
        "输出列",
        "依次为省、市、区县和其余部分，后面的可以省略。",
        default=["province", "city", "district", "street"],
        min_length=1,
        max_length=4,
    )

    def names(self) -> list[str]:
        return self.into

    def parts(self, text: pl.Expr, work: Work) -> list[pl.Expr]:
        return addresses.split_column(text, work)[: len(self.into)]
