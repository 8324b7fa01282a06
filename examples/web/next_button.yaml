# Turns pages with a button that only a script handles. Needs a browser.
# 用只有脚本能响应的按钮翻页。需要浏览器。
windrow: 1
name: next_button
params: {site: "http://127.0.0.1:8000"}
steps:
  - urls: ["${site}/shop/pages"]
  - browse: {next: button.next}
  - extract: {each: div.item, fields: {name: .name, price: .price}, keep: []}
  - write_file: next_button.csv
