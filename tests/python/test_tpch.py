"""The 22 TPC-H DataStreams give DuckDB's answers, whatever the file format and the settings."""

import pytest

import tammar
from bench.queries import QUERIES, Tables

SETTINGS = {
    "default": {},
    "cramped": {"threads": 1, "batch_rows": 61, "queue_bytes": 1},
    "spilling": {"threads": 3, "memory_limit": "200KB"},
}

each_query = pytest.mark.parametrize("number", QUERIES)


def open_tables(tpch, kind, settings):
    context = tammar.Context()
    for key, value in SETTINGS[settings].items():
        context.set_config(key, value)
    options = {"stride": 1 << 17} if kind == "csv" else {}
    read = getattr(context, f"read_{kind}")
    return context, Tables.read(lambda path: read(path, **options), tpch.files[kind])


@each_query
@pytest.mark.parametrize("settings", SETTINGS)
@pytest.mark.parametrize("kind", ["parquet", "csv"])
def test_answer_is_duckdbs(tpch, kind, settings, number):
    _, tables = open_tables(tpch, kind, settings)
    tpch.check(number, QUERIES[number](tables).to_arrow())


@each_query
@pytest.mark.parametrize(("kind", "settings"), [("parquet", "default"), ("csv", "spilling")])
def test_replay_in_another_order_has_the_same_checksums(tpch, kind, settings, number):
    context, tables = open_tables(tpch, kind, settings)
    checksums, *results = QUERIES[number](tables)._native.replay(number)
    assert checksums > 0
    assert context.last_run.steps_replayed > 0
    for result in results:
        tpch.check(number, result)


@pytest.mark.parametrize("number", [9, 10])
def test_large_joins_spill_under_the_memory_limit(tpch, number):
    context, tables = open_tables(tpch, "parquet", "spilling")
    context.set_config("memory_limit", "20KB")
    tpch.check(number, QUERIES[number](tables).to_arrow())
    assert context.last_run.bytes_spilled > 0
