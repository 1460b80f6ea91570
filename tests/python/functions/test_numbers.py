import uuid
from decimal import Decimal

import pytest
from function_oracle import oracle, value_of

import tammar


def test_random_is_uniform_and_differs_between_calls():
    values = oracle().actual("random()").to_pylist()
    assert len(set(values)) == len(values)
    assert 0 <= min(values) < 0.2 < 0.8 < max(values) < 1
    assert not any(oracle().actual("random() = random()").to_pylist())


def test_long_lists_of_alternatives():
    oracle().check(f"i16 IN ({', '.join(map(str, range(0, 20_000, 2)))})")
    assert oracle().actual(" OR ".join(f"i16 = {i}" for i in range(1000))) == oracle().expected(
        "i16 BETWEEN 0 AND 999"
    )
    assert oracle().actual(" OR ".join(f"i16 + n = {i}" for i in range(1000))) == oracle().expected(
        "i16 + n BETWEEN 0 AND 999"
    )


def test_a_decimal_never_gets_more_digits_than_its_type():
    big = "6" + "0" * 37 + "::DECIMAL(38,0)"
    assert value_of("99.99::DECIMAL(4,2) + 0.02") == Decimal("100.01")
    with pytest.raises(tammar.DataError, match="overflows DECIMAL"):
        value_of(f"{big} + {big}")


@pytest.mark.parametrize(
    ("sql", "error", "message"),
    [
        ("rond(x)", tammar.QueryError, "unknown function 'rond'.*'round'"),
        ("sqrt(s)", tammar.QueryError, r"cannot apply 'sqrt' to \(VARCHAR\); .* cast it"),
        ("round(small, n)", tammar.QueryError, "constant number of places"),
        ("i32 + 1", tammar.DataError, r"2147483647 \+ 1 overflows INTEGER"),
        ("m // n", tammar.DataError, "division by zero"),
        ("'x'::INTEGER", tammar.DataError, "cannot convert the VARCHAR 'x' to INTEGER"),
        ("error('my ' || 'words')", tammar.DataError, "my words"),
    ],
)
def test_errors_name_their_cause(sql, error, message):
    with pytest.raises(error, match=message):
        oracle().actual(sql)


@pytest.mark.parametrize(("function", "version"), [("uuid", 4), ("uuidv7", 7)])
def test_each_row_gets_a_new_uuid(function, version):
    made = oracle().actual(f"{function}()", "dictionary").to_pylist()
    assert len(set(made)) == len(made)
    assert {(it.version, it.variant) for it in made} == {(version, uuid.RFC_4122)}
