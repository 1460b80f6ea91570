"""SQL on attached and registered lake tables."""

import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from lake_support import FORMATS, Warehouse, in_order, pairs
from rest_catalog import serving

import tammar


def count(ctx, statement):
    return ctx.sql(statement).collect().item()


def test_schemas_and_tables(lake, warehouse):
    lake.sql("""create schema lake.Raw; create table lake.raw."Events" (id int not null, t text);
                create table if not exists raw.events as select error('no');
                create table t as select 1 id; create view memory.main.v as from lake.s.t""")
    listed = "select table_catalog, table_schema, table_name from information_schema.tables"
    assert in_order(lake.sql(listed)) == [
        ("lake", "raw", "Events"),
        ("lake", "s", "t"),
        ("memory", "main", "v"),
    ]
    columns = (
        "select column_name, is_nullable from information_schema.columns where table_schema = 'raw'"
    )
    assert in_order(lake.sql(columns)) == [("id", "NO"), ("t", "YES")]
    assert in_order(lake.sql("show databases")) == [("lake",), ("memory",)]
    with pytest.raises(tammar.DataError, match="'id' is NOT NULL"):
        lake.sql("insert into raw.EVENTS (t) values ('x')")
    with pytest.raises(tammar.QueryError, match="exists"):
        lake.sql("create table T (x int)")
    lake.sql("insert into t values (2)")
    assert (
        in_order(lake.sql("from v"))
        == in_order(lake.sql("select s.t.id from lake.s.t"))
        == [(1,), (2,)]
    )
    with pytest.raises(tammar.QueryError, match="not empty"):
        lake.sql("drop schema lake.raw")
    lake.sql("drop schema lake.raw cascade; drop table t; drop table if exists t")
    assert in_order(warehouse.context().sql(listed)) == []
    lake.sql("create table t as select 'new' x; detach lake")
    assert warehouse.rows() == [("new",)]
    with pytest.raises(tammar.QueryError, match="unknown table"):
        lake.sql("from lake.s.t")


def test_replacing_a_table_keeps_its_past(lake, warehouse):
    lake.sql("create table t partitioned by (p) as select range id, range % 2 p from range(4)")
    first = count(lake, "select version from (describe history t)")
    lake.sql(
        "create or replace table t partitioned by (p) as select p, id::text id from t where id < 2"
    )
    assert warehouse.rows() == [(0, "0"), (1, "1")]
    lake.sql("create or replace table t as select timestamp '2020-01-01' x")
    lake.sql("insert into t values (null); delete from t where x is null")
    assert warehouse.rows() == in_order(lake.sql("from t")) == [(datetime(2020, 1, 1),)]
    assert in_order(lake.sql(f"from t at (version => {first})")) == pairs(range(4), lambda n: n % 2)


def test_time_travel(lake):
    lake.sql("create table t as select 1 id")
    time.sleep(0.01)
    between = datetime.now(UTC)
    time.sleep(0.01)
    lake.sql("update t set id = 2")
    history = lake.sql("describe history t").to_arrow()
    assert history["operation"].to_pylist() == ["CREATE TABLE", "UPDATE"]
    both = "select old.id, t.id from t as old at (timestamp => ?), t"
    assert in_order(lake.sql(both, params=[between])) == [(1, 2)]
    lake.sql("insert into t from t at (version => ?)", params=[history["version"][0].as_py()])
    assert in_order(lake.sql("from t")) == [(1,), (2,)]
    with pytest.raises(tammar.QueryError, match="as of"):
        lake.sql("from t at (timestamp => '2001-01-01')")


def test_alter(lake, warehouse):
    lake.sql("""create table t partitioned by (p) as select 1 id, 'a' p;
                alter table t add column n int;
                alter table t add if not exists N text; alter table t rename id to key;
                insert into t by name select 2 as key, 5 n; alter table if exists u add x int""")
    assert lake.sql("from t").schema == ["key", "p", "n"]
    assert warehouse.rows() == [(1, "a", None), (2, None, 5)]
    if warehouse.kind == "iceberg":
        with pytest.raises(tammar.QueryError, match="can be renamed"):
            lake.sql("alter table t rename to u")
        return
    lake.sql("alter table t rename to u; create table t as select 0 x; delete from u where key = 1")
    assert (warehouse.rows("t"), warehouse.rows("u")) == ([(0,)], [(2, None, 5)])


