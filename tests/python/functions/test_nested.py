import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from function_oracle import oracle

import tammar


@pytest.mark.parametrize(
    ("sql", "error", "message"),
    [
        ("pair.tag", tammar.QueryError, "unknown field 'tag'.*'tags'"),
        ("[n, d]", tammar.QueryError, r"cannot apply 'list_value' to \(INTEGER, DATE\)"),
        ("{'a': 1, 'a': 2}", tammar.QueryError, "'a'"),
        ("range(1000000000000)", tammar.ResourceError, "items"),
        ("repeat([1], 1000000000000)", tammar.ResourceError, "items"),
        ("list_reduce(ints, lambda a, b: a - b)", tammar.DataError, "empty list"),
        ("list_reduce(ints, lambda a, b: d)", tammar.QueryError, "gives DATE.* total is INTEGER"),
        ("list_filter(ints, lambda a, b, c: a)", tammar.QueryError, "an item, and perhaps"),
        ("list_filter(ints, lambda a, a: a)", tammar.QueryError, "two parameters named 'a'"),
        ("list_transform(n, lambda a: a)", tammar.QueryError, r"\(INTEGER\) and a lambda"),
        ("list_transform(ints, 1)", tammar.QueryError, "needs a lambda"),
        ("apply(ints, lambda a: " * 17 + "a" + ")" * 17, tammar.QueryError, "16 levels"),
        ("list_aggregate(ints, 'summ')", tammar.QueryError, "unknown aggregate.*'sum'"),
        ("list_aggregate(words, 'string_agg', s)", tammar.QueryError, "constants"),
        ("n::UNION(a INTEGER, b INTEGER)", tammar.QueryError, "cannot cast INTEGER to UNION"),
    ],
)
def test_errors_name_their_cause(sql, error, message):
    with pytest.raises(error, match=message):
        oracle().actual(sql)


def test_items_under_a_null_list_raise_no_errors(ctx):
    lists = pa.ListArray.from_arrays([0, 1, 2], ["1", "x"], mask=pa.array([False, True]))
    rows = ctx.from_arrow(pa.table({"texts": lists})).with_columns_sql("texts::INTEGER[] AS ints")
    assert rows.to_arrow()["ints"].to_pylist() == [[1], None]


def test_a_lambda_matches_its_copy_in_group_by(ctx):
    key = "list_transform([[i]], lambda x: list_transform(x, lambda x: x % 2))"
    groups = ctx.sql(f"select {key}, count(*) from range(5) t(i) group by {key} order by {key}")
    assert groups.collect().rows() == [([[0]], 3), ([[1]], 2)]


def test_a_random_column_has_one_value_in_a_lambda(ctx):
    drawn = "select random() as r from range(50)"
    sizes = ctx.sql(f"select list_unique(list_transform(range(4), lambda x: r)) from ({drawn})")
    assert sizes.collect().to_series().to_list() == [1] * 50


def test_lambdas_see_the_columns_of_an_enclosing_query(ctx):
    found = ctx.sql("""
        select i from range(5) t(i)
        where exists (from range(3) u(j) where list_filter([j, 4], lambda x: x = i) <> [])
        order by i""")
    assert found.collect()["i"].to_list() == [0, 1, 2, 4]


def test_a_captured_list_is_not_copied_for_each_item(ctx):
    size = 100_000
    picked = ctx.sql(f"""
        select list_sum(list_transform(l, lambda x, i: l[-i] + len(l)))
        from (select range({size} + n) as l from range(2) t(n)) order by 1""")
    assert picked.collect().to_series().to_list() == [
        sum(range(n)) + n * n for n in (size, size + 1)
    ]


def test_a_lambda_meets_columns_whose_types_come_later(ctx):
    rows = ctx.from_arrow(pa.table({"n": [1, 2]})).transform(lambda frame: frame, ["n"])
    added = rows.with_columns_sql("list_transform([10, 20], lambda x: x + n) AS sums")
    assert sorted(added.to_arrow()["sums"].to_pylist()) == [[11, 21], [12, 22]]


def test_text_meets_a_list_as_a_list(ctx):
    united = ctx.sql("select [1] as l union all select '[2, NULL]' order by l")
    assert united.to_arrow()["l"].to_pylist() == [[1], [2, None]]


def test_the_members_of_a_union_leave_in_plain_types(ctx):
    unions = ctx.sql("select union_value(a := 7::HUGEINT), union_value(b := (1, 'x'::ENUM('x')))")
    assert [column[0].as_py() for column in unions.to_arrow().columns] == [
        7,
        {"element1": 1, "element2": "x"},
    ]
    with pytest.raises(tammar.TammarError, match="Polars"):
        unions.collect()


def test_lambdas_filter_scans_on_workers(cluster_of, tmp_path, capsys):
    lists = [list(range(n % 5)) for n in range(100)]
    pq.write_table(pa.table({"n": range(100), "l": lists}), tmp_path / "t.parquet", 10)
    rows = tammar.Context(cluster_of(2)).read_parquet(tmp_path / "t.parquet")
    kept = rows.filter_sql("list_sum(list_transform(l, lambda x: x * n)) > 200")
    wanted = [n for n, items in enumerate(lists) if sum(items) * n > 200]
    assert sorted(kept.collect()["n"]) == wanted
    kept.explain()
    assert "list_transform(l, lambda x: x * n)" in capsys.readouterr().out
