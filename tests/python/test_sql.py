"""Context.sql beyond what the corpus can say: tables, files, parameters, dialects and limits."""

import datetime
import gzip
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import tammar


def rows(ctx, sql, **options):
    return ctx.sql(sql, **options).collect().rows()


def refused(message):
    return pytest.raises(tammar.QueryError, match=re.escape(message))


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "items.csv").write_text("id,price\n1,2.5\n2,4\n")
    (tmp_path / "tags.jsonl.gz").write_bytes(gzip.compress(b'{"id": 1, "tag": "a"}\n'))
    (tmp_path / "orders").mkdir()
    (tmp_path / "orders" / "_manifest.json").write_text("{}")
    for number in (1, 2):
        pq.write_table(pa.table({"id": [number]}), tmp_path / "orders" / f"part{number}.parquet")
    return tmp_path


# Tables


def test_registers_streams_datasets_and_frames(ctx):
    stream = ctx.from_arrow(pa.table({"x": [1, 2]}))
    ctx.register("Stream", stream.filter("x > 1"))
    ctx.register("kept", stream.compute())
    ctx.register("sales.frame", pl.DataFrame({"x": [2, 3]}))
    assert rows(ctx, "from stream join kept using (x) join sales.frame using (x)") == [(2,)]
    with refused("not 'items.csv'"):
        ctx.register("path", "items.csv")


def test_a_result_is_a_stream_and_keeps_its_tables(ctx):
    ctx.register("t", pa.table({"x": [1, 2, 3]}))
    result = ctx.sql("create view doubled as select x * 2 as y from t; from doubled")
    ctx.register("t", pa.table({"x": [10]}))
    assert result.filter("y > 2").sort("y").collect().rows() == [(4,), (6,)]
    assert rows(ctx, "from doubled") == [(20,)]


def test_reads_user_code_of_unknown_types(ctx):
    words = ctx.from_arrow(pa.table({"line": ["a b", "b"]})).transform(
        lambda frame: frame.select(word=pl.col("line").str.split(" ").explode()), ["word"], ["line"]
    )
    ctx.register("words", words)
    counts = "select word, count(*) from words where word in (from words) group by 1 order by 1"
    assert rows(ctx, counts) == [("a", 1), ("b", 2)]


def test_names_that_differ_in_case_or_look_private(ctx):
    ctx.register("t", pa.table({"a": [1], "A": [2], "#0": [3], "t.a": [4], "": [5]}))
    assert rows(ctx, 'select a, A, sum("#0"), "t.a" from t group by all') == [(1, 2, 3, 4)]
    assert rows(ctx, "from t, t as u") == [(1, 2, 3, 4, 5) * 2]
    assert ctx.sql("from t").schema == ["a", "A", "#0", "t.a", ""]


def test_text_may_begin_with_a_byte_order_mark(ctx):
    assert rows(ctx, "\ufeffselect 1") == [(1,)]


def test_naming_an_output_logs_nothing(ctx, caplog):
    lagged = ctx.sql("select lag(v ignore nulls) over (order by v) from (values (1), (2)) t(v)")
    assert set(lagged.collect().to_series()) == {None, 1}
    assert not caplog.records


def test_a_first_query_imports_no_slow_module_that_it_does_not_need():
    program = (
        "import sys, tammar; tammar.Context().sql('select 1, 2.5').collect();"
        "print([name for name in ('pandas', 'pyarrow.compute') if name in sys.modules])"
    )
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    output = subprocess.check_output([sys.executable, "-c", program], env=environment, text=True)
    assert output == "[]\n"


def test_a_faulty_script_changes_no_view(ctx):
    ctx.sql("create view v as select 1")
    with refused("unknown column"):
        ctx.sql("drop view v; create view w as select 2; select nope")
    assert rows(ctx, "from v") == [(1,)]
    with refused("unknown table"):
        ctx.sql("from w")


def test_a_view_cannot_come_to_depend_on_itself(ctx):
    ctx.sql("create view a as select 1 as x; create view b as from a")
    with refused("refers to itself"):
        ctx.sql("create or replace view a as from b")


