"""Random patterns against DuckDB, which runs them all with RE2."""

import random

import duckdb
import pyarrow as pa
import pytest

ATOMS = ["a", "b", "/", "é", ".", r"\.", r"\d", r"\w", r"\s", r"\S", "[ab]", "[^/]", "[a-c1]", "ab"]
REPEATS = ["", "", "", "*", "+", "?", "*?", "+?", "??", "{2}", "{1,3}"]


def random_pattern(generator, depth=2):
    def term():
        if depth and generator.random() < 0.3:
            inner = random_pattern(generator, depth - 1)
            return generator.choice(["({})", "({})", "(?:{})"]).format(inner)
        return generator.choice(ATOMS)

    def branch():
        terms = "".join(term() + generator.choice(REPEATS) for _ in range(generator.randint(1, 4)))
        return generator.choice(["", "", "", "^"]) + terms + generator.choice(["", "", "", "$"])

    return "|".join(branch() for _ in range(generator.choice([1, 1, 1, 2])))


@pytest.mark.parametrize("seed", range(8))
def test_matches_and_groups(ctx, seed):
    generator = random.Random(seed)
    texts = [
        "".join(generator.choices("aab/.1 \né€", k=generator.randrange(12))) for _ in range(80)
    ]
    table = pa.table({"id": range(81), "s": [*texts, "ab" * 3000]})
    ctx.register("t", table)
    oracle = duckdb.connect()
    oracle.register("t", table)
    for _ in range(60):
        pattern = f"'({random_pattern(generator)})(b)?'"
        sql = f"""
            select regexp_matches(s, {pattern}), regexp_extract(s, {pattern}, 1),
              regexp_extract(s, {pattern}, 2), regexp_replace(s, {pattern}, '<\\2>'),
              regexp_replace(s, {pattern}, '<\\1>', 'g'), regexp_extract_all(s, {pattern})
            from t order by id"""
        actual = zip(*(column.to_pylist() for column in ctx.sql(sql).to_arrow()), strict=True)
        assert list(actual) == oracle.sql(sql).fetchall(), pattern
