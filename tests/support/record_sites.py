"""Invented Chinese sites whose record pages differ from one another as real ones do.

Each is a function from a record's number to its page and the values on it. A value that the page lacks is None.
"""

CITIES = ["武汉", "宜昌", "襄阳", "乌鲁木齐", "黄石", "十堰", "呼和浩特"]
PEOPLE = ["张伟", "王芳", "欧阳娜", "刘洋", "陈静"]
TEAS = ["龙井茶", "铁观音", "云南普洱茶", "碧螺春"]
PROSE = (
    "为进一步做好相关工作，经研究决定，现将有关事项通知如下。各有关单位要高度重视，认真组织，按时报送材料。"
)


def framed(title, main):
    menu = "".join(
        f'<li><a href="/c/{n}">{name}</a></li>' for n, name in enumerate(["首页", "新闻", *CITIES])
    )
    return f"""<html><head><meta charset="gb2312"><title>{title}_江城网</title></head><body>
    <div class="top"><ul>{menu}</ul></div><div class="main">{main}</div>
    <div class="bottom"><p>版权所有 江城网</p><p>电话：027-12345</p><p>地址：江城市政府大院</p></div></body></html>"""


def shop(n):
    """Optional rows and paragraphs come before those that are wanted."""
    values = {
        "名称": f"{PEOPLE[n % 5]}记{TEAS[n % 4]} {n * 50}克",
        "价格": f"{50 + n * 37}.{n % 2 * 5}0",
        "产地": None if n % 5 == 4 else f"{CITIES[n % 7]}高山茶园",
        "发货": f"{n % 5 + 1}天内从{CITIES[n % 7]}{n}号仓发货",
        "货号": f"T{n:04}",
    }
    offers = "".join(f"<p>{text}</p>" for text in ["满99元包邮", "会员再减5元"][: n * 2 % 3])
    rows = [
        ("品牌", PEOPLE[n % 5]),
        ("等级", n % 2 == 0 and "特级"),
        ("产地", values["产地"]),
        ("保质期", "18个月"),
    ]
    table = "".join(f"<tr><td>{label}</td><td>{value}</td></tr>" for label, value in rows if value)
    old = f"<del>¥{999 + n}.00</del>" if n % 3 == 0 else ""
    others = "".join(f'<li><a href="/i/{k}">{TEAS[k]}礼盒</a><b>¥{87 + k}.50</b></li>' for k in range(4))
    main = f"""<h1>{values["名称"]}</h1><div class="cost">{old}<b>¥{values["价格"]}</b></div>
    <ul><li>货号：{values["货号"]}</li><li>净含量：{n * 50}克</li></ul>
    <div class="svc">{offers}<p>{values["发货"]}</p><p>七天无理由退货</p></div>
    <table>{table}</table><h3>为您推荐</h3><ul class="rec">{others}</ul>"""
    return framed(values["名称"], main), values


def register(n):
    """Tables in tables with no class, padded labels, two pairs in a row, and a footer with the same labels."""
    values = {
        "法定代表人": PEOPLE[n % 5],
        "联系人": PEOPLE[(n * 2 - 1) % 5],
        "电话": None if n % 4 == 0 else f"027-8{n:07}",
        "地址": f"{CITIES[n % 7]}市解放大道{n}号",
    }
    pairs = [
        ("法定代表人", values["法定代表人"]),
        ("传　　真", n % 3 == 0 and f"027-7{n:07}"),
        ("电　　话" if n % 2 else "电话", values["电话"]),
        ("联 系 人", values["联系人"]),
        ("地　　址", f'<a href="/map">{values["地址"]}</a>' if n % 3 == 2 else values["地址"]),
    ]
    cells = [
        f'<td bgcolor="#eee"><b>{label}：</b></td><td>{value}&nbsp;</td>' for label, value in pairs if value
    ]
    rows = "".join(f"<tr>{''.join(cells[at : at + 2])}</tr>" for at in range(0, len(cells), 2))
    name = f"{CITIES[n % 7]}第{n}机械有限公司"
    main = f'<table><tr><td><font size="5">{name}</font></td></tr><tr><td><table>{rows}</table></td></tr></table>'
    return framed(name, main), values | {"公司": name}


def notice(n):
    """Several labels in one line, and values in the middle of a sentence."""
    values = {
        "标题": f"关于第{n}批{TEAS[n % 4]}项目申报的通知",
        "日期": f"2024-05-{n:02}",
        "来源": None if n % 4 == 3 else f"{CITIES[n % 7]}日报",
        "浏览": str(n * 77),
        "预算": f"{n * 12}.5",
    }
    source = f"来源：{values['来源']}&nbsp;&nbsp;" if values["来源"] else ""
    opening = f"<p>{PROSE}</p>" * (n % 3 + 1)
    main = f"""<div class="tit">{values["标题"]}</div>
    <div class="info">{source}发布时间：{values["日期"]}&nbsp;&nbsp;浏览：{values["浏览"]}次 【字体：大 中 小】</div>
    <div id="zoom">{opening}<p>本项目预算金额为{values["预算"]}万元，资金已落实。</p><p>{PROSE}</p></div>"""
    return framed(values["标题"], main), values


def tender(n):
    """Editors paste the same fields as a table, as lines, or as paragraphs."""
    values = {
        "项目编号": f"JC-2024-{n:03}",
        "采购人": f"{CITIES[n % 7]}市第{n}中学",
        "中标金额": f"{n * 31}万元",
    }
    layouts = [
        "".join(
            f"<p><span>{label}</span><span>：</span><u>{value}</u></p>" for label, value in values.items()
        ),
        "<table>" + "".join(f"<tr><th>{label}<td>{value}" for label, value in values.items()) + "</table>",
        "<br>".join(f"{at}、{label}:{value}" for at, (label, value) in enumerate(values.items(), 1)),
    ]
    return framed("中标公告", f'<h2>中标公告</h2><div class="con">{layouts[n % 3]}</div>'), values


def flat(n):
    """No labels: values in a line, under a table's header, and after their captions."""
    values = {
        "户型": f"{n % 4 + 1}室{n % 2 + 1}厅",
        "面积": f"{60 + n * 7}平米",
        "楼层": None if n % 3 == 0 else f"{n + 2}层",
        "经纪人": PEOPLE[n % 5],
        "挂牌价": f"{n * 43}万",
        "图片": f"http://site.test/img/{n}.jpg",
    }
    facts = [n % 2 == 0 and "满五唯一", values["户型"], values["楼层"], values["面积"]]
    columns = [("首付", n % 2 == 0 and f"{n * 13}万"), ("挂牌价", values["挂牌价"]), ("税费", f"{n}万")]
    heads, cells = (
        "".join(f"<{tag}>{pair[at]}</{tag}>" for pair in columns if pair[1])
        for at, tag in enumerate(["th", "td"])
    )
    picture = (
        f'<img src="/loading.gif" data-original="/img/{n}.jpg">'
        if n % 2 == 0
        else f'<img src="/img/{n}.jpg">'
    )
    main = f"""<h1>{CITIES[n % 7]}花园{n}号楼</h1><div class="pic">{picture}</div>
    <div class="facts">{"".join(f"<span>{fact}</span>" for fact in facts if fact)}</div>
    <table><tr>{heads}</tr><tr>{cells}</tr></table>
    <div><div><i>小区</i><em>{CITIES[n % 7]}花园</em></div>{"<div><i>门店</i><em>东门店</em></div>" * (n % 2)}
    <div><i>经纪人</i><em>{values["经纪人"]}</em></div></div>"""
    return framed("二手房", main), values


SITES = [shop, register, notice, tender, flat]