@pytest.mark.parametrize(
    ("statement", "changed"),
    [
        ("update t set v = -1 where id = 25", 1),
        ("delete from t where id between 20 and 29", 10),
        ("merge into t using (select 25 id, 0 v) using (id) when matched then update", 1),
        ("merge into t using range(40) on id = range when matched and id = 25 then delete", 1),
    ],
)
def test_only_files_with_changed_rows_are_written(lake, warehouse, statement, changed):
    warehouse.write(lake.sql("select range id, range v from range(40)"), rows_per_file=10)
    before = warehouse.files()
    assert count(lake, statement) == changed
    assert (len(before), len(before - warehouse.files())) == (4, 1)


def test_a_statement_that_changes_no_row_commits_nothing(lake):
    lake.sql("create table t as select 1 id")
    assert count(lake, "delete from t where id = 2") == 0
    assert count(lake, "select count(*) from (describe history t)") == 1


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        (
            "merge into t using (values (1), (1)) s(id) using (id) when matched then delete",
            "several",
        ),
        ("update t set v = s.v from (values (1, 1), (1, 2)) s(id, v) where t.id = s.id", "several"),
        ("update t set v = if(id = 7, 'x', '0')::int", "'x'"),
        ("merge into t using range(99) on id = range when not matched then error 'new'", "new"),
        (
            "insert into t select range, if(range < 99999, 1, error('late')) from range(100000)",
            "late",
        ),
    ],
)
def test_a_statement_that_fails_changes_nothing(lake, warehouse, statement, message):
    lake.sql("create table t as select range id, 0 v from range(9)")
    before = set(warehouse.root.rglob("*"))
    with pytest.raises(tammar.DataError, match=message):
        lake.sql(statement)
    assert warehouse.rows() == pairs(range(9), lambda n: 0)
    assert set(warehouse.root.rglob("*")) == before


def test_optimize(lake, warehouse):
    lake.sql("create table t (id int, p int) partitioned by (p); insert into t values (99, 9)")
    for n in range(6):
        lake.sql(f"insert into t values ({n}, {n % 2})")
    assert in_order(lake.sql("optimize t")) == [(6, 2)]
    assert in_order(lake.sql("optimize t")) == [(0, 0)]
    assert len(warehouse.files()) == 3
    assert warehouse.rows() == pairs([*range(6), 99], lambda n: 9 if n == 99 else n % 2)


def test_a_delta_log_gets_checkpoints(tmp_path):
    warehouse = Warehouse("delta", tmp_path)
    lake = warehouse.context()
    lake.sql("create table t as select 0 id")
    warehouse.table().alter.set_table_properties({"delta.checkpointInterval": "3"})
    lake.sql("insert into t values (1); update t set id = 2 where id = 0; insert into t values (3)")
    for entry in sorted(warehouse.folder().glob("_delta_log/*.json"))[:3]:
        entry.unlink()
    assert warehouse.rows() == in_order(lake.sql("from t")) == [(1,), (2,), (3,)]


def test_a_registered_table_is_written_by_name(lake, warehouse, ctx):
    lake.sql("create table t as select 1 id")
    ctx.register("mine", warehouse.read(ctx))
    ctx.register("part", warehouse.read(ctx).filter_sql("id > 0"))
    lake.sql("insert into t values (2)")
    assert in_order(ctx.sql("from mine")) == [(1,)]
    assert count(ctx, "update mine set id = id + (select max(id) from mine)") == 2
    assert in_order(ctx.sql("from mine")) == warehouse.rows() == [(3,), (4,)]
    with pytest.raises(tammar.QueryError, match="DELETE needs a table"):
        ctx.sql("delete from part")
    with pytest.raises(tammar.FileError, match="has changed"):
        ctx.sql("merge into mine using part using (id) when not matched then insert")
    ctx.sql("drop table mine")
    assert len(warehouse.rows()) == 2


