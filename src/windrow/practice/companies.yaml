# Crawls the practice site. To run it again: `windrow demo --serve` in one terminal,
# and `windrow run companies.yaml` in another.
# 抓取练习网站。如要再次运行：在一个终端执行 windrow demo --serve，在另一个终端执行 windrow run companies.yaml。
windrow: 1
name: companies
params: {site: "http://127.0.0.1:8000"}
http: {per_host: 8, delay: 0}
steps:
  - urls: ["${site}/list/1.html"]
  - fetch: {next: "a.next"}
  - extract:
      each: div.item
      fields: {title: a.name, link: "a.name::attr(href)"}
  - fetch: {url: "{link}"}
  - extract:
      fields: {phone: '//p[@class="tel"]', industry: p.industry}
  - replace: {column: phone, find: "电 话：", with: ""}
  - split: {column: industry, by: "-", into: [level1, level2, level3, level4]}
  - write_table: {db: "sqlite:///companies.db", table: companies, mode: upsert, key: [link]}
  - write_file: companies.xlsx
