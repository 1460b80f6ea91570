"""The 22 TPC-H DataStreams give DuckDB's answers, whatever the file format and the settings."""

import pyarrow.parquet as pq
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
    """By format. The Parquet files get small row groups, so that several channels share each."""
    paths = {k: data.table_files(data.generate("tpch", SCALE, k), k) for k in ("parquet", "csv")}
    folder = tmp_path_factory.mktemp("tpch")
    for name, path in paths["parquet"].items():
        pq.write_table(pq.read_table(path), folder / f"{name}.parquet", row_group_size=2500)
    return paths | {"parquet": data.table_files(folder)}


@pytest.fixture(scope="module")
def check(files):
    sql = data.standard_sql("tpch")
    duckdb = open_duckdb(Workload(files["parquet"], sql, threads=1))
    expected = {number: duckdb(number) for number in QUERIES}

    def check(number, answer):
        assert expected[number].drop_null().num_rows > 0
        assert difference(answer, expected[number], sql[number]) is None

    return check


def open_tables(files, kind, settings):
    context = tammar.Context()
    for key, value in SETTINGS[settings].items():
        context.set_config(key, value)
    options = {"stride": 1 << 17} if kind == "csv" else {}
    read = getattr(context, f"read_{kind}")
    return context, Tables.read(lambda path: read(path, **options), files[kind])


@each_query
@pytest.mark.parametrize("settings", SETTINGS)
@pytest.mark.parametrize("kind", ["parquet", "csv"])
def test_answer_is_duckdbs(files, check, kind, settings, number):
    _, tables = open_tables(files, kind, settings)
    check(number, QUERIES[number](tables).to_arrow())


@each_query
@pytest.mark.parametrize(("kind", "settings"), [("parquet", "default"), ("csv", "spilling")])
def test_replay_in_another_order_has_the_same_checksums(files, check, kind, settings, number):
    context, tables = open_tables(files, kind, settings)
    checksums, *results = QUERIES[number](tables)._native.replay(number)
    assert checksums > 0
    assert context.last_run.steps_replayed > 0
    for result in results:
        check(number, tammar.Dataset(result).to_arrow())


@pytest.mark.parametrize("number", [9, 13])
def test_large_joins_spill_under_the_memory_limit(files, number):
    context, tables = open_tables(files, "parquet", "spilling")
    QUERIES[number](tables).to_arrow()
    assert context.last_run.bytes_spilled > 0
