"""Labels that notices use for the same thing. Where a text has several of a group, the earlier one counts."""

from windrow.tables.prose.values import folded

_GROUPS = [
    "总中标金额 中标总金额 总成交金额 成交总金额 中标总价 成交总价 总决标金额 中标金额 成交金额 中标价"
    " 中标价格 成交价 成交价格 中标价款 中标报价 成交报价 中选金额 中选价 决标金额",
    "中标人 中标单位 中标供应商 成交供应商 成交人 成交单位 中标方 中标企业 中选人 中选单位 中选供应商 竞得人"
    " 得标厂商 供应商名称",
    "投标截止时间 投标文件截止时间 投标文件递交截止时间 响应文件截止时间 响应文件提交截止时间 响应截止时间"
    " 提交投标文件截止时间 报价截止时间 截止时间 截止日期 截标时间",
    "预算总金额 预算金额 采购预算 项目预算 预算价 预算",
    "最高限价 最高投标限价 招标控制价 控制价 拦标价",
    "合同总金额 合同金额 合同总价 合同价 合同价款",
    "采购人 采购单位 招标人 招标单位 建设单位 业主单位",
    "代理机构 采购代理机构 招标代理机构 招标代理 代理单位 代理公司",
    "项目编号 采购编号 招标编号 采购项目编号 招标项目编号 工程编号",
    "项目名称 采购项目名称 招标项目名称 工程名称",
    "开标时间 开标日期 开启时间",
    "发布日期 发布时间 公告日期 公告时间",
    "联系电话 咨询电话 联系方式 电话",
    "工期 计划工期 中标工期 合同履行期限",
    "罚款金额 处罚金额 罚款",
    "当事人 被处罚人 被处罚单位 行政相对人",
    "起拍价 起始价 挂牌价",
    "winner successful_bidder winning_bidder awarded_to contractor supplier",
    "contract_value award_value award_amount contract_amount awarded_value",
    "deadline closing_date due_date submission_deadline",
]
GROUPS = [[label.replace("_", " ") for label in group.split()] for group in _GROUPS]
KNOWN = {label for group in GROUPS for label in group}


def labels_for(name: str) -> list[str]:
    """The name and its synonyms, the best first. A group's total comes before the name of a part."""
    name = folded(name).casefold().replace("_", " ")
    group = next((group for group in GROUPS if name in group or name.removesuffix("名称") in group), [])
    totals = [label for label in group if "总" in label]
    return list(dict.fromkeys([*totals, name, *group]))
