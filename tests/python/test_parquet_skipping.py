"""Page indexes, Bloom filters, footers and a top-k's bound: less is read, and nothing is lost."""

import random

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import tammar

ROWS = 300_000
TABLE = f"""
    select range as id, case when range % 50000 >= 3000 then range // 3 end as gappy,
      (hash(range) >> 1)::bigint as token, md5(range::text) as name,
      case when range % 99991 = 5 then 'nan'::double else range / 7 end as real,
      [range, range % 3] as pair
    from range({ROWS})"""


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("skipping")
    table = duckdb.sql(TABLE).to_arrow_table()
    pq.write_table(
        table,
        folder / "pyarrow.parquet",
        row_group_size=100_000,
        max_rows_per_page=1000,
        use_dictionary=False,
        write_page_index=True,
    )
    options = "dictionary_size_limit 1000000, string_dictionary_page_size_limit 10000000"
    duckdb.sql(f"copy ({TABLE}) to '{folder}/duckdb.parquet' ({options})")
    tammar.Context().from_arrow(table).write_parquet(folder / "tammar.parquet")
    return {name: f"'{folder}/{name}.parquet'" for name in ("pyarrow", "duckdb", "tammar")}


@pytest.fixture(scope="module")
def oracle():
    connection = duckdb.connect()
    connection.sql(f"create table t as {TABLE}")
    return connection


def check(context, oracle, query, file):
    columns = context.sql(query.format(file)).to_arrow().columns
    actual = list(zip(*(column.to_pylist() for column in columns), strict=True))
    assert repr(actual) == repr(oracle.sql(query.format("t")).fetchall()), query


@pytest.mark.parametrize("writer", ["pyarrow", "duckdb", "tammar"])
def test_filters(ctx, oracle, files, writer):
    generator = random.Random(1)
    for n in [0, 999, 1000, 99_999, 100_000, ROWS - 1, *generator.sample(range(ROWS), 4)]:
        token, name = oracle.sql(f"select token, name from t where id = {n}").fetchall()[0]
        for condition in [
            f"id = {n}",
            f"id between {n} and {n + 1500} and gappy is null",
            f"gappy in ({n // 3}, 17, 4000) or id = {n}",
            f"token = {token}",
            f"token in ({token + 1}, {token}, 3)",
            f"name = '{name}' or name = 'absent'",
            f"real > {n} * 1000 + 50000",
        ]:
            check(ctx, oracle, f"from {{}} where {condition} order by id", files[writer])


@pytest.mark.parametrize("writer", ["pyarrow", "duckdb", "tammar"])
@pytest.mark.parametrize(
    "query",
    [
        *(
            f"from {{}} order by {key} {direction} nulls {nulls}, id limit 7 offset 2"
            for key in ("gappy", "real", "name")
            for direction in ("asc", "desc")
            for nulls in ("first", "last")
        ),
        "select id from {} where token % 1000 = 1 order by id desc limit 200",
        "select count(*), count(gappy), min(gappy), max(id), max(real), max(name) from {}",
    ],
)
def test_extremes(ctx, oracle, files, writer, query):
    check(ctx, oracle, query, files[writer])


def share_read(context, query, file):
    context.sql(f"select max(columns(*)) from {file} where id % 2 = 0").collect()
    whole = context.last_run.bytes_read
    context.sql(query.format(file)).collect()
    return context.last_run.bytes_read / whole


@pytest.mark.parametrize("writer", ["pyarrow", "tammar"])
def test_pages_are_skipped(ctx, files, writer):
    assert share_read(ctx, "from {} where id = 123456", files[writer]) < 0.15


@pytest.mark.parametrize("writer", ["duckdb", "tammar"])
def test_bloom_filters_rule_out_row_groups(ctx, files, writer):
    assert share_read(ctx, "from {} where name = '8 is no digest'", files[writer]) < 0.05


def test_duckdb_reads_our_bloom_filters(oracle, files):
    (token,) = oracle.sql("select token from t where id = 7").fetchall()[0]
    probe = f"parquet_bloom_probe({files['tammar']}, 'token', {token})"
    excluded = duckdb.sql(f"select bloom_filter_excludes from {probe}").fetchall()
    assert sorted(excluded) == [(False,)] + [(True,)] * (len(excluded) - 1)
    assert len(excluded) > 1
    assert duckdb.sql(f"select id from {files['tammar']} where token = {token}").fetchall() == [
        (7,)
    ]


def test_a_top_k_reads_the_promising_row_groups_only(ctx, tmp_path):
    path = tmp_path / "t.parquet"
    pq.write_table(pa.table({"id": range(ROWS)}), path, row_group_size=5000)
    assert share_read(ctx, "from {} order by id desc limit 3", f"'{path}'") < 0.2
