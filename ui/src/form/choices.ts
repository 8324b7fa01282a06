import { language } from "../shell/language";

// The options' choices in Chinese. A flow file spells them in English, as any that is missing here is shown.
const CHINESE = new Map(
  `keep 保留|stop 终止运行|route 送往 errors 输出|append 追加|cross 交叉组合|interleave 交错|zip 按行并排|
collapse 合并为一个空格|remove 删除|upper 大写|lower 小写|title 首字母大写|integer 整数|decimal 小数（精确）|
float 浮点数|boolean 是或否|date 日期|datetime 日期时间|time 时间|text 文字|ymd 年月日|dmy 日月年|mdy 月日年|
seconds 秒|milliseconds 毫秒|clear 清空|fail 算作失败|phone 电话|id_card 身份证号|credit_code 统一社会信用代码|
each 逐行判断|from_first 从首个符合的行起|until_miss 直到首个不符合的行|count 计数|count_distinct 去重计数|
sum 求和|mean 平均值|min 最小值|max 最大值|first 第一个|last 最后一个|list 列表|join 连接成文字|drop 丢弃|
left 保留左表所有行|inner 只留匹配的行|right 保留右表所有行|full 保留两表所有行|semi 左表中有匹配的行|
anti 左表中没有匹配的行|longest 以最长的为准|transform 转换|source 数据来源|sink 输出|warn 警告|hold 暂不写入|
start 开始时|each_row 每一行|end 结束时|replace 替换|upsert 新增或更新|insert_new 只新增|
sync 同步（删除已消失的行）|history 保留历史版本|lines 按行|form 表单|
natural 数字按大小|exact 逐字比较|caseless 不区分大小写|files 文件|folders 文件夹|both 两者|skip 跳过|
amount 金额|number 数值|empty 留空`
    .split(/\|\n?/)
    .map((pair) => pair.split(/ (.*)/, 2) as [string, string]),
);

export const choiceLabel = (choice: string) =>
  language === "zh" && CHINESE.has(choice) ? `${CHINESE.get(choice)}（${choice}）` : choice;
