# The cleaning of as_sql.yaml, step by step. Stage 2 is stored only if no row was lost on the way.
windrow: 1
name: companies as steps
params: {raw: raw.csv, db: "sqlite:///companies.db"}
steps:
  - id: raw
    read_file: ${raw}
  - write_table: {db: "${db}", table: companies_raw, mode: replace}

  - note: The crawler sometimes took the first level of the industry for the district.
    derive:
      slipped: right(com_district, 1) in ('业', '织', '育')
      com_industry: if(slipped, concat(com_district, '-', com_industry), com_industry)
      com_district: if(slipped, null, com_district)
  - drop: slipped
  - replace: {column: com_addr, find: "地 址："}
  - replace: {column: com_phone, find: "电 话："}
  - replace: {column: com_fax, find: "传 真："}
  - replace: {column: com_mobile, find: 手机：}
  - replace: {column: com_url, find: 网址：}
  - replace: {column: com_email, find: 邮箱：}
  - replace: {column: com_contactor, find: 联系人：}
  - replace: {column: com_emploies_nums, find: 公司人数：}
  - replace: {column: com_reg_capital, find: 注册资金：万}
  - replace: {column: com_type, find: 经济类型：}
  - replace: {column: com_product, find: 公司产品：}
  - id: stage1
    replace: {column: com_desc, find: 公司简介：}
  - write_table: {db: "${db}", table: companies_stage1, mode: replace}

  - split: {column: com_industry, by: "-", into: [com_industry1, com_industry2, com_industry3, com_industry4]}
  - id: stage2
    map_values: {column: [com_industry1, com_industry2], values: {"": null}}

  - id: reconciliation
    from: [stage2, stage1, raw]
    check_counts: hold
  - write_table: {db: "${db}", table: companies_stage2, mode: replace}
