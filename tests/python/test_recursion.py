"""WITH RECURSIVE, against DuckDB: in one process, on a cluster and under a memory limit."""

import signal

import duckdb
import polars as pl
import pytest

import tammar

N = pl.col("n")
EDGES = pl.select(n=pl.int_range(400)).select(
    source=N % 150, target=pl.when(N % 37 > 0).then(N * N % 151), cost=N % 7 + 1
)
CHAIN = pl.select(n=pl.int_range(5000)).select(id=N.cast(pl.String), next=(N + 97).cast(pl.String))
TABLES = {"edges": EDGES, "chain": CHAIN}
COUNT = "with recursive t(n) as (select 1 union all select n + 1 from t)"

QUERIES = {
    "counter": """
        with recursive t(n) as (select 1 union all select n + 1 from t where n < 30) from t""",
    "no first rows": "with recursive t(n) as (select 1 where false union select n from t) from t",
    "the anchor's types": """
        with recursive t(n, s) as (select 1, 'a' union all select n + 1.6, n from t where n < 9)
        from t""",
    "reachable, with nulls": """
        with recursive t(node) as (values (3), (3) union select target from edges, t
        where source = node) from t""",
    "a long chain": """
        with recursive t(id, path) as (values ('1', ['1']), ('2', ['2']), (null, []) union all
        select next, path || [next] from t join chain using (id) where len(path) < 40) from t""",
    "many matches, and a further condition": """
        with recursive t(node, depth) as (select 4, 0 union select target, depth + 1 from t
        join edges on source % 5 = node % 5 and cost > depth % 6 where depth < 14) from t""",
    "two references": """
        with recursive t(a, b) as (select range, range + 1 from range(12) union
        select x.a, y.b from t x join t y on x.b = y.a) from t""",
    "an outer join and an aggregate": """
        with recursive t(node, depth) as (select 4, 0 union all select min(target), max(depth) + 1
        from t left join edges on source = node having max(depth) < 12) from t""",
    "in a subquery of the step": """
        with recursive t(node) as (select 4 union select target from edges
        where source in (from t)) from t""",
    "several anchors": """
        with recursive t(n) as (select 1 union all select 2.5 union all
        select n + 1 from t where n < 4) from t""",
    "not recursive": "with recursive t(n) as (select 1 union select 2) from t",
    "its own CTEs": """
        with recursive t(n) as (with v as (select 3 as k)
        select k from v union all select n + k from t, v where n < 20) from t""",
    "read twice": """
        with recursive t(n) as (select 1 union all select n + 1 from t where n < 12),
        u(m) as (select max(n) from t union all select m - n from u, t where n = 5 and m > 0)
        from t, u""",
    "nested": """
        with recursive t(n) as (select 1 union select m + 1 from (
        with recursive u(m) as (from t union select m * 2 from u where m < 9) from u) where m < 12)
        from t""",
    "correlated": """
        select i, (with recursive t(n) as (select 1 union all select n + i from t where n < 30)
        select sum(n)::int from t) from (values (1), (2), (2), (7), (null)) v(i)""",
    "lateral, with a step that needs no rows": """
        from range(1, 4) v(i), (with recursive t(n) as (select i union
        select (count(*) + 10 * i) from t) from t)""",
    "a limit": f"{COUNT} from t limit 20 offset 3",
    "a limit over a filter": f"{COUNT} select n * 2 from t where n % 7 = 0 limit 5",
    "exists": f"select exists ({COUNT} from t where n > 20)",
    "keys": """
        with recursive t(k, v) using key (k) as (values (1, 0), (2, 5) union all
        select k, v + 1 from t where v < 12) from t""",
    "keys with aggregates": """
        with recursive t(k, v, w) using key (k, avg(v), list(v) as w) as (select 1, 5, 0 union all
        select k, v - 1, 0 from t where v > 0) from t""",
    "shortest paths": """
        with recursive t(node, total) using key (node, min(total)) as (select 4::bigint, 0::bigint
        union select target, total + cost from t join edges on source = node) from t""",
    "the result so far": """
        with recursive t(k, v) using key (k) as (select 1, 1 union all
        select k + 1, (select sum(v) from recurring.t) from t where k < 12) from t""",
}


def expected(sql):
    connection = duckdb.connect()
    for name, frame in TABLES.items():
        connection.register(name, frame)
    return connection.sql(sql).fetchall()


def answer(context, sql):
    for name, frame in TABLES.items():
        context.register(name, frame)
    return context.sql(sql).collect().rows()


def check(context, sql):
    assert sorted(answer(context, sql), key=repr) == sorted(expected(sql), key=repr)


@pytest.mark.parametrize("name", QUERIES)
def test_in_one_process(each_ctx, name):
    check(each_ctx, QUERIES[name])


