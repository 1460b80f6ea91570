"""Each dialect gives the answers of its engine."""

import answers
import pytest

import tammar

TABLES = {dialect: answers.read(dialect) for dialect in ("postgres", "spark", "trino")}


@pytest.mark.parametrize(
    ("dialect", "case"),
    [
        pytest.param(dialect, case, id=f"{dialect}: {case.text[:60]}")
        for dialect, (_, cases) in TABLES.items()
        for case in cases
    ],
)
def test_answer(dialect, case):
    ctx = tammar.Context()
    ctx.sql(";".join(TABLES[dialect][0]), dialect=dialect)
    if case.answer == answers.ERROR:
        with pytest.raises((tammar.QueryError, tammar.DataError)):
            ctx.sql(case.sql, dialect=dialect).to_arrow()
    else:
        table = ctx.sql(case.sql, dialect=dialect).to_arrow()
        assert case.of_arrow(table, has_scales=dialect != "postgres") == case.answer
