"""Reorders the tables of FROM clauses, to show that the order written does not matter."""

import random

import sqlglot
from sqlglot import exp


def shuffle_tables(sql: str, seed: int) -> str:
    """Returns the same query, with each comma-separated list of tables in a random order."""
    choose = random.Random(seed)
    query = sqlglot.parse_one(sql, dialect="duckdb")
    for select in list(query.find_all(exp.Select)):
        joins = select.args.get("joins")
        # The columns of * follow the order of the tables.
        if not joins or select.is_star or not all(map(_is_comma, joins)):
            continue
        places = [select.args["from_"], *joins]
        tables = choose.sample([place.this for place in places], len(places))
        for place, table in zip(places, tables, strict=True):
            place.set("this", table)
    return query.sql(dialect="duckdb")


def _is_comma(join: exp.Join) -> bool:
    return not any(value for key, value in join.args.items() if key != "this")
