"""Time and peak memory of the whole-table steps: python bench/whole_tables.py [ROWS]"""

import sys
import tempfile
from pathlib import Path

import companies
from harness import WINDROW, timed

STEPS = {
    "sort": "sort: [com_name desc, id]",
    "group": "group: {by: id, others: first}",
    "join": "{join: id, from: [input, input]}",
    "lookup": "{lookup: id, from: [input, input]}",
    "pivot": "pivot: {by: id, names: com_province, values: com_name}",
    "profile": "profile: '*'",
}


def main(rows: int) -> None:
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        companies.write_csv(folder / "in.csv", rows)
        print(f"{rows:,} rows, {(folder / 'in.csv').stat().st_size / 1e6:,.0f} MB of CSV")
        for name, step in STEPS.items():
            flow = (
                f"windrow: 1\nsteps:\n- {{id: input, read_file: in.csv}}\n- {step}\n- write_file: out.csv\n"
            )
            (folder / "flow.yaml").write_text(flow, encoding="utf-8")
            timing = timed([*WINDROW, "run", "flow.yaml"], folder)
            print(f"  {name:<8} {timing.seconds:7.1f} s {timing.peak_mb:6.0f} MB", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 3_000_000)
