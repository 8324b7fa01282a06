# The cattle platform's Excel import, without its three Java steps: each workbook goes to a MySQL or MariaDB
# table named after it, and a table that exists is first kept under a dated name.
#   uv run python examples/kettle/make_workbooks.py
#   uv run windrow connection yearbook mysql://user:password@host/database --workspace examples/kettle
#   uv run windrow run examples/kettle/excel_import.yaml
windrow: 1
name: excel_import
params:
  files: workbooks/*.xlsx
  sheet: 详细名单
  skip_rows: 2
  table: park_tableYearTemplate
  category: 园区
  batch_id: 1
steps:
  - id: Excel输入
    note: The fields, by position. Name them in "create" too.
    read_cells:
      path: ${files}
      format: excel
      sheet: ${sheet}
      skip: ${skip_rows}
      columns: [zone_name, approve_time, region]
      file_column: fileName
    on_error: stop
  - regex: {column: fileName, pattern: '[/\\](\d+)\.\w+$', into: year}
  - fail: {where: year is null, message: "{fileName} must be named by its year, as in 2024.xlsx."}
    on_error: stop
  - id: prepared
    derive:
      table_name: replace('${table}', 'tableYearTemplate', year)
      id: md5(concat(rand(), rand()))
      insert_time: now()
      category: "'${category}'"
      batch_id: "'${batch_id}'"

  - dedupe: table_name
  - id: tables
    lookup_table:
      db: yearbook
      query: |
        select concat(table_name, date_format(now(), '_%Y%m%d%H%i%s')) as old_name
        from information_schema.tables where table_schema = database() and table_name = {table_name}
    on_error: stop
  - filter: old_name is not null
  - id: back_up
    run_sql: {db: yearbook, sql: "rename table `{table_name}` to `{old_name}`", paste: [table_name, old_name]}
  - id: create
    from: tables
    after: back_up
    run_sql:
      db: yearbook
      paste: [table_name]
      sql: |
        create table `{table_name}` (
          zone_name varchar(30) comment '园区',
          approve_time varchar(15) comment '获批时间',
          region varchar(10) comment '所属地域',
          year int, id varchar(32), insert_time datetime, category varchar(30), batch_id varchar(32)
        ) default charset utf8mb4

  - id: store
    from: prepared
    after: create
    write_table:
      db: yearbook
      table: "{table_name}"
      columns: [zone_name, approve_time, region, year, id, insert_time, category, batch_id]
      alter: false
  - from: store.errors
    rename: {error: error_msg}
  - dedupe: error_msg
  - id: errorJson
    log: {message: "Error: {error_msg}", summary: true}
  - from: store
    group: {totals: {count: count}}
  - id: successJson
    log: {message: "Rows saved: {count}", summary: true}
