"""Lists, structs and maps in Parquet, as several programs write them."""

import random

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

LEAVES = [pa.int32(), pa.int64(), pa.float64(), pa.bool_(), pa.string()]


def random_type(generator, depth):
    kind = generator.choice(["list", "list", "struct", "struct", "map"]) if depth else "leaf"

    def inner():
        return random_type(generator, generator.randrange(depth))

    if kind == "list":
        return pa.list_(inner())
    if kind == "map":
        return pa.map_(pa.string(), inner())
    if kind == "struct":
        return pa.struct([(name, inner()) for name in "abc"[: generator.randint(1, 3)]])
    return generator.choice(LEAVES)


def random_value(generator, kind):
    if generator.random() < 0.15:
        return None
    count = generator.choice([0, 1, 2, 5])
    if pa.types.is_map(kind):
        return [(f"k{n}", random_value(generator, kind.item_type)) for n in range(count)]
    if pa.types.is_list(kind):
        return [random_value(generator, kind.value_type) for _ in range(count)]
    if pa.types.is_struct(kind):
        return {field.name: random_value(generator, field.type) for field in kind}
    number = generator.randrange(50)
    values = {pa.bool_(): number < 25, pa.string(): "text " * (number % 5) + str(number)}
    return values.get(kind, number)


def by_duckdb(table, path):
    duckdb.from_arrow(table).write_parquet(str(path))


WRITERS = {
    "small pages": lambda table, path: pq.write_table(
        table, path, row_group_size=700, data_page_size=200, write_batch_size=16
    ),
    "version 2": lambda table, path: pq.write_table(
        table, path, data_page_version="2.0", use_dictionary=False, max_rows_per_page=90
    ),
    "duckdb": by_duckdb,
    "polars": lambda table, path: pl.from_arrow(table).write_parquet(path),
}


@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.parametrize("seed", range(12))
def test_random_types(ctx, tmp_path, seed, writer):
    generator, path = random.Random(seed), tmp_path / "t.parquet"
    kind = random_type(generator, 3)
    values = pa.array([random_value(generator, kind) for _ in range(1500)], kind)
    WRITERS[writer](pa.table({"id": range(1500), "v": values}), path)
    expected = pq.read_table(path)["v"].to_pylist()
    ctx.set_config("batch_rows", generator.choice([5, 100, 4096]))
    for condition, rows in (
        ("true", slice(None)),
        ("id % 7 = 3", slice(3, None, 7)),
        (
            "id between 901 and 903",
            slice(901, 904),
        ),
    ):
        found = ctx.sql(f"select v from '{path}' where {condition} order by id").to_arrow()
        assert found["v"].to_pylist() == expected[rows]


@pytest.fixture
def people(tmp_path):
    path = tmp_path / "people.parquet"
    duckdb.sql("""
        select range as id, case when range % 11 > 0 then {
          age: nullif(range % 90, 7), notes: repeat(md5(range::text), 4),
          home: case when range % 5 > 0 then {city: 'c' || range % 13, tags: [range, null]} end
        } end as person from range(20000)""").write_parquet(str(path))
    return f"'{path}'"


@pytest.mark.parametrize(
    "query",
    [
        "select id, person.age, person.home.city, person.home.tags[1] from {}",
        "select id, person is null, person.home is null, person.age from {}",
        "select id, person.home, person.home.city from {} where person.age = 8",
        "select person.home.city, count(*), max(person.age) from {} group by 1",
        "select id, person from {} where person.home.city = 'c3' and person.age > 80",
        "select a.id, b.person.age from {0} a left join {0} b on a.id = b.id * 7",
    ],
)
def test_fields(each_ctx, people, query):
    sql = query.format(people) + " order by 1 limit 500"
    rows = each_ctx.sql(sql).to_arrow().columns
    assert list(zip(*(it.to_pylist() for it in rows), strict=True)) == duckdb.sql(sql).fetchall()


def test_other_fields_are_not_read(ctx, people):
    ctx.sql(f"select max(person) from {people}").collect()
    whole = ctx.last_run.bytes_read
    ctx.sql(f"select sum(person.age) from {people}").collect()
    assert 0 < ctx.last_run.bytes_read < whole / 10
