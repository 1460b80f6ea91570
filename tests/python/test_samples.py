"""USING SAMPLE and TABLESAMPLE."""

import duckdb
import polars as pl
import pytest

import tammar

ROWS = pl.select(n=pl.int_range(6000)).with_columns(k=pl.col("n") % 3)
SOURCES = [
    "'{folder}/t.parquet'",
    "'{folder}/t.csv'",
    "(select k from '{folder}/t.parquet' where n % 2 = 0)",
    "(select n % 2000 as m, count(*) from '{folder}/t.parquet' group by all)",
    "(select a.k from '{folder}/t.parquet' a join '{folder}/t.parquet' b using (n))",
    "kept",
]
CLAUSES = ["50 rows (reservoir, {})", "10% (bernoulli, {})", "reservoir(5%) repeatable ({})"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("samples")
    ROWS.write_parquet(path / "t.parquet", row_group_size=500)
    ROWS.write_csv(path / "t.csv")
    return path


@pytest.mark.parametrize("source", SOURCES)
def test_a_seed_decides_the_rows(folder, cluster_of, source):
    def samples(context, seed, **settings):
        for key, value in settings.items():
            context.set_config(key, value)
        context.sql(f"create table kept as select distinct n from '{folder}/t.parquet'")
        sql = f"from {source.format(folder=folder)} using sample "
        return [sorted(context.sql(sql + c.format(seed)).collect().rows()) for c in CLAUSES]

    first = samples(tammar.Context(), 7, threads=1)
    assert samples(tammar.Context(), 7, threads=3, batch_rows=77, _schedule_seed=1) == first
    assert samples(tammar.Context(cluster_of(2)), 7) == first
    assert samples(tammar.Context(), 8) != first


@pytest.mark.parametrize("size", ["0", "7", "2.7 rows", "99", "reservoir(10%)", "0%", "100%"])
def test_exact_sizes(ctx, size):
    sql = f"select count(*), count(distinct range) from range(15) using sample {size}"
    assert ctx.sql(sql).collect().rows() == duckdb.sql(sql).fetchall()


@pytest.mark.parametrize("clause", ["20% (bernoulli, 1)", "20% (system, 2)", "4000 (reservoir, 3)"])
@pytest.mark.parametrize("source", ["range(20000) t(n)", "(from range(10000) t(n), range(2))"])
def test_every_row_is_as_likely(ctx, source, clause):
    sql = f"select n % 10000 // 1000, count(*) c from {source} tablesample {clause} group by 1"
    counts = ctx.sql(sql).collect()["c"]
    # Five standard deviations of a binomial count.
    assert len(counts) == 10
    assert (counts - 400).abs().max() < 90


def test_equal_rows_are_drawn_apart(ctx):
    sql = (
        "select count(*) from (select 1 from range(50), range(40)) using sample 50% (bernoulli, 1)"
    )
    assert 880 < ctx.sql(sql).collect().item() < 1120


def test_without_a_seed_each_run_draws_one_sample(ctx):
    stream = ctx.sql("""
        with s as (from range(1000) using sample 30)
        select list(range order by range) from s a join s b using (range)""")
    first, second = (stream.collect().item().to_list() for _ in range(2))
    assert len(first) == len(second) == 30
    assert first != second


def test_the_sample_comes_before_where(ctx):
    sql = "select count(*) from range(1000) where range < 500 using sample 100 (reservoir, 1)"
    assert 25 < ctx.sql(sql).collect().item() < 75


@pytest.mark.parametrize("size", ["3 (bernoulli)", "101%", "10000000000"])
def test_refusals(ctx, size):
    sql = f"from range(9) using sample {size}"
    with pytest.raises(duckdb.Error):
        duckdb.sql(sql).fetchall()
    with pytest.raises(tammar.QueryError, match="sample"):
        ctx.sql(sql)
