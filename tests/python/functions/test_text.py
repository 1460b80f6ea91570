import hashlib
import random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from function_oracle import oracle, value_of

import tammar


def test_hash_is_equal_for_equal_values():
    texts = oracle().actual("s").to_pylist()
    hashes = oracle().actual("hash(s)")
    assert hashes.type == pa.uint64()
    assert hashes == oracle().actual("hash(s)", "dictionary")
    assert (
        len(set(hashes.to_pylist()))
        == len(set(zip(texts, hashes.to_pylist(), strict=True)))
        == len(set(texts))
    )


@pytest.mark.parametrize("name", ["nocase", "NoAccent", "nfc", "noaccent.nocase", "C"])
def test_collation_keys_compare_as_their_collation(name):
    pairs = [("s", "upper(s)"), ("s", "strip_accents(s)"), ("glyphs", "nfc_normalize(glyphs)")]
    for left, right in [*pairs, ("s", "part")]:
        for test in ("=", "<"):
            keys = f"collation_key({left}, '{name}') {test} collation_key({right}, '{name}')"
            expected = oracle().expected(f"({left} COLLATE {name}) {test} {right}")
            assert oracle().actual(keys).to_pylist() == expected.to_pylist(), keys


def test_collation_keys_of_nested_values():
    assert value_of("collation_key([['É', NULL], NULL], 'nocase.noaccent')") == [["e", None], None]
    assert value_of("collation_key({'n': 1, 's': 'A'}, 'nocase')") == {"n": 1, "s": "a"}


@pytest.mark.parametrize("pattern", ["*", "a*", "*b*c", "?", "*語?*", "[a-c]*", "*[!a-z]", "[]a]*"])
def test_glob(pattern):
    expected = oracle().expected(f"s GLOB '{pattern}'")
    assert oracle().actual(f"s GLOB '{pattern}'") == expected


def test_digests_of_many_blocks():
    assert value_of("md5(repeat('ab', 999))") == hashlib.md5(b"ab" * 999).hexdigest()
    assert value_of("sha256(repeat('ab', 999))") == hashlib.sha256(b"ab" * 999).hexdigest()


@pytest.mark.parametrize(
    ("sql", "error", "message"),
    [
        ("collation_key(s, 'klingon')", tammar.QueryError, "unknown collation 'klingon'"),
        ("assert_true(n > 0, 'too low')", tammar.DataError, "Assertion: too low"),
        ("regexp_matches(s, 'a(')", tammar.QueryError, r"missing \): a\("),
        ("regexp_matches(s, 'a)(b')", tammar.QueryError, "regular expression"),
        ("regexp_matches(s, part || '(')", tammar.DataError, "regular expression"),
        ("regexp_matches(s, 'a', 'z')", tammar.QueryError, "options"),
        (r"regexp_replace(s, 'a', '\1')", tammar.QueryError, "replacement"),
        ("printf('%d', s)", tammar.QueryError, "cannot write a VARCHAR"),
        ("printf('%s', n)", tammar.QueryError, "cannot write a INTEGER"),
        ("regexp_matches(s, 'a', 'g')", tammar.QueryError, "only for regexp_replace"),
        ("regexp_extract(s, '(.)(.)', ['a', 'A'])", tammar.QueryError, "two groups"),
        ("format('{} {}', n)", tammar.QueryError, "more places than arguments"),
        ("format('{', n)", tammar.QueryError, "malformed"),
        ("json_extract(doc, '$.a[')", tammar.QueryError, "JSON path"),
        ("json_extract('{1}', 'a')", tammar.DataError, "malformed.* at byte 1"),
        ("json_extract(repeat('[', 100000), 'a')", tammar.DataError, "500 levels"),
        ("repeat('ab', 4000000000)", tammar.ResourceError, "2 GiB"),
    ],
)
def test_errors_name_their_cause(sql, error, message):
    with pytest.raises(error, match=message):
        oracle().actual(sql)


@pytest.mark.parametrize("stored", [False, True])
def test_searches_do_not_cross_from_one_string_into_the_next(ctx, tmp_path, stored):
    choose = random.Random(1)
    texts = ["".join(choose.choices("ab\0", k=choose.randrange(8, 90))) for _ in range(3000)]
    table = pa.table({"s": texts})
    pq.write_table(table, tmp_path / "s.parquet", use_dictionary=False)
    rows = ctx.read_parquet(str(tmp_path / "s.parquet")) if stored else ctx.from_arrow(table)
    text = tammar.col("s").str
    for first, second in [("abbab", "a"), ("aaaaaa", "bbb"), ("\0\0\0a", "ba\0"), ("a" * 70, "")]:
        tests = {"holds": text.contains(first), "like": text.like(f"%{first}%{second}%")}
        for row in rows.with_columns(tests).to_arrow().to_pylist():
            _, found, rest = row["s"].partition(first)
            assert row["holds"] == bool(found)
            assert row["like"] == (bool(found) and second in rest)
