"""Checks that whole bodies of queries give the same answers on storage as in memory.

TAMMAR_PUSHED_EXPRESSIONS=0 tries all of the functions' expressions, in place of a sample.
"""

import os
import random
import re

import function_oracle
import pyarrow as pa
import pyarrow.parquet as pq
import random_sql
import sqllogic
import storage_support as support
from mixed_rows import assert_same_rows, named
from random_expressions import Generator
from test_aggregates import CALLS, ROWS
from test_sql_corpus import faults

import tammar

SAMPLED_EXPRESSIONS = int(os.environ.get("TAMMAR_PUSHED_EXPRESSIONS", 300))
RANDOM_QUERIES = int(os.environ.get("TAMMAR_RANDOM_QUERIES", 120))
# The other files of the corpus are about the catalog itself.
_CORPUS = [path for path in sqllogic.FILES if path.stem not in ("catalog", "changes", "scripts")]
_VIEW_OF_VALUES = re.compile(r"create view (\w+)(\([^)]*\))? as (from \()?values", re.DOTALL)


def _corpus_tables():
    for path in _CORPUS:
        context = tammar.Context()
        for record in sqllogic.records(path):
            view = _VIEW_OF_VALUES.match(record.sql)
            if view and record.header == ["statement", "ok"]:
                context.sql(record.sql)
                yield f"{path.stem}_{view[1]}", context.sql(f"from {view[1]}").to_arrow()


def tables():
    return {
        **dict(_corpus_tables()),
        **random_sql.tables(0),
        "edges": support.awkward_rows(),
        "mixed": ROWS,
        "awkward": function_oracle.oracle().duckdb.sql("from rows").to_arrow_table(),
    }


def write_tables(folder):
    """Returns the paths by name. A table is Parquet, in several row groups, if its types allow."""
    paths = {}
    for name, table in tables().items():
        try:
            paths[name] = folder / f"{name}.parquet"
            pq.write_table(table, paths[name], row_group_size=max(2, len(table) // 3))
        except pa.ArrowNotImplementedError:
            paths[name] = folder / f"{name}.arrow"
            with pa.ipc.new_file(paths[name], table.schema) as writer:
                writer.write_table(table, 70)
    return paths


def _in_memory(remote, names):
    """Makes a context with copies of the tables, in the types that storage has given them."""
    local = tammar.Context()
    for name in names:
        local.register(name, remote.sql(f"from {name}").to_arrow())
    return local


def check_corpus(context):
    context.sql("drop view if exists t")
    for path in _CORPUS:

        def run(sql, stem=path.stem):
            view = _VIEW_OF_VALUES.match(sql)
            stored = view and f"create or replace view {view[1]} as from {stem}_{view[1]}"
            return context.sql(stored or sql).to_arrow()

        records = list(sqllogic.records(path))
        found = list(faults(records, run, tammar.TammarError))
        assert not found, "\n".join(found)
        for record in records:
            for name in re.findall(r"^create (?:or replace )?view (\w+)", record.sql):
                context.sql(f"drop view if exists {name}")


def check_random_queries(context):
    local = tammar.Context()
    for name, table in random_sql.tables(0).items():
        local.register(name, table)
    for seed in range(RANDOM_QUERIES):
        sql, is_ordered = random_sql.query(seed)
        actual, expected = (
            sqllogic.spelled_rows(each.sql(sql).to_arrow(), sort=not is_ordered)
            for each in (context, local)
        )
        assert actual == expected, f"seed {seed}: {sql}"


def check_random_expressions(context):
    generator, local = Generator(1), tammar.Context()
    local.register("t", support.awkward_rows())
    context.register("t", context.sql("from edges"))
    queries = [generator.query() for _ in range(RANDOM_QUERIES)]
    assert not [q for q in queries if support.outcome(context, q) != support.outcome(local, q)]


def check_aggregates(context):
    local = _in_memory(context, ["mixed"])
    for calls in CALLS.values():
        for sql in [
            f"select {named(calls)} from mixed",
            f"select {named(calls)} from mixed where id % 700 = 650",
            f"select part, {named(calls)} from mixed group by part order by part",
        ]:
            _check_is_pushed(context, sql, "partial aggregate")
            assert_same_rows(context.sql(sql).to_arrow(), local.sql(sql).to_arrow())


def check_functions(context):
    local, expressions = _in_memory(context, ["awkward"]), function_oracle.all_expressions()
    for expression in random.Random(1).sample(expressions, SAMPLED_EXPRESSIONS or len(expressions)):
        sql = f"select try({expression}) as result from awkward"
        _check_is_pushed(context, sql, "project ")
        assert _comparable(context, sql) == _comparable(local, sql), sql


def _comparable(context, sql):
    """Python's own dates lack the range, and its NaN does not equal itself."""
    column = context.sql(sql).to_arrow().column(0).combine_chunks()
    return column.type, column.to_string(window=1000, container_window=1000)


def _check_is_pushed(context, sql, words):
    is_on = "push_to_storage" not in context.get_config("disabled_rules")
    assert (words in support.pushed_work(context, sql)) == is_on, sql


CHECKS = [
    check_corpus,
    check_random_queries,
    check_random_expressions,
    check_aggregates,
    check_functions,
]
