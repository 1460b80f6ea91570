"""A suite that gives one operator at a time most of the work, over random rows.

At scale 1, `facts` has 20 million rows. Large results end in an aggregate, so that they compare.
"""

from pathlib import Path

GROUPS = {"100": 100, "10k": 10_000, "1m": 1_000_000, "10m": 10_000_000}
WORDS = ["amber", "basalt", "cedar", "delta", "ember", "fjord", "granite", "heath", "islet", "jade"]


def _group_by(keys: str) -> str:
    groups = f"select {keys}, count(*) as n, sum(amount) as total from facts group by {keys}"
    return f"select count(*) as groups, max(n) as most, max(total) as top from ({groups}) as g"


def _join(table: str, key: str, other_key: str) -> str:
    sums = "count(*) as n, sum(amount * weight) as total"
    return f"select {sums} from facts join {table} on facts.{key} = {table}.{other_key}"


def _like(pattern: str) -> str:
    return f"select count(*) as n from facts where note like '{pattern}'"


QUERIES = {
    **{f"group by int, {size}": _group_by(f"int_{size}") for size in GROUPS},
    **{f"group by text, {size}": _group_by(f"text_{size}") for size in GROUPS},
    "group by two keys": _group_by("int_100, text_10k"),
    "join int, 10k": _join("small", "int_10k", "id"),
    "join int, 10m": _join("large", "int_10m", "id"),
    "join text, 1m": _join("medium", "text_1m", "name"),
    "like, a word": _like("%granite 7%"),
    "like, two words": _like("%cedar%jade%"),
    "like, a prefix": _like("delta 1%"),
    "top 100, number": "select price, int_1m from facts order by price desc, int_1m limit 100",
    "top 100, text": "select text_10m, amount from facts order by text_10m, amount limit 100",
}


def write_tables(folder: Path, scale: float) -> None:
    """Keys are spread over 62 bits, so that no engine can index an array with them."""
    import duckdb

    duckdb.execute("set enable_progress_bar = false")

    def number(of: str) -> str:
        return f"(hash({of}) >> 2)::bigint"

    def text(of: str) -> str:
        return f"'customer ' || (hash({of}) >> 16)"

    def draw(salt: int, choices: int) -> str:
        return f"(hash(i * 31 + {salt}) % {choices})::bigint"

    sizes = {size: max(1, min(count, int(count * scale * 100))) for size, count in GROUPS.items()}
    columns = [f"{draw(0, 1000)} as amount", f"{draw(1, 10**9)} / 100 as price"]
    for salt, (size, count) in enumerate(sizes.items(), start=2):
        key = draw(salt, count)
        columns += f"{number(key)} as int_{size}", f"{text(key)} as text_{size}"
    words = [f"{WORDS}[{draw(salt, 10)} + 1], {draw(salt + 5, 100)}" for salt in range(10, 14)]
    columns.append(f"concat_ws(' ', {', '.join(words)}) as note")
    tables = {"facts": (", ".join(columns), int(20_000_000 * scale))}
    for name, size in {"small": "10k", "medium": "1m", "large": "10m"}.items():
        tables[name] = f"{number('i')} as id, {text('i')} as name, i % 7 as weight", sizes[size]
    for name, (select, rows) in tables.items():
        table = duckdb.sql(f"select {select} from range({rows}) as t(i)")
        table.write_parquet(str(folder / f"{name}.parquet"))
