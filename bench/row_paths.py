"""Times a CSV scan that feeds a Python filter, on its columnar path and on its row path."""

import argparse
import runpy
import sys
import tempfile
from pathlib import Path

import polars as pl

import tammar

EXAMPLE = Path(__file__).parents[1] / "examples" / "row_or_columnar_filter.py"
LEAST = 9000


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bench.row_paths", description=__doc__)
    parser.add_argument("--rows", type=int, default=2_000_000, help="(2000000)")
    parser.add_argument("--rounds", type=int, default=3, help="(3)")
    options = parser.parse_args()
    if min(options.rows, options.rounds) < 1:
        parser.error("--rows and --rounds must be at least 1")
    large_orders = runpy.run_path(str(EXAMPLE))["large_orders"]
    orders = pl.select(id=pl.int_range(options.rows)).with_columns(
        amount=pl.col("id").hash(1).mod(1_000_000) / 100,
        customer=pl.format("customer {}", pl.col("id").hash(2) % 50_000),
        day=(pl.col("id").hash(3) % 20_000).cast(pl.Int32).cast(pl.Date),
    )
    expected = orders.filter(pl.col("amount") >= LEAST)
    context = tammar.Context()
    runs: dict[bool, list[tammar.RunStats]] = {True: [], False: []}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "orders.csv")
        orders.write_csv(path)
        for columnar in [True, False] * options.rounds:
            context.set_config("columnar", columnar)
            kept = large_orders(context, path, LEAST)
            if not pl.DataFrame(kept).sort("id").equals(expected):
                sys.exit(f"with {columnar=}, the answer differs from Polars'")
            runs[columnar].append(context.last_run)

    print(f"{options.rows:,} rows, {len(expected):,} kept, best of {options.rounds}")
    print("path      seconds  batches whole  row by row")
    best = {columnar: min(tried, key=lambda run: run.seconds) for columnar, tried in runs.items()}
    for columnar, run in best.items():
        name = "columnar" if columnar else "row"
        print(f"{name:8} {run.seconds:8.3f} {run.columnar_batches:14} {run.row_batches:11}")
    print(f"The columnar path is {best[False].seconds / best[True].seconds:.1f} times as fast.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
