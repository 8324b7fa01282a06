# Each notice's list of firms is in an attachment: a PDF, a Word document, a workbook or a zip. All go into one table.
# 每条公告的企业名单都在附件里：PDF、Word、Excel 或 zip。全部写入同一张表。
windrow: 1
name: notices
params: {site: "http://127.0.0.1:8000"}
steps:
  - crawl: {url: "${site}/notices/", follow: "/notices/\\?page=", detail: "/notices/\\d+\\.html"}
  - extract: {公告: h1}
  - extract: {each: .attachments a, fields: {link: "::attr(href)"}, keep: [公告]}
  - download: {url: "{link}", folder: attachments}
  - read_file: {path: "{file}", sheet: "*"}
  - convert: {column: 序号, to: integer}
  - convert: {column: 补助金额（万元）, to: decimal, places: 2}
  - write_table: {db: "sqlite:///notices.db", table: grants, mode: replace}
