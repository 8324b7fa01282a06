# Scrolls to the end of a list that loads as it goes. Needs a browser.
# 把边滚动边加载的列表滚到底。需要浏览器。
windrow: 1
name: scroll
params: {site: "http://127.0.0.1:8000"}
steps:
  - urls: ["${site}/shop/scroll"]
  - browse:
      actions: [{scroll: body}]
  - extract: {each: div.item, fields: {name: .name, price: .price}, keep: []}
  - write_file: scroll.csv
