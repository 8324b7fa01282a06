# Keeps every price that a product has had, and lists those that fell. Run it, then again with -p day=2.
# 保存每件商品的历史价格，并列出降价的商品。先运行一次，再加上 -p day=2 运行。
windrow: 1
name: prices
params: {site: "http://127.0.0.1:8000", day: 1}
steps:
  - fetch: "${site}/api/prices?day=${day}"
  - extract: {each: "$.items[*]", fields: {sku: $.id, name: $.name, price: $.price}, keep: []}
  - convert: {column: price, to: decimal, places: 2}
  - write_table: {db: "sqlite:///prices.db", table: prices, mode: history, key: sku}
    id: prices

  - filter: price < price_old
    from: prices.changes
  - select: [name, price_old, price]
  - write_file: cheaper.csv
