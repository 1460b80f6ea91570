"""Joins and subqueries on more than equality, against DuckDB."""

import random

import duckdb
import pyarrow as pa
import pytest

import tammar


def side(seed, rows):
    generator = random.Random(seed)

    def numbers(count):
        return generator.choices([*range(count), None], k=rows)

    starts = numbers(300)
    # Most ranges are short. A few are long, empty, reversed or open.
    lengths = generator.choices([0, 1, 3, 8, 250, -2, None], [3, 5, 9, 9, 1, 1, 1], k=rows)
    ends = [None if None in (a, b) else a + b for a, b in zip(starts, lengths, strict=True)]
    reals = [-0.0, 0.0, 1.5, -7.25, float("nan"), float("inf"), float("-inf"), None]
    return pa.table(
        {
            "id": range(rows),
            "k": numbers(5),
            "lo": starts,
            "hi": ends,
            "real": generator.choices(reals, k=rows),
            "word": [
                n and f"a long shared prefix {n:03}"
                for n in generator.choices([*range(1, 200), None], k=rows)
            ],
        }
    )


TABLES = {"l": side(1, 300), "r": side(2, 400)}
CONDITIONS = [
    "l.lo between r.lo and r.hi",
    "r.lo > l.lo and r.lo < l.hi",
    "l.lo < r.hi and r.lo < l.hi",
    "l.k = r.k and r.lo between l.lo - 3 and l.lo + 3",
    "l.k is not distinct from r.k and l.lo <= r.hi and r.lo <= l.hi and l.id <> r.id",
    "abs(l.lo - r.lo) <= 2",
    "l.lo > r.lo + 280",
    "l.lo < r.lo and l.hi > r.hi + 100",
    "l.real >= r.real and l.real <= r.real + 1.5 and l.k = r.k",
    "l.word >= r.word and l.word < r.word || 'z'",
    "l.lo::decimal(9, 2) between r.lo and r.hi",
    "l.lo = r.lo or l.hi = r.hi",
    "l.lo = r.lo or (l.k = r.k and l.hi between r.lo and r.hi) or l.id = r.id",
]
FORMS = [
    *(f"select l.id, r.id from l {kind} join r on {{}}" for kind in ("", "left", "right", "full")),
    "select id from l where exists (from r where {})",
    "select id from l where not exists (from r where {})",
    "select id, exists (from r where {}) from l",
]
SUBQUERIES = [
    *(
        f"select id, lo {test} {quantifier} (select hi from r where {rows}) from l"
        for test in ("<", ">=", "=", "<>")
        for quantifier in ("any", "all")
        for rows in ("false", "hi > 250", "id < 40", "r.k = l.k and id < 30")
    ),
    *(
        f"select id from l where (k, lo) {negation} in (select k, lo from r where {rows})"
        for negation in ("", "not")
        for rows in ("false", "k + lo >= 0", "k >= 0 and id < 90", "id < 60", "lo > 9")
    ),
]


def check(context, sql):
    oracle = duckdb.connect()
    for name, table in TABLES.items():
        context.register(name, table)
        oracle.register(name, table)
    actual = zip(*(column.to_pylist() for column in context.sql(sql).to_arrow()), strict=True)
    assert sorted(actual, key=repr) == sorted(oracle.sql(sql).fetchall(), key=repr), sql


@pytest.mark.parametrize("condition", CONDITIONS)
def test_every_kind_of_join(each_ctx, condition):
    for form in FORMS:
        check(each_ctx, form.format(condition))


@pytest.mark.parametrize("condition", CONDITIONS)
def test_without_memory(ctx, condition):
    ctx.set_config("memory_limit", "1B")
    ctx.set_config("batch_rows", 64)
    for form in FORMS:
        check(ctx, form.format(condition))


@pytest.mark.parametrize("condition", CONDITIONS)
def test_on_workers(cluster_of, condition):
    for form in FORMS:
        check(tammar.Context(cluster_of(3)), form.format(condition))


@pytest.mark.parametrize("sql", SUBQUERIES)
def test_quantified_subqueries(each_ctx, sql):
    check(each_ctx, sql)


# All pairs would be 9 * 10^10, so these end only if the join avoids them.
@pytest.mark.parametrize(
    ("condition", "count"),
    [
        ("a.n between b.n and b.n + 1", 599_999),
        ("a.n < b.n + 2 and b.n < a.n + 2", 899_998),
        ("a.n % 2 = b.n % 2 and b.n between a.n and a.n + 3", 599_998),
        ("abs(a.n - b.n) <= 1", 899_998),
        ("a.n in (b.n, b.n + 1)", 599_999),
        ("a.n = b.n or a.n = b.n + 1", 599_999),
    ],
)
@pytest.mark.parametrize("form", ["{} join {} on {}", "{}, {} where {}"])
def test_large_sides(ctx, condition, count, form):
    sql = "select count(*) from " + form.format(
        "range(300000) a(n)", "range(300000) b(n)", condition
    )
    assert ctx.sql(sql).collect().item() == count
