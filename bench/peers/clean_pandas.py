"""The company cleaning in pandas: python clean_pandas.py RAW.csv CLEAN.csv LABELS_AS_JSON [arrow]

PyArrow parses the file and holds the text, as pandas' manual advises. With `arrow` it also writes the result,
which pandas has no option for.
"""

import json
import sys

import pandas as pd
import pyarrow as pa
from pyarrow import csv

source, target, labels, *arrow_writes = sys.argv[1:]
text = pd.ArrowDtype(pa.string())
rows = pd.read_csv(
    source, engine="pyarrow", dtype_backend="pyarrow", dtype=text, keep_default_na=False, na_values=[""]
)
slipped = rows["com_district"].str.endswith(("业", "织", "育"), na=False)
rows["com_industry"] = rows["com_industry"].mask(slipped, rows["com_district"] + "-" + rows["com_industry"])
rows["com_district"] = rows["com_district"].mask(slipped)
for name, label in json.loads(labels).items():
    rows[name] = rows[name].str.replace(label, "", regex=False)
levels = rows["com_industry"].str.split("-", n=3, expand=True)
rows[[f"com_industry{n}" for n in range(1, 5)]] = levels.replace("", None)
if arrow_writes:
    csv.write_csv(pa.Table.from_pandas(rows, preserve_index=False), target)
else:
    rows.to_csv(target, index=False)
