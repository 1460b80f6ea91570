"""The 22 TPC-H queries give DuckDB's answers, whatever the file format and the settings."""

import pytest

import tammar
from bench import data
from bench.answers import difference
from bench.engines import Workload, open_duckdb
from bench.queries import QUERIES, Tables

SCALE = 0.02
SETTINGS = {
    "default": {},
    "cramped": {"threads": 1, "batch_rows": 61, "queue_bytes": 1},
    "spilling": {"threads": 3, "memory_limit": "200KB"},
}

each_query = pytest.mark.parametrize("number", QUERIES)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tpch")
    return {
        kind: data.table_files(data.generate(SCALE, kind, folder), kind)
        for kind in ("parquet", "csv")
    }


@pytest.fixture(scope="module")
def check(files):
    sql = data.standard_sql()
    duckdb = open_duckdb(Workload(files["parquet"], sql, threads=1))
    expected = {number: duckdb(number) for number in QUERIES}

    def check(number, answer):
        assert expected[number].drop_null().num_rows > 0
        assert difference(answer, expected[number], sql[number]) is None

    return check


def open_tables(files, kind="parquet", settings="default"):
    context = tammar.Context()
    for key, value in SETTINGS[settings].items():
        context.set_config(key, value)
    return context, Tables.read(getattr(context, f"read_{kind}"), files[kind])


@each_query
@pytest.mark.parametrize("settings", SETTINGS)
@pytest.mark.parametrize("kind", ["parquet", "csv"])
def test_answer_is_duckdbs(files, check, kind, settings, number):
    _, tables = open_tables(files, kind, settings)
    check(number, QUERIES[number](tables).to_arrow())


@pytest.mark.parametrize("number", [9, 13])
def test_large_joins_spill_under_the_memory_limit(files, number):
    context, tables = open_tables(files, settings="spilling")
    QUERIES[number](tables).to_arrow()
    assert context.last_run.bytes_spilled > 0