def damage(warehouse, keeps):
    """Whatever opens the other files then fails."""
    for file in warehouse.files():
        path = Path(file.removeprefix("file://"))
        if not keeps(path):
            path.write_bytes(bytes(path.stat().st_size))


@pytest.mark.parametrize(
    "test",
    ["id = 35", "id > 33 and id < 37", "id in (31, 39)", "text = 'n035' or id = 36", "gap is null",
     "day >= '2020-01-31'", "at >= timestamp '2020-01-31 00:00:00.0005'"],
)  # fmt: skip
def test_files_are_pruned_by_the_logs_statistics(lake, warehouse, test):
    rows = """select range id, 'n' || lpad(id::text, 3, '0') as text, if(id < 30, 1, null) gap,
              date '2020-01-01' + id::int as day,
              day + interval 500 microseconds as "at" from range(40)"""
    warehouse.write(lake.sql(rows), rows_per_file=10)
    damage(warehouse, lambda path: path.stem.endswith("-3"))
    assert (
        in_order(lake.sql(f"from t where {test}"))
        == in_order(lake.sql(f"from ({rows}) where {test}"))
        != []
    )
    with pytest.raises(tammar.DataError):
        lake.sql("from t").to_arrow()


@pytest.mark.parametrize(
    ("transform", "test", "folders"),
    [
        ("bucket(8, id)", "id = 34", 1),
        ("bucket(8, id)", "id in (34, 35)", 2),
        ("bucket(8, id)", "id = 34.0::double or id > 98", 8),
        ("truncate(10, id)", "85 < id", 2),
        ("truncate(10, id)", "id < 10.5", 10),
        ("month(ts)", "ts >= date '2020-03-31'", 2),
        ("day(ts)", "ts = '2020-01-02'", 1),
    ],
)
def test_files_are_pruned_by_transforms(tmp_path, transform, test, folders):
    warehouse = Warehouse("iceberg-sql", tmp_path)
    lake = warehouse.context()
    lake.sql(f"create table t (id bigint, ts timestamp) partitioned by ({transform})")
    warehouse.table().transaction().set_properties(
        {"write.metadata.metrics.default": "none"}
    ).commit_transaction()
    rows = "select range id, timestamp '2020-01-01' + to_days(range::int) ts from range(100)"
    lake.sql(f"insert into t {rows}")
    assert not any(task.file.lower_bounds for task in warehouse.table().scan().plan_files())
    found = lake.sql(f"from t where {test}")
    assert in_order(found) == in_order(lake.sql(f"from ({rows}) where {test}"))
    with_rows = f"select distinct filename from read_parquet(?, filename = true) where {test}"
    needed = {
        Path(name) for (name,) in in_order(lake.sql(with_rows, params=[sorted(warehouse.files())]))
    }
    if len(needed) == folders:
        damage(warehouse, needed.__contains__)
        assert in_order(lake.sql(f"from t where {test}")) == in_order(
            lake.sql(f"from ({rows}) where {test}")
        )
    else:
        assert folders == len(warehouse.files())


@pytest.mark.parametrize("name", ["../out", "a/b", ".hidden", "_delta_log", "a*"])
def test_a_name_stays_inside_the_warehouse(lake, name):
    for statement in f'create table "{name}" (x int)', f'create schema lake."{name}"':
        with pytest.raises(tammar.QueryError, match="folder"):
            lake.sql(statement)


def test_read_only(tmp_path):
    lake = Warehouse("delta", tmp_path).context()
    lake.sql("create table t as select 1 id")
    lake.sql("attach ? as safe (type delta, read_only)", params=[str(tmp_path)])
    for statement in (
        "delete from safe.s.t", "insert into safe.s.t values (1)", "drop table safe.s.t",
        "alter table safe.s.t add x int", "optimize safe.s.t", "create table safe.u (x int)",
        "create schema safe.x", "drop schema safe.s cascade",
    ):  # fmt: skip
        with pytest.raises(tammar.QueryError, match="READ_ONLY"):
            lake.sql(statement)
    assert in_order(lake.sql("from safe.s.t")) == [(1,)]


