# Raw company rows, cleaned in two stages of MySQL and stored at each stage. All the data is invented.
windrow: 1
name: companies as SQL
params: {raw: raw.csv, db: "sqlite:///companies.db"}
steps:
  - id: raw
    read_file: ${raw}
  - write_table: {db: "${db}", table: companies_raw, mode: replace}

  - id: stage1
    sql: |
      select id, com_name, com_province, com_city,
        # The crawler sometimes took the first level of the industry for the district.
        if(slipped, null, com_district) as com_district,
        if(slipped, concat(com_district, '-', com_industry), com_industry) as com_industry,
        replace(com_addr, '地 址：', '') as com_addr,
        replace(com_phone, '电 话：', '') as com_phone,
        replace(com_fax, '传 真：', '') as com_fax,
        replace(com_mobile, '手机：', '') as com_mobile,
        replace(com_url, '网址：', '') as com_url,
        replace(com_email, '邮箱：', '') as com_email,
        replace(com_contactor, '联系人：', '') as com_contactor,
        replace(com_emploies_nums, '公司人数：', '') as com_emploies_nums,
        replace(com_reg_capital, '注册资金：万', '') as com_reg_capital,
        replace(com_type, '经济类型：', '') as com_type,
        replace(com_product, '公司产品：', '') as com_product,
        replace(com_desc, '公司简介：', '') as com_desc,
        page_url
      from (select *, right(com_district, 1) in ('业', '织', '育') as slipped from input) as marked
  - write_table: {db: "${db}", table: companies_stage1, mode: replace}

  - id: stage2
    sql: |
      select *,
        nullif(substring_index(com_industry, '-', 1), '') as com_industry1,
        if(com_industry like '%-_%', substring_index(substring_index(com_industry, '-', 2), '-', -1), null)
          as com_industry2,
        if(com_industry like '%-%-%', substring_index(substring_index(com_industry, '-', 3), '-', -1), null)
          as com_industry3,
        if(com_industry like '%-%-%-%', substring_index(com_industry, '-', -1), null) as com_industry4
      from input
  - write_table: {db: "${db}", table: companies_stage2, mode: replace}

  - id: reconciliation
    from: [raw, stage1, stage2]
    sql: |
      select 'raw' as stage, count(*) as row_count from raw
      union all select 'stage1', count(*) from stage1
      union all select 'stage2', count(*) from stage2
  - write_table: {db: "${db}", table: companies_counts, mode: replace}
