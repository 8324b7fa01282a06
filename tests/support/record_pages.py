"""Invented, untidy Chinese pages about one thing each, with the values that a reader would copy from them."""

from support.layouts import hanzi, repeat

PROSE = "本单位坚持质量第一、客户至上的理念，拥有完善的管理体系和专业的技术团队，业务遍及全国二十多个省市。"
MENU = repeat(9, lambda n: f'<a href="/c{n}">{hanzi(n, 2)}</a>')
SMALL_PRINT = "<p>联系电话：010-12345 地址：某市中山路1号</p><p>版权所有 某某网 京ICP备05001234号</p>"


def site(title, main, side=""):
    return f"""<html><head><title>{title}_某某网</title></head><body>
    <div class="top">客服热线：400-800-1234 <a href="/login">登录</a></div><div class="nav">{MENU}</div>
    <div class="weizhi">您现在的位置：<a href="/">首页</a> &gt; <a href="/c">栏目</a> &gt; 正文</div>
    <div class="w1200"><div class="fl">{main}</div><div class="fr">{side}</div></div>
    <div class="bq">{SMALL_PRINT}</div></body></html>"""


def headlines(count):
    item = lambda n: f'<li><a href="/n/{n}.html">{hanzi(n, 9)}</a><span>2024-03-{n + 1:02}</span></li>'  # noqa: E731
    return f"<ul>{repeat(count, item)}</ul>"


def cards(count):
    card = lambda n: (  # noqa: E731
        f'<div class="it"><a href="/p/{n}"><img src="/{n}.jpg"></a><a href="/p/{n}">{hanzi(n, 6)}</a>'
        f"<p>品牌：别家{n}</p><b>￥{n + 10}.00</b></div>"
    )
    return f"<div>{repeat(count, card)}</div>"


def remarks(count):
    remark = lambda n: (  # noqa: E731
        f'<div class="one"><a href="/u/{n}">网友{n}</a><i>2024-04-{n + 1:02}</i><p>别人说：{PROSE}</p></div>'
    )
    return f"<div><h3>用户评价（{count}）</h3>{repeat(count, remark)}</div>"


TENDER = site(
    "江城市第一医院监护仪采购公告",
    f"""<h2 class="tc">江城市第一医院监护仪采购公告</h2>
    <p class="tc"><span>2024年05月06日 09:30</span> 来源：<span>江城市采购中心</span> 【<a href="#">打印</a>】</p>
    <div class="vF_detail_content"><p>项目概况</p><p>监护仪采购项目的潜在投标人应在交易平台获取招标文件，并于2024年05月28日前递交投标文件。</p>
    <p><strong>一、项目基本情况</strong></p><p><span>项目</span><span>编号：</span><span>JC-2024-</span><span>018</span></p>
    <p>2.预算金额：186.5万元（人民币）</p><p>3、合同履行期限：签订合同后30日内。</p>
    <table><tr><td>包号</td><td>名称</td><td>数量</td><td>限价</td></tr>
    {repeat(3, lambda n: f"<tr><td>{n + 1}</td><td>监护仪{n}型</td><td>{n + 4}台</td><td>{n + 50}万元</td></tr>")}</table>
    <p><strong>二、申请人的资格要求：</strong></p><p>1.满足《中华人民共和国政府采购法》第二十二条规定，且未被列入失信被执行人名单。</p>
    <p>1.采购人信息</p><p>名 称：江城市第一医院　　　　</p><p>地址：解放路8号　　</p>
    <p>2.采购代理机构信息</p><p>名 称：楚天招标有限公司</p><p>地　址：建设路9号</p>
    <p>项目联系人：王芳&nbsp;&nbsp;&nbsp;电　话：027-8800123</p></div>
    <p>相关附件：<a href="/down.do?id=7">招标文件.pdf</a> <a href="files/b.xlsx">清单</a></p>
    <p>上一篇：<a href="/n/1.html">{hanzi(1, 9)}</a></p>""",
    f"<h3>最新公告</h3>{headlines(12)}",
)
COMPANY = f"""<title>楚天机械有限公司</title><table width=980><tr><td>{MENU}</td></tr></table>
    <table width=980><tr><td width=200 valign=top><table>
    {repeat(12, lambda n: f'<tr><td><a href="/c{n}">{hanzi(n, 2)}</a></td></tr>')}</table></td><td valign=top>
    <table><tr><td align=center><font size=4><b>楚天机械有限公司</b></font></td></tr></table>
    <table border=1><tr><td bgcolor=#eeeeee>法定代表人<td>张伟<td bgcolor=#eeeeee>注册资本<td>500万元
    <tr><td bgcolor=#eeeeee>传　　真<td>&nbsp;<td bgcolor=#eeeeee>所属行业<td><a href="/hy/3">通用设备</a>
    <tr><td bgcolor=#eeeeee>经营范围<td colspan=3>机床制造；<br>设备租赁</table>
    <table><tr><td class="title">公司简介</td></tr><tr><td>{PROSE}<br>欢迎来电洽谈。</td></tr></table>
    <table><tr><td class="title">最新供应</td></tr><tr><td>{headlines(8)}</td></tr></table>
    </td></tr></table><table width=980><tr><td>{SMALL_PRINT}</td></tr></table>"""