def test_a_rest_catalog(ctx, tmp_path):
    with serving(tmp_path, token="hush-hush") as server:
        with pytest.raises(tammar.TammarError) as refused:
            ctx.sql(f"attach '{server.url}' as lake (type iceberg, token 'wrong-one')")
        assert "wrong-one" not in str(refused.value)
        ctx.sql(f"""
            attach 'any' as lake (type iceberg, endpoint '{server.url}', token 'hush-hush');
            create schema lake.s; use lake.s;
            create table t partitioned by (bucket(2, id)) as select range id, 0 v from range(4);
            merge into t using (select 3 id, 1 v union select 4, 2) using (id)
            when matched then update when not matched then insert;
            alter table t add column n int; alter table t rename to u; optimize u""")
        server.loses_answer = True
        ctx.sql("insert into u values (5, 5, 5)")
        assert not server.loses_answer
        expected = [(0, 0, None), (1, 0, None), (2, 0, None), (3, 1, None), (4, 2, None), (5, 5, 5)]
        assert in_order(ctx.sql("from u")) == expected
        assert in_order(server.catalog.load_table("s.u").scan().to_arrow()) == expected
        ctx.sql("drop schema s cascade")
        assert server.catalog.list_namespaces() == []


def test_a_table_and_a_schema_never_share_a_folder(tmp_path):
    ctx = tammar.Context()
    for kind in FORMATS:
        ctx.sql(f"attach ? as {kind} (type {kind})", params=[str(tmp_path)])
    for own, other in (FORMATS, FORMATS[::-1]):
        ctx.sql(f"create schema {own}.{own}_s; create table {own}.{own}_s.t as select 1 a")
        with pytest.raises(tammar.FileError, match="other files"):
            ctx.sql(f"create table {own}.{own}_s as select 2 b")
        with pytest.raises(tammar.FileError, match="other files"):
            getattr(ctx.sql("select 2 b"), f"write_{other}")(tmp_path / f"{own}_s/t")
        with pytest.raises(tammar.FileError, match="cannot drop a schema that holds other files"):
            ctx.sql(f"drop schema {other}.{own}_s")
        (tmp_path / f"{own}_s/metadata").mkdir()
        (tmp_path / f"{own}_s/metadata/mine.csv").write_text("a")
        with pytest.raises(tammar.FileError, match=r"mine\.csv"):
            ctx.sql(f"drop schema {own}.{own}_s cascade")
        assert count(ctx, f"from {own}.{own}_s.t") == 1


def test_a_replace_from_an_untyped_stream_loses_no_rows(lake, warehouse):
    lake.sql("create table t as select range a from range(2)")
    lake.register("stale", lake.sql("from t").transform(lambda rows: rows, {"a"}))
    lake.sql("insert into t values (100)")
    with pytest.raises(tammar.FileError, match="has changed"):
        lake.sql("create or replace table t as from stale")
    assert warehouse.rows() == [(0,), (1,), (100,)]


@pytest.mark.parametrize("columns", ["2 a, 0 p", "2 a"])
def test_a_replace_is_one_version(lake, columns):
    lake.sql("create table t partitioned by (p) as select 1 a, 0 p")
    lake.sql(f"create or replace table t as select {columns}")
    history = lake.sql("select version, timestamp from (describe history t)").collect().rows()
    assert len(history) == 2
    for _, moment in history:
        before = max(history[0][1], moment - timedelta(milliseconds=1))
        assert count(lake, f"select a from t at (timestamp => '{before}')") in (1, 2)
    assert {count(lake, f"select a from t at (version => {it})") for it, _ in history} == {1, 2}


def test_rows_change_in_a_partition_of_nan(lake, warehouse):
    lake.sql("create table t partitioned by (p) as select range a, 'nan'::double p from range(3)")
    lake.sql("delete from t where a = 1")
    assert in_order(lake.sql("select a from t where isnan(p)")) == [(0,), (2,)]


