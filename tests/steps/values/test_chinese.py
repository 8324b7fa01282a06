import random

import polars as pl
import pytest
from stdnum.cn import ric, uscc
from support.cells import cause, made, rows, values

from windrow.tables.values import addresses
from windrow.tables.values.work import Work


@pytest.mark.parametrize(
    ("address", "expected"),
    [
        ("浙江省杭州市西湖区文三路9号", "浙江省|杭州市|西湖区|文三路9号"),
        ("中国-浙江-杭州-余杭", "浙江省|杭州市|余杭区|"),
        ("深圳南山科技南路", "广东省|深圳市|南山区|科技南路"),
        ("北京朝阳区建国路1号", "北京市|北京市|朝阳区|建国路1号"),
        ("北京市北京市海淀区", "北京市|北京市|海淀区|"),
        ("重庆市市辖区渝中区", "重庆市|重庆市|渝中区|"),
        ("广西南宁青秀区", "广西壮族自治区|南宁市|青秀区|"),
        ("新疆伊犁州伊宁市", "新疆维吾尔自治区|伊犁哈萨克自治州|伊宁市|"),
        ("内蒙古锡林郭勒盟正蓝旗", "内蒙古自治区|锡林郭勒盟|正蓝旗|"),
        ("海南藏族自治州共和县", "青海省|海南藏族自治州|共和县|"),
        ("吉林市船营区", "吉林省|吉林市|船营区|"),
        ("江苏镇江京口区", "江苏省|镇江市|京口区|"),
        ("青岛市南区", "山东省|青岛市|市南区|"),
        ("杭州钱塘区", "浙江省|杭州市|钱塘区|"),
        ("吉林长春", "吉林省|长春市||"),
        ("长沙县星沙", "湖南省|长沙市|长沙县|星沙"),
        ("湖北仙桃市", "湖北省|仙桃市|仙桃市|"),
        ("广东东莞长安镇", "广东省|东莞市||长安镇"),
        ("杭州市江干区", "浙江省|杭州市|江干区|"),
        ("香港九龙", "香港特别行政区|||九龙"),
        ("朝阳区", "||朝阳区|"),
        ("上海南京东路", "上海市|上海市||南京东路"),
        ("杭州西湖文化广场", "浙江省|杭州市||西湖文化广场"),
        ("南京东路100号", "|||南京东路100号"),
        (None, "|||"),
    ],
)
def test_addresses(address, expected):
    assert made("split_address", address) == [part or None for part in expected.split("|")]


def test_phones_are_written_one_way():
    written = {
        "+86 138-0013-8000": "13800138000",
        "（０５７１）8888 6666": "0571-88886666",
        "010-62345678转12": "010-62345678-12",
        "400-820-8820": "4008208820",
        "+1 650 253 0000": "+16502530000",
        " ": None,
    }
    assert values("verify", list(written), as_="phone") == list(written.values())


@pytest.mark.parametrize("text", ["88886666", "12345678901", "1380013800", "13800138000/13900139000", "无"])
def test_wrong_phones_fail(text):
    assert "phone number" in cause("verify", text, as_="phone")


def test_id_cards():
    assert values("verify", ["11010519491231002x", "110105491231002"], as_="id_card") == [
        "11010519491231002X",
        "110105491231002",
    ]
    assert "check digit" in cause("verify", "110105194912310021", as_="id_card")
    assert "date of birth" in cause("verify", "110105194913310021", as_="id_card")
    assert "18 or 15" in cause("verify", "1.10105E+17", as_="id_card")


@pytest.mark.parametrize(
    ("kind", "peer", "start", "alphabet"),
    [
        ("id_card", ric, "33010819800101", "0123456789"),
        ("credit_code", uscc, "N2330106MA27WK", "0123456789ABCDEFGHJKLMNPQRTUWXY"),
    ],
)
def test_check_digits_agree_with_stdnum(kind, peer, start, alphabet):
    chance = random.Random(3)
    codes = [
        start + "".join(chance.choices(alphabet, k=3)) + chance.choice(alphabet + "X") for _ in range(900)
    ]
    flags = [row["ok"] for row in rows("verify", codes, as_=kind, flag=True, into="ok")]
    assert flags == [peer.calc_check_digit(code) == code[-1] for code in codes]
    assert any(flags)


def test_a_column_of_addresses_is_split_as_each_one_is():
    names, dice = addresses._divisions()[1], random.Random(1)
    tails = ["", "文三路9号", " ，中山路 ", "区政府", "市中区", "镇", "旗", "新区1号", "市辖区"]
    texts = [
        dice.choice([names[code[:2]], names[code[:2]][:2], ""]) + names.get(code[:4], "") + name + tail
        for code, name in names.items()
        for tail in dice.sample(tails, 2)
    ]
    work = Work(pl.LazyFrame({"text": texts}))
    parts = addresses.split_column(pl.col("text"), work)
    found = work.rows.select(part.alias(str(at)) for at, part in enumerate(parts)).collect()
    assert found.rows() == list(map(addresses.split, texts))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("北京市朝阳门外大街1号", ["北京市", "北京市", None, "朝阳门外大街1号"]),
        ("北京市朝阳门北小街2号", ["北京市", "北京市", None, "朝阳门北小街2号"]),
        ("上海市宝山支路3号", ["上海市", "上海市", None, "宝山支路3号"]),
        ("成都市武侯祠大街2号", ["四川省", "成都市", None, "武侯祠大街2号"]),
        ("310012 浙江省杭州市文三路9号", ["浙江省", "杭州市", None, "文三路9号 310012"]),
        ("延安高架路3号", [None, None, None, "延安高架路3号"]),
        ("北京朝阳建国门外大街1号", ["北京市", "北京市", "朝阳区", "建国门外大街1号"]),
        ("青岛山东路5号", ["山东省", "青岛市", None, "山东路5号"]),
        ("浙江省 柯桥街道 柯桥区笛扬路7号", ["浙江省", "绍兴市", "柯桥区", "柯桥街道笛扬路7号"]),
        ("江苏省盛泽镇吴江区盛泽镇1号", ["江苏省", "苏州市", "吴江区", "盛泽镇1号"]),
        ("东莞市长安镇中山路1号", ["广东省", "东莞市", None, "长安镇中山路1号"]),
        ("廣東省廣州市越秀區東風路8號", ["广东省", "广州市", "越秀区", "東風路8號"]),
        ("陕西省咸阳市乾县东大街", ["陕西省", "咸阳市", "乾县", "东大街"]),
    ],
)
def test_namesakes_early_towns_and_traditional_characters(text, expected):
    assert made("split_address", text, into=["p", "c", "d", "rest"]) == expected
