"""The company cleaning in pandas: python clean_pandas.py RAW.csv CLEAN.csv LABELS_AS_JSON"""

import json
import sys

import pandas as pd

rows = pd.read_csv(sys.argv[1], dtype=str, keep_default_na=False, na_values=[""])
slipped = rows["com_district"].str.endswith(("业", "织", "育"), na=False)
rows["com_industry"] = rows["com_industry"].mask(slipped, rows["com_district"] + "-" + rows["com_industry"])
rows["com_district"] = rows["com_district"].mask(slipped)
for name, label in json.loads(sys.argv[3]).items():
    rows[name] = rows[name].str.replace(label, "", regex=False)
rows[[f"com_industry{n}" for n in range(1, 5)]] = rows["com_industry"].str.split("-", n=3, expand=True)
rows.to_csv(sys.argv[2], index=False)