def test_iceberg_refuses_definitions_that_would_spoil_the_table(tmp_path):
    warehouse = Warehouse("iceberg-sql", tmp_path)
    lake = warehouse.context()
    lake.sql("create table t partitioned by (k) as select 1 id, 1 k")
    with pytest.raises(tammar.QueryError, match="'k' has named a partition"):
        lake.sql("create or replace table t partitioned by (k) as select 1 id, 'x' k")
    old = warehouse.table()
    old.catalog.create_table(
        "s.v1", old.schema(), str(tmp_path / "v1"), old.spec(), properties={"format-version": "1"}
    )
    lake.sql("insert into v1 from t")
    with pytest.raises(tammar.QueryError, match="format version 1 cannot lose"):
        lake.sql("create or replace table v1 as select id from t")
    assert warehouse.rows() == warehouse.rows("v1") == [(1, 1)]


def test_a_job_writes_a_dropped_table_again(lake, warehouse):
    rows = lake.sql("select range id from range(3)")
    for recreation in ("", "; create table t (id bigint)", ""):
        for _ in range(2):
            warehouse.write(rows, mode="append", job="load")
        assert warehouse.rows() == [(0,), (1,), (2,)]
        lake.sql("drop table t" + recreation)


def test_an_append_is_refused_once_a_partition_column_has_another_type(tmp_path):
    warehouse = Warehouse("delta", tmp_path)
    lake = warehouse.context()
    lake.sql("create table t partitioned by (k) as select 1 id, 'x' k")
    other = warehouse.context()

    def replacing(rows):
        other.sql("create or replace table t partitioned by (k) as select 5 id, 7 k")
        return rows

    late = lake.sql("select 2 id, 'y' k").transform(replacing, {"id", "k"})
    with pytest.raises(tammar.FileError, match="another writer"):
        warehouse.write(late, mode="append")
    assert warehouse.rows() == [(5, 7)]


def test_typed_columns_take_a_querys_rows(lake, warehouse):
    lake.sql("create table t (id bigint not null, text varchar) as select '1', 2")
    with pytest.raises(tammar.DataError, match="'id' is NOT NULL"):
        lake.sql("create or replace table t (id int not null) as select null")
    with pytest.raises(tammar.QueryError, match="2 values for 1 columns"):
        lake.sql("create or replace table t (id int) as select 1, 2")
    assert warehouse.rows() == [(1, "2")]


@pytest.mark.parametrize(
    "value", ["date 'infinity'", "timestamp '-infinity'", "timestamptz '12000-01-01'"]
)
def test_a_partitions_date_has_a_usual_year(lake, warehouse, value):
    for key in ["d"] if warehouse.kind == "delta" else ["d", "day(d)"]:
        with pytest.raises(tammar.DataError, match="column 'd' has a value that is infinite, or"):
            lake.sql(f"create table t partitioned by ({key}) as select 1 id, {value} d")
    assert not list(warehouse.root.rglob("*.parquet"))


@pytest.mark.parametrize(
    "options",
    [
        "(type iceberg, token hunter2 hunter2)",
        "(type iceberg, token hunter2-hunter2)",
        "(type iceberg, token = hunter2.hunter2.hunter2)",
        "(type iceberg, credential 12hunter2/x+=)",
        '(type iceberg, "s3.secret-access-key" "hunter2" x)',
        "type iceberg token hunter2",
    ],
)
def test_an_error_hides_a_token_without_quotes(ctx, tmp_path, options):
    with pytest.raises(tammar.QueryError) as error:
        ctx.sql(f"attach '{tmp_path}' as c {options}")
    assert "hunter" not in str(error.value)


def test_use_chooses_a_database_and_a_schema_as_in_duckdb(tmp_path):
    ctx = tammar.Context()
    ctx.sql("attach ? as lake (type delta)", params=[str(tmp_path)])
    ctx.sql("create schema lake.s")
    current = "select current_database(), current_schema(), current_setting('schema')"
    for name, database, schema in [
        ("lake", "lake", "main"),
        ("s", "lake", "s"),
        ("main", "lake", "main"),
        ("memory", "memory", "main"),
        ("lake.s", "lake", "s"),
    ]:
        ctx.sql(f"use {name}")
        assert in_order(ctx.sql(current)) == [(database, schema, schema)]
