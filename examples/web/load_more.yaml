# Clicks "load more" until nothing new comes. Needs a browser.
# 反复点击“加载更多”，直到不再出现新内容。需要浏览器。
windrow: 1
name: load_more
params: {site: "http://127.0.0.1:8000"}
steps:
  - urls: ["${site}/shop/more"]
  - browse:
      actions: [{click: button.more, times: all}]
  - extract: {each: div.item, fields: {name: .name, price: .price}, keep: []}
  - write_file: load_more.csv
