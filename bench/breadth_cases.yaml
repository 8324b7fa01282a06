# The cases of breadth.py. Each reads `columns` of the listings from in.csv into `df`, and writes out.csv.
#   step    Windrow's step, or steps; "input" is the file's rows and "agents" a table of every agent
#   pandas  the same job, on `df` and `agents`
#           `read_csv` is pandas' own, with PyArrow's parser and every column as text
#   share   the part of the usual number of rows to take, where a row costs far more
steps:
  between:
    columns: title
    step: {between: {column: title, start: 《, end: 》}}
    pandas: df["title"] = df.title.str.extract("《(.*?)》")
  case:
    columns: agent
    step: {case: {column: agent, to: upper}}
    pandas: df["agent"] = df.agent.str.upper()
  escape:
    columns: address
    step: {escape: {column: address, as: url}}
    pandas: df["address"] = df.address.map(urllib.parse.quote)
  extract_number:
    columns: views
    step: {extract_number: views}
    pandas: df["views"] = df.views.str.extract(r"(\d+(?:\.\d+)?)")
  half_width:
    columns: unit
    step: {half_width: {column: unit, punctuation: true}}
    pandas: df["unit"] = df.unit.str.normalize("NFKC")
  hash:
    columns: address
    step: {hash: {column: address, algorithm: md5}}
    pandas: 'df["address"] = df.address.map(lambda text: hashlib.md5(text.encode()).hexdigest())'
  regex:
    columns: title
    step: {regex: {column: title, pattern: '(\d)室(\d)厅', into: [rooms, halls]}}
    pandas: df[["rooms", "halls"]] = df.title.str.extract(r"(\d)室(\d)厅")
  replace:
    columns: contact
    step: {replace: {column: contact, find: 电话：}}
    pandas: df["contact"] = df.contact.str.replace("电话：", "")
  split:
    columns: tags
    step: {split: {column: tags, by: "-", into: [a, b, c]}}
    pandas: df[["a", "b", "c"]] = df.tags.str.split("-", n=2, expand=True)
  strip_label:
    columns: contact
    step: {strip_label: contact}
    pandas: df["contact"] = df.contact.str.replace("^[^：]{1,8}：", "", regex=True)
  template:
    columns: city price
    step: {template: {text: "{city}（{price}万）", into: line}}
    pandas: df["line"] = df.city + "（" + df.price + "万）"
  trim:
    columns: estate
    step: {trim: estate}
    pandas: df["estate"] = df.estate.str.strip()
  unescape:
    columns: remark
    step: {unescape: {column: remark, as: html}}
    pandas: df["remark"] = df.remark.map(html.unescape)

  convert integer:
    columns: total
    step: {convert: {column: total, to: integer}}
    pandas: df["total"] = df.total.str.replace(",", "").astype(int)
  convert float:
    columns: area
    step: {convert: {column: area, to: float}}
    pandas: df["area"] = df.area.astype(float)
  convert date:
    columns: listed
    step: {convert: {column: listed, to: date}}
    pandas: df["listed"] = pd.to_datetime(df.listed, format="%Y年%m月%d日")
  explode:
    columns: items
    step: {explode: {column: items, flatten: true}}
    pandas: |
      items = df.pop("items").map(json.loads).explode()
      df = df.join(pd.DataFrame(items.tolist(), index=items.index))
  fill:
    columns: floor
    step: {fill: {column: floor, above: true}}
    pandas: df["floor"] = df.floor.ffill()
  flatten:
    columns: doc
    step: {flatten: doc}
    pandas: df = df.join(pd.json_normalize(df.pop("doc").map(json.loads)))
  format:
    columns: day
    step: {format: {column: day, as: yyyy/MM/dd}}
    pandas: df["day"] = pd.to_datetime(df.day).dt.strftime("%Y/%m/%d")
  json:
    columns: doc
    step: {json: {column: doc, fields: {area: $.size.area}}}
    pandas: 'df["area"] = df.doc.map(lambda doc: json.loads(doc)["size"]["area"])'
  json_rows:
    columns: items
    step: {json_rows: {column: items, paths: {room: "$[*].room"}}}
    pandas: |
      df["room"] = df["items"].map(lambda items: [item["room"] for item in json.loads(items)])
      df = df.explode("room")
  map_values:
    columns: city
    step: {map_values: {column: city, values: {杭州市: 杭州, 苏州市: 苏州}}}
    pandas: 'df["city"] = df.city.replace({"杭州市": "杭州", "苏州市": "苏州"})'
  mask:
    columns: total
    step: {mask: {total: {to: integer, mask: "#,##0"}}}
    pandas: df["total"] = df.total.str.replace(",", "").astype(int)
  split_address:
    columns: address
    step: {split_address: {column: address, into: [a, b, c, d]}}
    pandas: df[["a", "b", "c", "d"]] = df.address.str.extract("(.+?省)(.+?市)(.+?区)(.*)")
  split_range:
    columns: rent
    step: {split_range: {column: rent, into: [low, high, per]}}
    pandas: df[["low", "high", "per"]] = df.rent.str.extract(r"(\d+)-(\d+)(.*)")
  verify:
    columns: mobile
    step: {verify: {column: mobile, as: phone}}
    pandas: df = df[df.mobile.str.fullmatch(r"1[3-9]\d{9}")]
  xml:
    columns: xml
    share: 0.2
    step: {xml: {column: xml, each: /flat/room, fields: {m2: "@m2", room: .}}}
    pandas: |
      found = df.xml.map(lambda xml: etree.fromstring(xml).xpath("/flat/room")[0])
      df["m2"], df["room"] = found.map(lambda room: room.get("m2")), found.map(lambda room: room.text)

  derive:
    columns: price area city
    step: {derive: {each: price * 10000 / area, short: "left(city, 2)"}}
    pandas: df["each"], df["short"] = df.price.astype(int) * 10000 / df.area.astype(float), df.city.str[:2]
  drop:
    columns: city price
    step: {drop: city}
    pandas: df = df.drop(columns="city")
  rename:
    columns: city
    step: {rename: {city: town}}
    pandas: 'df = df.rename(columns={"city": "town"})'
  select:
    columns: city price
    step: {select: [price, id]}
    pandas: df = df[["price", "id"]]

  dedupe:
    columns: address
    step: {dedupe: address}
    pandas: df = df.drop_duplicates("address")
  filter:
    columns: price city
    step: {filter: price > 500 and city <> '苏州市'}
    pandas: df = df[(df.price.astype(int) > 500) & (df.city != "苏州市")]
  filter dates:
    columns: day
    step: {filter: {column: day, min: 2021-03-01}}
    pandas: df = df[pd.to_datetime(df.day) >= "2021-03-01"]
  limit:
    columns: city
    step: {limit: {rows: 2, per: city}}
    pandas: df = df.groupby((df.city != df.city.shift()).cumsum()).head(2)
  number_rows:
    columns: city
    step: {number_rows: n}
    pandas: df["n"] = range(1, len(df) + 1)
  number_rows per:
    columns: city
    step: {number_rows: {into: n, per: city, group_into: run}}
    pandas: df["run"] = (df.city != df.city.shift()).cumsum(); df["n"] = df.groupby("run").cumcount() + 1
  only_new:
    columns: city
    step: [{only_new: id}, {write_file: {path: out.csv, append: true}}]
    pandas: |
      with contextlib.closing(sqlite3.connect("seen.db")) as seen:
          seen.execute("create table seen (id text primary key)")
          df = df[~df.id.isin(pd.read_sql("select id from seen", seen).id)]
          df[["id"]].to_sql("seen", seen, if_exists="append", index=False)
  route:
    columns: price
    step: {route: {dear: price >= 1000}}
    pandas: dear = df.price.astype(int) >= 1000; others, df = df[dear], df[~dear]

  group:
    columns: city price area
    step: {group: {by: city, totals: {n: count, price: {sum: price}, area: {mean: area}}}}
    pandas: &group |
      df = df.astype({"price": int, "area": float}).groupby("city", sort=False, as_index=False)
      df = df.agg(n=("id", "size"), price=("price", "sum"), area=("area", "mean"))
  group many:
    columns: agent price city
    step: {group: {by: agent, totals: {price: {max: price}, cities: {count_distinct: city}}}}
    pandas: |
      df = df.astype({"price": int}).groupby("agent", sort=False, as_index=False)
      df = df.agg(price=("price", "max"), cities=("city", "nunique"))
  join:
    columns: agent price
    step: {join: agent, from: [input, agents]}
    pandas: df = df.merge(agents, on="agent", how="left")
  lookup:
    columns: agent price
    step: {lookup: agent, from: [input, agents]}
    pandas: df["shop"] = df.agent.map(agents.set_index("agent").shop)
  lookup_table:
    columns: agent
    share: 0.1
    step: {lookup_table: {db: "sqlite:///agents.db", query: "select shop from agents where agent = {agent}"}}
    pandas: |
      with contextlib.closing(sqlite3.connect("agents.db")) as db:
          ask = lambda agent: db.execute("select shop from agents where agent = ?", [agent]).fetchone()[0]
          df["shop"] = df.agent.map(ask)
  merge_similar:
    columns: street
    share: 0.01
    step: {merge_similar: {column: street, similarity: 0.93}}
    pandas: |
      kept, same = [], {}
      for text in df.street.value_counts(sort=False).sort_values(ascending=False, kind="stable").index:
          near = rapidfuzz.process.extractOne(text, kept, scorer=rapidfuzz.fuzz.ratio, score_cutoff=93)
          kept += [] if near else [text]
          same[text] = near[0] if near else text
      df["street"] = df.street.map(same)
  pivot:
    columns: agent year price
    step: {pivot: {by: agent, names: year, values: price, total: sum}}
    pandas: |
      df = df.astype({"price": int}).pivot_table("price", "agent", "year", "sum", sort=False).reset_index()
  sort:
    columns: city price address
    step: {sort: [price desc, id]}
    pandas: 'df = df.sort_values(["price", "id"], ascending=[False, True], key=lambda cells: cells.astype(int))'
  union:
    columns: agent price
    step: {union: {}, from: [input, agents]}
    pandas: df = pd.concat([df, agents])
  unpivot:
    columns: price area year
    step: {unpivot: {keep: id, names: name, values: value}}
    pandas: df = df.set_index("id").rename_axis(columns="name").stack().reset_index(name="value")

  call:
    columns: estate
    step: {call: {flow: tidy.yaml}}
    pandas: df["estate"] = df.estate.str.strip()
  javascript:
    columns: price
    share: 0.4
    step: {javascript: {script: "var twice = price * 2", columns: {twice: integer}}}
    pandas: 'df["twice"] = df.apply(lambda row: int(row["price"]) * 2, axis=1)'
  python:
    columns: price year
    share: 0.4
    step: {python: {script: int(price) * int(year), into: product}}
    pandas: 'df["product"] = df.apply(lambda row: int(row["price"]) * int(row["year"]), axis=1)'
  sql rows:
    columns: title price
    step: {sql: "select id, substring_index(title, '，', -1) as layout from input where price > 500"}
    pandas: |
      df = df[df.price.astype(int) > 500]
      df = df[["id"]].assign(layout=df.title.str.split("，").str[-1])
  sql groups:
    columns: city price area
    step:
      sql: select city, count(*) n, sum(price) price, avg(area) area from input group by city order by min(id + 0)
    pandas: *group

  check:
    columns: mobile price
    step: {check: {not_null: mobile, unique: id, pattern: {mobile: '1\d{10}'}, range: {price: {min: 1}}}}
    pandas: |
      assert df.mobile.notna().all() and df.id.is_unique
      assert df.mobile.str.fullmatch(r"1\d{10}").all() and df.price.astype(float).ge(1).all()
  check_counts:
    columns: city
    step: {check_counts: hold, from: [input, input]}
    pandas: assert len(df) == len(df.id)
  fail:
    columns: price
    step: {fail: {where: price < 0, message: negative}}
    pandas: assert not df.price.astype(int).lt(0).any()
  log:
    columns: city
    step: {log: {message: "Read {city}", rows: 3}}
    pandas: logging.info(df.city.head(3))
  profile:
    columns: city address floor
    step: [{profile: "*"}, {select: [column, filled, distinct, longest, most_separators]}]
    pandas: |
      facts = []
      for name, cells in df.items():
          counts, most = cells.value_counts(), max(cells.str.count(f"[{mark}]").max() for mark in "-,，、;；/|>")
          facts.append((name, counts.sum(), len(counts), cells.str.len().max(), most))
      df = pd.DataFrame(facts, columns=["column", "filled", "distinct", "longest", "most_separators"])

