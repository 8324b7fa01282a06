# Imports a folder of statistical yearbooks into one table per year:
#   uv run python examples/yearbook/make_workbooks.py
#   uv run windrow run examples/yearbook/yearbook.yaml
windrow: 1
name: yearbook
steps:
  # Titles, the merged two-row header and the footnote are recognised.
  - read_file: {path: workbooks/*.xlsx, sheet: "*", file_column: 文件, sheet_column: 省份, row_column: 行号}
  - regex: {column: 文件, pattern: '\d{4}', into: year}
  - write_table: {db: "sqlite:///yearbook.db", table: "yearbook_{year}", mode: replace}