def test_a_shared_query_is_computed_once(ctx):
    sql = (
        "with r as (select random() as x from range(100)) select count(*) from r join r s using (x)"
    )
    assert rows(ctx, sql) == [(100,)]


def test_a_long_series_needs_no_memory(ctx):
    ctx.set_config("memory_limit", "16MB")
    assert rows(ctx, "select count(*), max(i) from range(20_000_000) t(i)") == [(2e7, 2e7 - 1)]


# Files


@pytest.mark.parametrize(
    "orders", ["orders", "orders/", "orders/*", "orders/*.parquet", "**/*.parquet"]
)
def test_a_path_is_a_table(ctx, folder, orders):
    sql = f"""select id, items.price, tag from '{orders}' join 'items.csv' using (id)
              left join "tags.jsonl.gz" using (id) order by id"""
    assert rows(ctx, sql) == [(1, 2.5, "a"), (2, 4.0, None)]


@pytest.mark.parametrize(
    "options",
    [
        "delim = '\\t', header = false, skip = 1, names = ['day', 'n', 'note'], nullstr = '-', "
        "dateformat = '%d/%m/%Y', decimal_separator = ',', quote = '', types = {'n': 'DOUBLE'}",
        "sep := chr(9), has_header := false, skip_rows := 1, null_values := ['-'], stride := 8, "
        "date_format := '%d/%m/%Y', decimal := ',', quote := null, "
        "schema := {'day': 'DATE', 'n': 'DOUBLE', 'note': 'VARCHAR'}",
    ],
    ids=["DuckDB's names", "Context's names"],
)
def test_csv_options(ctx, folder, options):
    (folder / "odd.dat").write_bytes('title\n01/02/2024\t1,5\t"é\n-\t2\t-\n'.encode("cp1252"))
    result = rows(ctx, f"from read_csv('odd.dat', encoding = 'cp1252', {options}) order by n")
    assert result == [(datetime.date(2024, 2, 1), 1.5, '"é'), (None, 2.0, None)]


def test_json_and_parquet_options(ctx, folder):
    assert rows(ctx, "from read_json('tags.jsonl.gz', columns = {tag: 'VARCHAR'})") == [("a",)]
    sql = "from read_parquet(?, name_column = 'part', union_by_name = true) order by id"
    paths = [folder / "orders/part1.parquet", "orders/part2.parquet"]
    assert rows(ctx, sql, params=[paths]) == [(1, "part1"), (2, "part2")]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("read_csv('items.csv', heder = true)", "option 'heder'; did you mean 'header'?"),
        ("read_csv('items.csv', ignore_errors = true)", "unknown read_csv option 'ignore_errors'"),
        ("read_csv('items.csv', sep = ',', delim = ';')", "given twice"),
        ("read_csv('items.csv', true)", "an option needs a name"),
        ("read_csv('items.csv', sep = 1)", "one ASCII character, not 1 (line 1, column 6)"),
        ("read_csv('items.csv', union_by_name = false)", "turning union_by_name off"),
        ("read_csv()", "needs a path"),
        ("read_xlsx('a.xlsx')", "unknown table function 'read_xlsx'"),
        ("'nowhere/else'", "no Parquet, CSV, JSON or Arrow file has this path"),
    ],
)
def test_faulty_sources(ctx, folder, source, message):
    with refused(message):
        ctx.sql(f"from {source}")


def test_a_missing_file_is_named(ctx, folder):
    with pytest.raises(tammar.FileError, match=r"gone\.csv"):
        ctx.sql("from 'gone.csv'")


# Parameters


@pytest.mark.parametrize(
    "value",
    [
        *(None, True, -7, 2**40, 1.5, Decimal("-0.10"), b"\x00\xff", [1, None]),
        *("'; drop view v; --", "a\x00?", datetime.date(2024, 2, 29), datetime.time(1, 2)),
        datetime.datetime(2024, 2, 29, 1, 2, 3, 4),
    ],
    ids=repr,
)
def test_a_parameter_keeps_its_value(ctx, value):
    assert rows(ctx, "select ?", params=[value]) == [(value,)]


