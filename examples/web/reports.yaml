# Five addresses all offer 报表.xlsx. Each is saved under a name of its own, which is put in its row.
# 五个网址提供的文件都叫 报表.xlsx。每个文件各有名称，路径写入所在的行。
windrow: 1
name: reports
params: {site: "http://127.0.0.1:8000"}
steps:
  - urls: ["${site}/reports/"]
  - fetch: {}
  - extract: {each: div.item, fields: {year: .year, link: "a::attr(href)"}, keep: []}
  - download: {url: "{link}", folder: reports, into: file}
  - write_file: reports.csv
