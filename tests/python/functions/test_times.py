import random
import zoneinfo
from datetime import UTC, datetime, timedelta

import duckdb
import pyarrow as pa
import pytest
from function_oracle import oracle, value_of

import tammar


def test_windows_of_days_on_which_the_clocks_change():
    rows = oracle("Europe/Berlin").streams["flat"]

    def starts(unit, day):
        on_day = rows.filter_sql(f"tz::DATE = DATE '{day}'")
        start = f"date_trunc('{unit}', tz)"
        sql = f"epoch({start}) AS start, epoch({start} + INTERVAL 1 DAY) AS stop"
        return on_day.with_columns_sql(sql).select(["start", "stop"]).distinct().collect().rows()

    assert len(starts("hour", "2024-10-27")) == 2
    assert [(stop - start) / 3600 for start, stop in starts("day", "2024-10-27")] == [25]
    assert [(stop - start) / 3600 for start, stop in starts("day", "2024-03-31")] == [23]


@pytest.mark.parametrize(("seconds", "start"), [(-10, -10), (-1, -10), (0, 0)])
def test_buckets_before_1970(seconds, start):
    assert value_of(f"epoch(time_bucket(INTERVAL 10 SECOND, to_timestamp({seconds})))") == start


def test_durations_of_centuries_as_text(ctx):
    spans = pa.table({"d": pa.array([-1500, 0, 10**13 + 1], pa.duration("ms"))})
    texts = ctx.from_arrow(spans).with_columns_sql("d::varchar AS text").collect()["text"]
    assert texts.to_list() == ["-00:00:01.5", "00:00:00", "2777777:46:40.001"]


def test_the_clock_is_read_once_for_a_query():
    stream = oracle().streams["dictionary"].with_columns_sql("now() AS a, current_date AS day")
    rows = stream.with_columns_sql("if(flag, current_timestamp, now()) AS b").to_arrow()
    (moment,) = {*rows["a"].to_pylist(), *rows["b"].to_pylist()}
    assert abs(moment - datetime.now(UTC)) < timedelta(minutes=10)
    assert set(rows["day"].to_pylist()) == {moment.date()}


@pytest.mark.parametrize(
    ("sql", "error", "message"),
    [
        ("date_trunc('fortnight', ts)", tammar.QueryError, "unknown date part 'fortnight'"),
        ("timezone('Mars/Olympus', ts)", tammar.QueryError, "unknown time zone 'Mars/Olympus'"),
        ("strftime(ts, '%Q')", tammar.QueryError, "unknown code '%Q'"),
        ("strptime('soon', '%Y')", tammar.DataError, "cannot read 'soon'"),
        ("make_date(2023, 2, 29)", tammar.DataError, "no date 2023-2-29"),
        ("time_bucket(INTERVAL 0 DAY, ts)", tammar.DataError, "must be positive"),
        ("ts + to_years(100000000)", tammar.DataError, "out of range"),
    ],
)
def test_errors_name_their_cause(sql, error, message):
    with pytest.raises(error, match=message):
        oracle().actual(sql)


@pytest.mark.parametrize("kind", ["DATE", "TIMESTAMP", "TIMESTAMPTZ"])
def test_infinities_survive_files(ctx, tmp_path, kind):
    made = ctx.sql(f"select t::{kind} as t from (values ('infinity'), ('-infinity')) v(t)")
    made.write_csv(str(tmp_path / "csv"))
    made.write_parquet(str(tmp_path / "parquet"))
    for stream in (
        ctx.read_csv(str(tmp_path / "csv"), types={"t": made.to_arrow()["t"].type}),
        ctx.read_parquet(str(tmp_path / "parquet")),
    ):
        late = stream.filter_sql("t > date '9999-01-01'").with_columns_sql("t::varchar as t")
        assert late.collect().rows() == [("infinity",)]


def test_every_zone_has_the_offsets_of_zoneinfo(ctx):
    choose = random.Random(1)
    names = sorted(zoneinfo.available_timezones() - {"localtime", "Factory"}) * 8
    seconds = [choose.randrange(-(2**31), 2**31 - 2**25) for _ in names]
    rows = ctx.from_arrow(pa.table({"zone": names, "s": seconds}))
    shown = rows.with_columns_sql("epoch(timezone(lower(zone), to_timestamp(s))) - s as ahead")
    for name, second, ahead in shown.collect().rows():
        moment = datetime.fromtimestamp(second, zoneinfo.ZoneInfo(name))
        assert ahead == moment.utcoffset().total_seconds(), (name, second)


@pytest.mark.parametrize("zone", ["pacific/kiritimati", "PST"])
def test_functions_that_read_the_session_zone(ctx, zone):
    sql = """
        select make_timestamptz(2021, 3, 14, 2, 30, 0)::varchar,
            age(current_date::timestamptz) = interval 0 day,
            date_diff('hour', current_localtime(), current_localtimestamp()::time),
            range(timestamptz '2021-03-13 12:00', date '2021-03-16', interval 1 day)::varchar"""
    reference = duckdb.connect()
    for engine in (ctx, reference):
        engine.sql(f"set timezone = '{zone}'")
    assert ctx.sql(sql).collect().rows() == reference.sql(sql).fetchall()


@pytest.mark.parametrize(
    "call", ["avg(t) from v group by g", "avg(t) over (partition by g) from v"]
)
def test_the_mean_of_infinite_times(ctx, call):
    sql = f"""
        with v(g, t) as (values (1, timestamp 'infinity'), (1, '2020-01-01'), (2, '-infinity'),
            (2, '1900-01-01'), (3, 'infinity'), (3, '-infinity'), (4, '2020-01-01'), (4, null))
        select g, mean::varchar from (select g, {call}) m(g, mean) order by g"""
    assert ctx.sql(sql).collect().rows() == duckdb.sql(sql).fetchall()
