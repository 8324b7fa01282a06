# The site answers 429 when asked too often. The run waits as told and slows down, with no setting.
# 请求过快时网站返回 429。无需任何设置，运行会按要求等待并放慢速度。
windrow: 1
name: rate_limit
params: {site: "http://127.0.0.1:8000"}
steps:
  - urls: ["${site}/quotes/"]
  - fetch: {}
  - extract: {each: ul.quotes li, fields: {name: a, link: "a::attr(href)"}}
  - fetch: "{link}"
  - extract: {fields: {price: p.price}, keep: [name]}
  - write_file: rate_limit.csv
