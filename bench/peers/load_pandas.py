"""pandas.to_sql, with the pyarrow CSV reader and the drivers written in C.

python load_pandas.py URL FILE [copy]
"""

import csv
import io
import sys

import pandas as pd
import sqlalchemy


def copy(table, connection, names, rows):
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    text.seek(0)
    with connection.connection.cursor() as cursor:
        cursor.copy_expert(f"COPY {table.name} ({', '.join(names)}) FROM STDIN WITH CSV", text)


url, file, *own_method = sys.argv[1:]
url = url.replace("postgresql:", "postgresql+psycopg2:") if "postgres" in url else f"{url}?charset=utf8mb4"
rows = pd.read_csv(file, dtype=str, engine="pyarrow")
# Both drivers already get many rows a statement, so method="multi" only adds the cost of compiling it.
rows.to_sql(
    "companies",
    sqlalchemy.create_engine(url),
    index=False,
    chunksize=20_000,
    method=copy if own_method else None,
)
