# Each day, the new awards that concern schools go to a chat, with the winner and the sum that their text gives.
# 每天把新出现的、与学校有关的中标公告发到群里，并附上从正文中提取的中标人和金额。
#   windrow demo --serve                          # the chat is at http://127.0.0.1:8000/chat/
#   windrow schedule notices.yaml --cron 09:00
windrow: 1
name: daily notices
params:
  site: http://127.0.0.1:8000
  to: ${site}/robot/send?access_token=practice
steps:
  - fetch: {url: "${site}/tenders/"}
  - extract: {each: .item, fields: {标题: a, 链接: "a::attr(href)"}, keep: []}
  - only_new: 链接
  - fetch: {url: "{链接}"}
  - find_fields:
      fields: {中标人: text, 中标金额: amount, 截止时间: datetime}
      keep: [标题, 链接]
  - write_table: {db: "sqlite:///notices.db", table: awards, mode: upsert, key: 链接}
  - filter: 标题 like '%学校%'
  - send_digest:
      to: ${to}
      title: ${date.today} 学校中标公告
      columns: [标题, 中标人, 中标金额, 链接]
