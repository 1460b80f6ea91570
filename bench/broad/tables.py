"""Writes the tables with DuckDB's defaults. At scale 1, `events` and `facts` have 10 million rows.

Users, pages and phrases follow power laws. Events are nearly in order of time, as a log is.
"""

from pathlib import Path

MACROS = """
create macro draw(i, salt, n) as (hash(i * 64 + salt) % n)::bigint;
create macro unit(i, salt) as draw(i, salt, 1000000000) / 1e9;
create macro skewed(i, salt, n) as floor(n * pow(unit(i, salt), 4))::bigint;
create macro word(n) as
    ['amber', 'basalt', 'cedar', 'delta', 'ember', 'fjord', 'granite', 'heath', 'islet', 'jade',
     'kelp', 'lagoon', 'marsh', 'nectar', 'ochre', 'prairie', 'quartz', 'reef', 'slate', 'tundra'
    ][n % 20 + 1];
create macro words(n) as concat_ws(' ', word(n), word(n // 20) || n % 97, word(n // 400));
create macro unless(i, salt, percent, x) as case when draw(i, salt, 100) >= percent then x end;
"""

EVENTS = """
select
    i as event_id,
    timestamp '2025-01-01' + to_microseconds((i * 7776000000000::hugeint // {rows})::bigint
                                             + draw(i, 1, 5000000)) as ts,
    (hash(skewed(i, 2, {users})) >> 2)::bigint as user_id,
    skewed(i, 3, 5000)::int as shop,
    ['view', 'click', 'search', 'cart', 'buy', 'rate'][skewed(i, 4, 6) + 1] as kind,
    unless(i, 5, 3, upper(left(word(skewed(i, 6, 20)), 1) || left(word(skewed(i, 7, 9)), 1)))
        as country,
    [200, 304, 302, 404, 500, 503][skewed(i, 8, 6) + 1]::smallint as status,
    skewed(i, 9, 2000000)::int as bytes,
    (800 + 8 * draw(i, 10, 300))::smallint as width,
    unless(i, 11, 5, -ln(1 - unit(i, 12)) * 120) as latency,
    unless(i, 13, 80, (skewed(i, 14, 100000) / 100)::decimal(10, 2)) as price,
    draw(i, 15, 10) < 4 as is_mobile,
    draw(i, 16, 4294967296) as ip,
    'https://www.' || word(page) || page % 701 || '.example/' || word(page // 7) || '/item/' || page
        || case when page % 3 = 0 then '?ref=' || word(page // 3) || '&n=' || page % 50 else '' end
        as url,
    unless(i, 17, 40, 'http://' || word(skewed(i, 18, 20)) || skewed(i, 19, 3000) || '.example/'
                      || word(i)) as referrer,
    case when draw(i, 20, 100) < 87 then '' else words(skewed(i, 21, 700000)) end as phrase,
    unless(i, 22, 97, repeat(words(draw(i, 23, 1000000)) || '. ', 3 + draw(i, 24, 30))) as review,
    strftime(timestamp '2025-01-01' + to_seconds(draw(i, 25, 7776000)), '%d/%m/%Y %H:%M:%S')
        as logged,
    unless(i, 26, 2, {{
        'os': ['android', 'ios', 'windows', 'mac', 'linux'][skewed(i, 27, 5) + 1],
        'version': skewed(i, 28, 40)::int,
        'agent': 'Mozilla/5.0 (' || words(skewed(i, 29, 3000)) || ') Gecko/20100101',
        'screen': {{'w': (320 + draw(i, 30, 2000))::int, 'h': (480 + draw(i, 31, 1000))::int}}
    }}) as device,
    unless(i, 32, 5, [word(skewed(i, 33, 20)), word(draw(i, 34, 20)) || skewed(i, 35, 50),
                      word(i), word(i // 3)][:draw(i, 36, 5)]) as tags,
    [draw(i, 37, 100), draw(i, 38, 1000), draw(i, 39, 10)][:draw(i, 40, 4)]::int[] as scores,
    unless(i, 41, 70, '{{"plan":"' || word(skewed(i, 42, 5)) || '","items":' || draw(i, 43, 20)
        || ',"cart":{{"total":' || draw(i, 44, 50000) / 100 || ',"coupon":"' || word(i)
        || draw(i, 45, 999) || '"}},"flags":[' || i % 7 || ',' || i % 11 || ']}}') as payload
from (select range as i, skewed(range, 0, {pages}) as page from range({rows}))
"""

USERS = """
select (hash(i) >> 2)::bigint as user_id, words(i) as name,
       word(i) || i || '@mail.example' as email,
       unless(i, 1, 30, 5550000000 + draw(i, 2, {users} * 4)) as phone,
       ['free', 'basic', 'pro'][skewed(i, 3, 3) + 1] as plan, (18 + draw(i, 4, 60))::int as age,
       date '2020-01-01' + draw(i, 5, 1800)::int as joined
from range({users}) t(i)
"""

NETWORKS = """
select i * 107374 as low, i * 107374 + draw(i, 1, 107374) as high, word(i) || i % 50 as provider
from range(40000) t(i)
"""

CAMPAIGNS = """
select i as campaign, skewed(i, 1, 5000)::int as shop, starts,
       starts + to_minutes(10 + draw(i, 3, 600)) as ends
from (select range as i, timestamp '2025-01-01' + to_seconds(draw(range, 2, 7776000)) as starts
      from range(20000))
"""

FACTS = """
select 'id' || draw(i, 1, 100) as id1, 'id' || draw(i, 2, 100) as id2,
       'id' || lpad(draw(i, 3, {rows} // 100)::varchar, 10, '0') as id3,
       draw(i, 4, 100)::int as id4, draw(i, 5, 100)::int as id5,
       draw(i, 6, {rows} // 100)::int as id6, draw(i, 7, {rows})::int as id7,
       (1 + draw(i, 8, 5))::int as v1, (1 + draw(i, 9, 15))::int as v2,
       unless(i, 10, 5, round(unit(i, 11) * 100, 6)) as v3
from range({rows}) t(i)
"""

# A tenth of the keys of `facts` are missing from each lookup table.
LOOKUP = """
select i::int as id, 'id' || lpad(i::varchar, 10, '0') as name, round(unit(i, 1) * 100, 6) as weight
from range({size}) t(i) where i % 10 <> 3 order by hash(i)
"""

FLAT = "event_id, ts, user_id, shop, kind, country, status, bytes, latency, price, url, phrase"
NESTED = "event_id, ts, kind, country, latency, url, device, tags, scores"


def write_tables(folder: Path, scale: float) -> None:
    import duckdb

    rows = max(1000, int(10_000_000 * scale))
    sizes = {"rows": rows, "users": rows // 10, "pages": rows // 3}
    tables = {
        "events": EVENTS.format(**sizes),
        "users": USERS.format(**sizes),
        "networks": NETWORKS,
        "campaigns": CAMPAIGNS,
        "facts": FACTS.format(**sizes),
        "small": LOOKUP.format(size=100),
        "medium": LOOKUP.format(size=rows // 100),
        "big": LOOKUP.format(size=rows),
    }
    connection = duckdb.connect()
    connection.execute("set enable_progress_bar = false")
    connection.execute(MACROS)
    for name, select in tables.items():
        connection.sql(select).write_parquet(str(folder / f"{name}.parquet"))
    events = connection.read_parquet(str(folder / "events.parquet"))
    events.limit(rows // 5).select(FLAT).write_csv(str(folder / "events.csv"))
    events.limit(rows // 10).select(NESTED).create_view("nested")
    connection.execute("copy nested to ? (format json)", [str(folder / "events.jsonl")])