# Written from in.csv by each contender, then read back to out.csv.
#   target  the file or the table; `reading` and `writing` are further options
formats:
  csv:
    target: data.csv
    write: df.to_csv("data.csv", index=False)
    read: df = read_csv("data.csv")
  gbk:
    target: data.csv
    writing: {encoding: gbk}
    write: df.to_csv("data.csv", index=False, encoding="gbk")
    read: df = read_csv("data.csv", encoding="gbk")
  tsv:
    target: data.tsv
    write: df.to_csv("data.tsv", index=False, sep="\t")
    read: df = read_csv("data.tsv", sep="\t")
  json:
    target: data.json
    write: df.to_json("data.json", orient="records", force_ascii=False)
    read: df = pd.read_json("data.json", dtype=False, convert_dates=False)
  jsonl:
    target: data.jsonl
    write: df.to_json("data.jsonl", orient="records", lines=True, force_ascii=False)
    read: df = pd.read_json("data.jsonl", lines=True, dtype=False, convert_dates=False)
  xml:
    target: data.xml
    share: 0.1
    write: df.to_xml("data.xml", index=False)
    read: df = pd.read_xml("data.xml", dtype=str)
  parquet:
    target: data.parquet
    write: df.to_parquet("data.parquet")
    read: df = pd.read_parquet("data.parquet")
  xlsx:
    target: data.xlsx
    share: 0.1
    write: df.to_excel("data.xlsx", index=False, engine="xlsxwriter")
    read: df = pd.read_excel("data.xlsx", dtype=str, engine="calamine")
  lines:
    target: data.txt
    columns: address
    write: Path("data.txt").write_text("\n".join(df.address) + "\n", "utf-8")
    read: 'df = pd.DataFrame({"line": Path("data.txt").read_text("utf-8").splitlines()})'
  sqlite:
    target: sqlite:///data.db
    write: |
      with contextlib.closing(sqlite3.connect("data.db")) as db:
          df.to_sql("listings", db, index=False)
    read: |
      with contextlib.closing(sqlite3.connect("data.db")) as db:
          df = pd.read_sql("select * from listings", db)
  mongodb:
    target: mongodb
    share: 0.2
    write: pymongo.MongoClient(url).get_database().listings.insert_many(df.to_dict("records"))
    read: 'df = pd.DataFrame(pymongo.MongoClient(url).get_database().listings.find()).drop(columns="_id")'
    after: {drop: _id}
