"""Rows of totals, repeated headers and units, whichever columns a query reads."""

import gzip

import pytest

import tammar

ROWS = "1,2024-01-31,x,10\n" * 6000
HEADER = "id,day,note,amount\n"
QUERIES = {"count(*)": 12_000, "sum(amount)": 120_000, "max(note)": "x", "count(day)": 12_000}


@pytest.mark.parametrize("name", ["t.csv", "t.csv.gz"])
@pytest.mark.parametrize(
    ("before", "stray", "kind"),
    [
        (2, "Total,,,120000\n,,,\n", "row of totals"),
        (2, "2,Summe,,120000", "row of totals"),
        (1, ",Subtotal,,60000\n", "row of totals"),
        (1, HEADER, "repeated header"),
        (0, "no,date,text,EUR\n", "row of units"),
    ],
)
def test_the_outcome_does_not_depend_on_the_columns(each_ctx, tmp_path, name, before, stray, kind):
    content = (HEADER + ROWS * before + stray + ROWS * (2 - before)).encode()
    path, line = tmp_path / name, 2 + 6000 * before
    path.write_bytes(gzip.compress(content) if name.endswith(".gz") else content)
    strict = each_ctx.read_csv(path, stride=50_000)
    lenient = each_ctx.read_csv(path, stride=50_000, on_bad_rows="reject")
    for query, expected in QUERIES.items():
        with pytest.raises(tammar.DataError, match=f"line {line},.*{kind}"):
            strict.agg_sql(query).collect()
        assert lenient.agg_sql(query).collect().item() == expected
    assert lenient.rejected_rows().collect()["line"].to_list() == [line]


@pytest.mark.parametrize(
    "label", ["Total", "GESAMT:", "Totale", "Totaal", "Suma", "Somme", "Итого"]
)
def test_labels_of_other_languages(ctx, tmp_path, label):
    path = tmp_path / "t.csv"
    path.write_bytes(f"id,amount\n1,10\n2,20\n3,5\n{label},35\n".encode())
    with pytest.raises(tammar.DataError, match=r"line 5.*row of totals"):
        ctx.read_csv(path).agg_sql("sum(amount)").collect()
    assert ctx.read_csv(path, on_bad_rows="reject").agg_sql("sum(amount)").collect().item() == 35


@pytest.mark.parametrize(("first", "options"), [("a", {}), ("1", {"null_values": ["Total"]})])
def test_a_label_that_is_text_or_null_is_data(ctx, tmp_path, first, options):
    path = tmp_path / "t.csv"
    path.write_text(f"name,amount\n{first},10\nTotal,10\n")
    assert ctx.read_csv(path, **options).agg_sql("sum(amount)").collect().item() == 20


def test_workers_find_a_row_of_totals(cluster_of, tmp_path):
    path, ctx = tmp_path / "t.csv", tammar.Context(cluster_of(2))
    path.write_text(HEADER + ROWS * 2 + "Total,,,120000\n")
    with pytest.raises(tammar.DataError, match=r"line 12002.*row of totals"):
        ctx.read_csv(path, stride=50_000).agg_sql("count(*)").collect()
    lenient = ctx.read_csv(path, stride=50_000, on_bad_rows="reject")
    assert lenient.agg_sql("sum(amount)").collect().item() == 120_000
