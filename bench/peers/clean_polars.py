"""The company cleaning in Polars, streaming: python clean_polars.py RAW.csv CLEAN.csv LABELS_AS_JSON"""

import json
import sys

import polars as pl

district, industry = pl.col("com_district"), pl.col("com_industry")
slipped = district.str.tail(1).is_in(["业", "织", "育"])
levels = [f"com_industry{n}" for n in range(1, 5)]
(
    pl.scan_csv(sys.argv[1], infer_schema=False)
    .with_columns(
        *(
            pl.col(name).str.replace_all(label, "", literal=True)
            for name, label in json.loads(sys.argv[3]).items()
        ),
        com_district=pl.when(slipped).then(None).otherwise(district),
        com_industry=pl.when(slipped).then(district + "-" + industry).otherwise(industry),
    )
    .with_columns(industry.str.splitn("-", 4).struct.rename_fields(levels).struct.unnest())
    .with_columns(pl.when(pl.col(name) != "").then(pl.col(name)) for name in levels[:2])
    .sink_csv(sys.argv[2])
)
