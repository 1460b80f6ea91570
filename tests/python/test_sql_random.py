"""Random queries give DuckDB's answers. TAMMAR_SQL_SEEDS=5000 tries more of them."""

import os

import duckdb
import pytest
import random_sql
import sqllogic

import tammar
from tammar import _core

QUERIES_A_GROUP = 50
SEEDS = int(os.environ.get("TAMMAR_SQL_SEEDS", 400))
SETTINGS = [
    {},
    {"batch_rows": 1, "queue_bytes": 1, "threads": 3},
    {"batch_rows": 3, "_collide_hashes": True},
    {"disabled_rules": _core.rule_names(), "threads": 1},
]


def engines(group):
    context, oracle = tammar.Context(), duckdb.connect(config={"threads": 1})
    for key, value in SETTINGS[group % len(SETTINGS)].items():
        context.set_config(key, value)
    for name, table in random_sql.tables(group).items():
        context.register(name, table)
        oracle.from_arrow(table).create(name)
    return context, oracle


@pytest.mark.parametrize("group", range(SEEDS // QUERIES_A_GROUP))
def test_answers_are_duckdbs(group):
    context, oracle = engines(group)
    unanswered = []
    for seed in range(group * QUERIES_A_GROUP, (group + 1) * QUERIES_A_GROUP):
        sql, is_ordered = random_sql.query(seed)
        actual = sqllogic.spelled_rows(context.sql(sql).to_arrow(), sort=not is_ordered)
        try:
            expected = sqllogic.spelled_rows(oracle.sql(sql).to_arrow_table(), sort=not is_ordered)
        except duckdb.InternalException:
            # About one query in 2,000 meets a fault of DuckDB's, which ends its connection.
            unanswered.append(seed)
            _, oracle = engines(group)
        else:
            assert actual == expected, f"seed {seed}: {sql}"
    assert len(unanswered) <= 2
