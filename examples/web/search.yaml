# Types each word into a search box, and reads the list that a script draws. Needs a browser.
# 把每个词输入搜索框，读取脚本生成的列表。需要浏览器。
windrow: 1
name: search
params: {site: "http://127.0.0.1:8000"}
steps:
  - rows: [{word: 龙井}, {word: 普洱}]
  - browse:
      url: "${site}/shop/search"
      actions:
        - {type: "{word}", into: "input[name=q]"}
        - click: button
        - wait: div.item
  - extract: {each: div.item, fields: {name: .name, price: .price}, keep: [word]}
  - write_file: search.csv
