# One flow for all the sites in sites.csv, which has each one's address and selectors. Start them with: windrow demo --serve
# 一个流程抓取 sites.csv 中的所有网站，各网站的网址和选择器都在该表中。先运行：windrow demo --serve
windrow: 1
name: titles
params: {site: "http://127.0.0.1:8000"}
steps:
  - read_file: sites.csv
  - fetch: {url: "${site}{path}", next: "{next}"}
  - extract:
      each: "{each}"
      fields: {title: "{title}", link: "{link}"}
      keep: [source]
  - write_file: titles.csv
