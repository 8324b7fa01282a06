# 抓取自带的练习网站。工作台运行期间，该网站才可访问。
windrow: 1
params: {site: "SITE"}
http: {per_host: 8, delay: 0}
steps:
  - urls: ["${site}/list/1.html"]
  - fetch: {next: auto}
  - extract:
      each: div.item
      fields: {企业名称: a.name, 城市: span.city, 链接: "a.name::attr(href)"}
      keep: []
  - fetch: "{链接}"
  - extract: {电话: p.tel, 行业: p.industry, 注册资金: p.capital}
  - strip_label: [电话, 注册资金]
  - split: {column: 行业, by: "-", into: [门类, 大类]}
  - drop: [page_url, 行业]
  - write_file: 企业名录.xlsx
