"""dlt, tuned: fed an Arrow table, so that it skips its row-by-row normaliser, and loading PostgreSQL by COPY.

With `plain` it gets dicts and picks its own file format, as in its tutorial.

python load_dlt.py URL FILE append|merge [plain]
"""

import os
import sys

os.environ["RUNTIME__DLTHUB_TELEMETRY"] = "false"
os.environ["DATA_WRITER__DISABLE_COMPRESSION"] = "true"

import dlt
import pyarrow as pa
from pyarrow import csv

url, file, disposition, *plain = sys.argv[1:]
names = csv.open_csv(file).schema.names
as_text = csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), strings_can_be_null=True)
rows = csv.read_csv(file, convert_options=as_text)

if url.startswith("postgres"):
    destination = dlt.destinations.postgres(url.replace("@", ":unused@"))  # dlt insists on a password
    dataset, file_format = "loaded", "csv"
else:
    destination = dlt.destinations.sqlalchemy(f"{url}?charset=utf8mb4", create_primary_keys=True)
    dataset, file_format = url.rpartition("/")[2], "parquet"

if plain:
    rows, file_format = rows.to_pylist(), None

# MySQL can index the key only if it has a length, and without an index the merge is quadratic.
key = (
    {"primary_key": "id", "columns": {"id": {"data_type": "text", "precision": 20}}}
    if disposition == "merge"
    else {}
)
pipeline = dlt.pipeline("load", pipelines_dir="dlt", destination=destination, dataset_name=dataset)
pipeline.run(
    rows, table_name="companies", write_disposition=disposition, loader_file_format=file_format, **key
)
