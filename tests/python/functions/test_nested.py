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
    ],
)
def test_errors_name_their_cause(sql, error, message):
    with pytest.raises(error, match=message):
        oracle().actual(sql)