def test_kinds_of_placeholder(ctx):
    sql = "with t as (select ? as a) select a, '?', ? from t where a > ? limit ? -- ?"
    assert rows(ctx, sql, params=(5, "b", 1, 1)) == [(5, "?", "b")]
    assert rows(ctx, "select $2, $1, $2", params=["a", "b"]) == [("b", "a", "b")]
    assert rows(ctx, "select $low + $high", params={"high": 2, "low": 1}) == [(3,)]


@pytest.mark.parametrize("test", ["in ?", "= any(?)", "in (select unnest(?))"])
@pytest.mark.parametrize("wanted", [[], [1, 3]])
def test_a_list_as_a_parameter(ctx, test, wanted):
    found = rows(ctx, f"from range(5) t(i) where i {test} order by i", params=[wanted])
    assert found == [(i,) for i in wanted]


@pytest.mark.parametrize(
    ("sql", "params", "message"),
    [
        ("select ?, ?", [1], "no value for the parameter (line 1, column 11)"),
        ("select ?", [1, 2], "a value for $2, which the query lacks"),
        ("select $a", {"b": 1}, "no value for the parameter"),
        ("select ?", "a", "params must be a list or a dict"),
        ("select ?", [object()], "a value must be"),
        ("create view v as select ?", [1], "a parameter in a view or a macro is not supported"),
    ],
)
def test_faulty_parameters(ctx, sql, params, message):
    with refused(message):
        ctx.sql(sql, params=params)


# Size and nesting


@pytest.mark.parametrize(
    ("sql", "count"),
    [
        (f"from range(20000) t(i) where i in ({', '.join(map(str, range(0, 20000, 2)))})", 10000),
        ("from range(2000) t(i) where " + " or ".join(f"i = {i}" for i in range(1000)), 1000),
        ("from range(2000) t(i) where " + " and ".join(f"i <> {i}" for i in range(1000)), 1000),
        (" union all ".join(f"select {i}" for i in range(1000)), 1000),
        ("values " + ", ".join(f"({i}, 'a')" for i in range(5000)), 5000),
        ("select " + "(" * 120 + "1" + ")" * 120, 1),
        ("select * from (" * 120 + "select 1" + ")" * 120, 1),
        ("select (" * 30 + "select 1" + ")" * 30, 1),
        (
            "from range(2) t(i) " + " ".join(f"join range(2) t{n}(i) using (i)" for n in range(40)),
            2,
        ),
    ],
    ids=["in", "or", "and", "union", "values", "brackets", "tables", "subqueries", "joins"],
)
def test_large_queries(ctx, sql, count):
    assert ctx.sql(sql).to_arrow().num_rows == count


@pytest.mark.parametrize(
    "sql",
    [
        "select " + "(" * 5000 + "1" + ")" * 5000,
        "select * from (" * 200 + "select 1" + ")" * 200,
        "select " + "case when true then " * 200 + "1" + " end" * 200,
        "select " + "not " * 5000 + "true",
        "select " + " + ".join(["1"] * 5000),
        " except ".join(["select 1"] * 3000),
    ],
    ids=["brackets", "tables", "case", "not", "sum", "except"],
)
def test_deep_queries_are_refused(ctx, sql):
    with pytest.raises(tammar.TammarError, match="deep"):
        ctx.sql(sql)


def test_a_long_chain_of_ctes(ctx):
    chain = ", ".join(f"t{n + 1} as (select x + 1 as x from t{n})" for n in range(1500))
    assert rows(ctx, f"with t0 as (select 1 as x), {chain} from t1500") == [(1501,)]


def test_threads_share_a_context(ctx):
    with ThreadPoolExecutor(4) as pool:
        found = list(
            pool.map(lambda n: rows(ctx, "select count(*) from range(?)", params=[n]), range(20))
        )
    assert found == [[(n,)] for n in range(20)]
