"""dlt's scd2, tuned: fed an Arrow table, with a row hash that MariaDB can index.

python versions_dlt.py URL FILE
"""

import os
import sys

os.environ["RUNTIME__DLTHUB_TELEMETRY"] = "false"
os.environ["DATA_WRITER__DISABLE_COMPRESSION"] = "true"

import dlt
import pyarrow as pa
from dlt.sources.helpers.transform import add_row_hash_to_table
from pyarrow import csv

url, file = sys.argv[1:]
names = csv.open_csv(file).schema.names
as_text = csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), strings_can_be_null=True)
rows = dlt.resource(
    [csv.read_csv(file, convert_options=as_text)],
    name="companies",
    write_disposition={
        "disposition": "merge",
        "strategy": "scd2",
        "row_version_column_name": "row_hash",
        "validity_column_names": ["valid_from", "valid_to"],
    },
    # A length lets it be indexed.
    columns={"row_hash": {"data_type": "text", "precision": 32}},
).add_map(add_row_hash_to_table("row_hash"))
destination = dlt.destinations.sqlalchemy(f"{url}?charset=utf8mb4")
pipeline = dlt.pipeline(
    "versions", pipelines_dir="dlt", destination=destination, dataset_name=url.rpartition("/")[2]
)
pipeline.run(rows, loader_file_format="parquet")