@pytest.mark.parametrize("name", QUERIES)
def test_without_memory_or_rules(ctx, name):
    ctx.set_config("memory_limit", "1B")
    ctx.set_config("disabled_rules", tammar._core.rule_names())
    check(ctx, QUERIES[name])


@pytest.mark.parametrize("name", QUERIES)
def test_on_a_cluster(cluster_of, name):
    check(tammar.Context(cluster_of(2)), QUERIES[name])


# A few small rounds, some large ones, and then small ones that meet the rows of all of these.
WAVES = """
    with recursive t(n) as (select 0::bigint union select unnest(
        case when n = 10 then range(1000, 71000) when n < 1000 then [least(n + 1, 20), 1000 + n]
        else [n % 70000 + 71000] end) from t where n < 71000 or n % 10000 = 0)
    select count(*), count(distinct n), sum(n) from t"""


@pytest.mark.parametrize("workers", [0, 2])
@pytest.mark.parametrize("limit", ["1GB", "500KB"])
def test_rounds_of_all_sizes(cluster_of, workers, limit):
    context = tammar.Context(cluster_of(workers)) if workers else tammar.Context()
    context.set_config("memory_limit", limit)
    check(context, WAVES)
    assert limit == "1GB" or context.last_run.bytes_spilled > 0


def test_what_does_not_vary_is_computed_once(ctx):
    calls = []

    def note(frame):
        calls.append(len(frame))
        return frame

    ctx.register("steps", ctx.from_polars(pl.DataFrame({"k": [2]})).transform(note, ["k"]))
    sql = (
        "with recursive t(n) as (select 0 union all select n + k from t, steps where n < 40) from t"
    )
    stream = ctx.sql(sql)
    assert calls == []
    assert stream.collect()["n"].to_list() == list(range(0, 41, 2))
    assert calls == [1]
    assert "recursion t: 21 rows in 21 rounds" in ctx.last_run.decisions


def test_random_values_differ_between_rounds_but_not_between_uses(ctx):
    sql = """
        with recursive seed as (select random() as x), t(n, x, y) as (
        select 0, x, random() from seed union all
        select n + 1, seed.x, random() from t, seed where n < 19)
        select count(distinct y), count(*) filter (t.x = seed.x) from t, seed"""
    assert ctx.sql(sql).collect().row(0) == (20, 20)


def test_a_limit_spares_the_round_that_would_overflow(ctx):
    doubling = "with recursive t(n) as (select 1 union all select n * 2 from t) from t where n > 9"
    assert ctx.sql(f"{doubling} limit 27").collect()["n"].to_list() == [2**i for i in range(4, 31)]
    with pytest.raises(tammar.DataError):
        ctx.sql(f"{doubling} limit 28").collect()


def test_an_endless_recursion_can_be_interrupted(ctx):
    def interrupt(*_):
        raise KeyboardInterrupt

    previous = signal.signal(signal.SIGALRM, interrupt)
    signal.setitimer(signal.ITIMER_REAL, 0.2)
    try:
        with pytest.raises(KeyboardInterrupt):
            ctx.sql(f"{COUNT} from t").collect()
    finally:
        signal.signal(signal.SIGALRM, previous)


def test_every_way_to_run_it(ctx, tmp_path, capsys):
    ctx.sql(f"create view numbers as {QUERIES['counter']}")
    stream, numbers = ctx.sql("from numbers"), list(range(1, 31))
    assert pl.concat(map(pl.DataFrame, stream.to_batches()))["n"].to_list() == numbers
    assert stream.compute().to_df()["n"].to_list() == numbers
    stream.write_parquet(f"{tmp_path}/out/", job="numbers")
    assert sorted(ctx.read_parquet(tmp_path / "out").collect()["n"]) == numbers
    stream.explain(analyze=True)
    shown = capsys.readouterr().out
    assert "Recursion t by union all" in shown
    assert "30 rounds" in shown


@pytest.mark.parametrize(
    ("cte", "message"),
    [
        ("t(n) as (select 1 union select n, n from t)", "have 1 and 2 columns"),
        ("t(n) as (select 1 union select n from t limit 1)", "cannot have ORDER BY"),
        ("t(n) as (from t union select 1)", "unknown table"),
        ("t(n) as (select 1 intersect from t)", "unknown table"),
        ("t(n) using key (m) as (select 1 union from t)", "unknown column"),
        ("t(n) using key (max(n)) as (select 1 union from t)", "at least one key"),
        ("t(n) using key (n, max(n)) as (select 1 union from t)", "both a key and"),
    ],
)
def test_refusals(ctx, cte, message):
    with pytest.raises(duckdb.Error):
        expected(f"with recursive {cte} from t")
    with pytest.raises(tammar.QueryError, match=message):
        ctx.sql(f"with recursive {cte} from t")