JOB = site(
    "数据分析师招聘",
    f"""<div class="job-header"><h1>数据分析师</h1><span class="salary">15-25K</span></div>
    <div class="msg">工作地点：武汉 | 学历要求：本科 | 招聘人数：2人</div>
    <div class="box"><div class="hd"><h3>职位描述</h3><a href="/jb">举报</a></div>
    <div class="bd"><p><b>岗位职责：</b></p><p>1、{PROSE}</p><p>2、完成周报。</p><p><b>任职要求：</b></p><p>熟悉SQL。</p></div></div>
    <div class="box"><div class="hd"><h3>上班地址</h3></div><div class="bd">光谷大道77号</div></div>
    <div class="box"><div class="hd"><h3>相似职位</h3></div>{headlines(15)}</div>""",
)
HOUSE = site(
    "翠苑三区 南北通透三房",
    f"""<h1>翠苑三区 南北通透三房</h1><div class="price"><span class="total">328</span><span>万</span>
    <div class="unitPrice">36444元/平米</div></div>
    <div class="base"><div class="name">基本属性</div><ul><li><span>房屋户型</span>3室1厅</li>
    <li><span>所在楼层</span>中楼层 (共6层)</li><li><span>建筑面积</span>90m<sup>2</sup></li><li><span>房屋朝向</span>南 北</li></ul></div>
    <dl><dt>小区：</dt><dd><a href="/xq/1">翠苑三区</a></dd><dt>挂牌时间</dt><dd>2024-03-02</dd></dl>
    <h2>核心卖点</h2><p>{PROSE}</p><p>满五唯一。</p><h2>看了又看</h2>{cards(12)}""",
    '<div class="side"><p>经纪人：李娜</p></div>',
)
SHOP = site(
    "明前龙井 250克礼盒",
    f"""<div class="sku-name">明前龙井 250克礼盒</div><div>原价 <span>￥399.00</span></div>
    <div class="p-price"><i>￥</i><b>268</b>.00</div><button>加入购物车</button>
    <ul class="parameter"><li>品牌： <a href="/b/1">狮峰</a></li><li>商品编号：100012</li><li>产地：浙江杭州</li></ul>
    <div class="tab-pane" style="display:none"><table><tr><th>净含量</th><td>250克</td></tr>
    <tr><th>保质期</th><td>18个月</td></tr><tr><th>贮存方法</th><td>密封、避光、冷藏保存</td></tr></table></div>
    <div style="display:none">到货通知：请留下手机号</div>{remarks(10)}
    <div class="page"><b>1</b> <a href="?p=2">2</a> <a href="?p=3">3</a> <a href="?p=2">下一页</a></div>""",
    cards(6),
)
BOOK = site(
    "茶的历史",
    f"""<h1><span>茶的历史</span></h1><div id="info"><span><span class="pl"> 作者</span>: <a href="/a/1">林青</a></span><br>
    <span class="pl">出版社:</span> <a href="/p/2">江城出版社</a><br><span class="pl">出版年:</span> 2021-8<br>
    <span class="pl">定价:</span> 59.00元<br><span class="pl">ISBN:</span> 9787000000019<br></div>
    <h2><span>内容简介</span> · · · · · ·</h2><div class="intro"><p>{PROSE}</p><p>全书共十二章。</p></div>
    <h2>推荐理由</h2><div class="intro"><p>一本写给所有人的茶书。</p></div>
    <h2>喜欢这本书的人也喜欢</h2>{cards(10)}{remarks(5)}""",
)
NOTICE = site(
    "关于开展专项资金申报的通知",
    f"""<table><tr><td><b>索 引 号：</b></td><td>0112/2024-18</td><td><b>发文机关：</b></td><td>市经信局</td></tr></table>
    <h1>关于开展专项资金申报的通知</h1><div>发布时间：2024-05-01 09:30 来源：办公室 字号：大 中 小</div>
    <div class="TRS_Editor"><p>各有关企业：</p><p>{PROSE}</p><h3>申报范围</h3><p>{PROSE * 2}</p>
    <p>张局长表示：各单位要高度重视，按时报送材料。</p><p align=right>市经信局</p></div><div>【打印本页】</div>""",
    headlines(10),
)

