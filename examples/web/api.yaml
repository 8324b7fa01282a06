# One JSON API, read four times: by page number, offset, cursor and POST body.
# 用页码、偏移量、游标和 POST 请求体四种翻页方式读取同一个 JSON 接口。
windrow: 1
name: api
params: {site: "http://127.0.0.1:8000"}
steps:
  - urls: ["${site}/api/products"]
    id: start

  - fetch: {url: "{url}?page={page}", paging: {start: 1}}
  - extract: {each: "$.items[*]", fields: {name: $.name, price: $.price}, keep: []}
  - write_file: by_number.csv

  - fetch: {url: "{url}/slice?offset={page}&limit=20", paging: {start: 0, step: 20}}
    from: start
  - extract: {each: "$.items[*]", fields: {name: $.name, price: $.price}, keep: []}
  - write_file: by_offset.csv

  - fetch: {url: "{url}/stream?cursor={page}", paging: {cursor: $.next_cursor}}
    from: start
  - extract: {each: "$.items[*]", fields: {name: $.name, price: $.price}, keep: []}
  - write_file: by_cursor.csv

  - fetch: {url: "{url}/search", json: {pageNo: "{page}", pageSize: 20}, paging: {start: 1}}
    from: start
  - extract: {each: "$.data.list[*]", fields: {name: $.name, price: $.price}, keep: []}
  - write_file: by_body.csv
