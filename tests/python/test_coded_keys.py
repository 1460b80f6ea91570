"""Joins and groups that work on the codes of Parquet's dictionaries, against DuckDB."""

import random
from collections import Counter
from decimal import Decimal

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

KEYS = {
    "dense": lambda n: n,
    "sparse": lambda n: n * 2**40,
    "float": lambda n: n / 4,
    "decimal": lambda n: Decimal(n) / 4,
    "text": lambda n: f"a rather long key {n}",
}
QUERIES = [
    *(
        f"select v, w from facts {kind} join names on {condition}"
        for kind in ("inner", "left", "right", "full")
        for condition in ("k = id", "k is not distinct from id", "k = id and v % 3 > w % 3")
    ),
    "select v from facts semi join names on k = id",
    "select v from facts anti join names on k = id",
    "select w from names semi join facts on k = id",
    "select w from names anti join facts on k = id",
    "select v, k in (select id from names) from facts",
    "select k, v % 2, count(*), sum(v) from facts group by all",
]


@pytest.mark.parametrize("repeats", [0, 1], ids=["unique", "repeated"])
@pytest.mark.parametrize("key", KEYS)
def test_keys_in_dictionaries(each_ctx, tmp_path, key, repeats):
    choose = random.Random(1)
    keys = [None, *map(KEYS[key], range(400))]
    ids = [None, *choose.sample(keys[1:], 300)]
    ids += ids[-repeats:] * repeats
    # Each row group has a dictionary of its own, whose codes mean other keys.
    facts = pa.table({"k": choose.choices(keys, k=6000), "v": range(6000)})
    tables = {"facts": facts, "names": pa.table({"id": ids, "w": range(len(ids))})}
    oracle = duckdb.connect()
    each_ctx.set_config("batch_rows", 256)
    for name, table in tables.items():
        pq.write_table(table, tmp_path / f"{name}.parquet", row_group_size=2000)
        each_ctx.register(name, each_ctx.read_parquet(tmp_path / f"{name}.parquet"))
        oracle.register(name, table)
    for query in QUERIES:
        rows = each_ctx.sql(query).collect().rows()
        assert Counter(rows) == Counter(oracle.sql(query).fetchall()), query