# Each page, with values that its row must have. A pair is how a long value starts and ends.
PAGES = {
    "tender": (
        TENDER,
        {
            "title": "江城市第一医院监护仪采购公告",
            "date": "2024-05-06",
            "来源": "江城市采购中心",
            "项目编号": "JC-2024-018",
            "预算金额": "186.5万元（人民币）",
            "合同履行期限": "签订合同后30日内",
            "采购人 名称": "江城市第一医院",
            "采购代理机构 名称": "楚天招标有限公司",
            "项目联系人": "王芳",
            "采购代理机构 电话": "027-8800123",
            "text": ("项目概况", "027-8800123"),
            "attachments": "http://site.test/down.do?id=7\nhttp://site.test/a/files/b.xlsx",
            "attachment_names": "招标文件.pdf\n清单",
        },
    ),
    "company": (
        COMPANY,
        {
            "title": "楚天机械有限公司",
            "法定代表人": "张伟",
            "注册资本": "500万元",
            "传真": None,
            "所属行业": "通用设备",
            "经营范围": "机床制造；\n设备租赁",
            "公司简介": f"{PROSE}\n欢迎来电洽谈。",
        },
    ),
    "job": (
        JOB,
        {
            "title": "数据分析师",
            "salary": "15-25K",
            "工作地点": "武汉",
            "学历要求": "本科",
            "招聘人数": "2人",
            "职位描述": ("岗位职责：\n1、", "任职要求：\n熟悉SQL。"),
            "上班地址": "光谷大道77号",
        },
    ),
    "house": (
        HOUSE,
        {
            "price": "328万",
            "房屋户型": "3室1厅",
            "所在楼层": "中楼层 (共6层)",
            "建筑面积": "90m²",
            "小区": "翠苑三区",
            "挂牌时间": "2024-03-02",
            "核心卖点": f"{PROSE}\n满五唯一。",
            "经纪人": "李娜",
        },
    ),
    "shop": (
        SHOP,
        {
            "title": "明前龙井 250克礼盒",
            "price": "￥268.00",
            "品牌": "狮峰",
            "商品编号": "100012",
            "保质期": "18个月",
        },
    ),
    "book": (
        BOOK,
        {
            "作者": "林青",
            "出版社": "江城出版社",
            "出版年": "2021-8",
            "定价": "59.00元",
            "ISBN": "9787000000019",
            "内容简介": f"{PROSE}\n全书共十二章。",
            "推荐理由": "一本写给所有人的茶书。",
        },
    ),
    "notice": (
        NOTICE,
        {
            "索引号": "0112/2024-18",
            "发文机关": "市经信局",
            "发布时间": "2024-05-01 09:30",
            "来源": "办公室",
            "张局长表示": None,
            "申报范围": None,
            "text": ("各有关企业：", "\n市经信局"),
        },
    ),
}
