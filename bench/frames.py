"""A function on each row of a pandas frame, in a flow and by `DataFrame.apply`. Prints CPU seconds."""

import tempfile
import time

import pandas as pd

import windrow

ROWS = 500_000


def amount(row):
    return {"amount": row["price"] * row["count"]}


def in_flow(orders):
    with tempfile.TemporaryDirectory() as folder:
        return windrow.run(
            windrow.Flow.build([{"rows": orders}, {"python": amount}], folder=folder)
        ).to_pandas()


def by_apply(orders):
    return orders.join(pd.DataFrame(orders.apply(amount, axis=1).tolist()))


def main():
    orders = pd.DataFrame({"name": f"茶 {n}", "price": n / 4, "count": n % 7} for n in range(ROWS))
    in_flow(orders[:1])  # imports
    made, seconds = [], []
    for way in (in_flow, by_apply):
        start = time.process_time()
        made.append(way(orders))
        seconds.append(time.process_time() - start)
    pd.testing.assert_frame_equal(*made)
    ours, theirs = seconds
    print(f"{ROWS:,} rows: Windrow {ours:.2f} s, pandas {theirs:.2f} s, {theirs / ours:.2f}x")


if __name__ == "__main__":
    main()
