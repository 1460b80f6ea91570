import pyarrow as pa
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


def test_items_under_a_null_list_raise_no_errors(ctx):
    lists = pa.ListArray.from_arrays([0, 1, 2], ["1", "x"], mask=pa.array([False, True]))
    rows = ctx.from_arrow(pa.table({"texts": lists})).with_columns_sql("texts::INTEGER[] AS ints")
    assert rows.to_arrow()["ints"].to_pylist() == [[1], None]
