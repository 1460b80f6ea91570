"""Tables, plans and checks that the tests of both hosts share."""

import json
import math
import random
import re
import subprocess
import sys
import time
from contextlib import redirect_stdout
from datetime import date, datetime, timedelta
from decimal import Decimal
from io import StringIO
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyarrow._substrait import _parse_json_plan

import tammar
from bench.answers import difference
from bench.engines import Workload, open_duckdb

EXAMPLE = Path(__file__).parents[3] / "build" / "examples" / "skyhook_sums"
TAXI = pa.table(
    {
        "year": [2017 + n // 250 for n in range(1000)],
        "tag": ["abc"[n % 3] for n in range(1000)],
        "cost": list(range(1000)),
    }
)
LARGE_ROWS = 2_000_000
LARGE_GROUP_ROWS = 100_000
# All rows pass, but the planner expects few to, and has the storage side run the scan.
SEEMS_SELECTIVE = "n // 1000000 = 0"
ARROW_FUNCTIONS = "urn:arrow:substrait_simple_extension_function"
TAXI_SUMS = {tag: sum(n for n in range(500, 750) if "abc"[n % 3] == tag) for tag in "abc"}


def awkward_rows():
    """Makes rows of values at the edges of their types."""
    choose = random.Random(1).choice
    columns = {
        "i": (pa.int32(), [-7, 0, 1, 2, 300]),
        "tiny": (pa.int8(), [-128, -1, 5, 127]),
        "big": (pa.int64(), [2**63 - 1, 2**62, -3, 2**53 + 1]),
        "u": (pa.uint64(), [0, 7, 2**64 - 1]),
        "x": (pa.float64(), [math.nan, -0.0, 0.0, 1.5, -2.25, math.inf, -math.inf]),
        "y": (pa.float64(), [1e16, 1.0, -1e16, 0.1, math.nan]),
        "f": (pa.float32(), [0.5, math.nan, -3.0]),
        "d": (pa.decimal128(15, 2), [Decimal("0.05"), Decimal("-12.34"), Decimal("99999.99")]),
        "wide": (pa.decimal128(38, 0), [Decimal("9" * 38), Decimal(1)]),
        "s": (pa.string(), ["", "a", "a\\b", "a%b", "é\nb", "zz"]),
        "b": (pa.bool_(), [True, False]),
        "day": (pa.date32(), [date(1969, 12, 31), date(2020, 2, 29)]),
        "t": (pa.timestamp("ns"), [datetime(1960, 1, 1), datetime(2020, 1, 1, 5)]),
        "z": (pa.timestamp("us", "Europe/Paris"), [datetime(2020, 1, 1), datetime(2021, 6, 1)]),
        "span": (pa.duration("us"), [timedelta(1), timedelta(0, 5)]),
        "items": (pa.list_(pa.int64()), [[], [1, None]]),
        "nanos": (pa.timestamp("ns", "Asia/Tokyo"), [0, 10**18]),
        "huge": (pa.decimal256(50, 2), [Decimal(10**45)]),
        "pair": (pa.struct([("p", pa.int32())]), [{"p": 1}, {"p": None}]),
    }
    arrays = {
        name: pa.array([choose([*values, None]) for _ in range(600)], kind)
        for name, (kind, values) in columns.items()
    }
    return pa.table({"n": range(600), **arrays})


def write_tables(folder):
    """Returns the paths by name."""
    tables = {"nyc-taxi": TAXI, "t": awkward_rows(), "nothing": TAXI.slice(0, 0)}
    for name, table in tables.items():
        pq.write_table(table, folder / f"{name}.parquet", row_group_size=150)
    return {name: folder / f"{name}.parquet" for name in tables}


def write_large(folder):
    """Writes a small file whose rows take 2 GB, and 200 MB when they are packed."""
    chance = random.Random(3)
    texts = pa.array([chance.randbytes(50).hex() + "x" * 900 for _ in range(5000)])
    text = pa.DictionaryArray.from_arrays([n % 5000 for n in range(LARGE_GROUP_ROWS)], texts)
    rows = pa.table({"n": range(LARGE_GROUP_ROWS), "text": text})
    with pq.ParquetWriter(
        folder / "large.parquet", rows.schema, dictionary_pagesize_limit=2**23
    ) as writer:
        for _ in range(LARGE_ROWS // LARGE_GROUP_ROWS):
            writer.write_table(rows)
    return folder / "large.parquet"


_PAUSED_CLIENT = """
import json, signal, sys, tammar
signal.signal(signal.SIGINT, signal.default_int_handler)
context = tammar.Context()
context.set_config("threads", 2)
table = context.read_storage(sys.argv[1], "large", **json.loads(sys.argv[2]))
batches = table.filter_sql(sys.argv[3]).to_batches()
size = next(batches).nbytes
print(flush=True)
input()
print(size + sum(batch.nbytes for batch in batches))
"""


def paused_client(host, condition="n >= 0"):
    """Starts a process that pauses in the large table. Sent a line, it prints the total bytes."""
    arguments = host.location, json.dumps(host.settings), condition
    command = [sys.executable, "-c", _PAUSED_CLIENT, *arguments]
    client = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    assert client.stdout.readline() == "\n"
    return client


def peak_megabytes(process):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6


def every(seconds, times):
    for _ in range(times):
        yield
        time.sleep(seconds)


def context_on(host, cluster=None, pushdown=True, **settings):
    """Makes a context in which all the host's tables have their names."""
    context = tammar.Context(cluster)
    context.set_config("disabled_rules", [] if pushdown else ["push_to_storage"])
    connection = tammar.StorageConnection(host.location, **{**host.settings, **settings})
    for name in connection.catalog():
        context.register(name, context.read_storage(connection, name))
    return context


def explained(stream):
    with redirect_stdout(StringIO()) as out:
        stream.explain()
    return out.getvalue()


def pushed_work(context, sql):
    """Returns the work that storage does, which the plan shows in braces."""
    return " ".join(re.findall(r"\{pushed: (.*)\}", explained(context.sql(sql)), re.DOTALL))


def check_tpch(context, files, sql):
    expected = open_duckdb(Workload(files, sql, threads=1))
    for number, text in sql.items():
        assert difference(context.sql(text).to_arrow(), expected(number), text) is None, number


# Each query, and a word that its pushed part must have.
MEANINGS = {
    **{
        f"select n from t where {condition}": "filter"
        for condition in [
            *(f"x {op} {other}" for op in ["=", "<>", "<", "<=", ">", ">="] for other in "y0"),
            "x = 'nan'::double or f > 0",
            "x in (0, 1.5, null) is null",
            "not (i in (1, 2) or b)",
            "i not in (1, null)",
            "u > i",
            "d between 0.05 and 7",
            "d < 0.051",
            "n >= 150 and n < 151 or 449 < n",
            "s like 'a%'",
            "s like '_%b'",
            "s > 'a' and s <> 'é'",
            "contains(s, '%')",
            "day < date '1970-01-01' and year(day) = 1969",
            "t < timestamp '2000-01-01'",
            "z > timestamptz '2020-06-01 00:00:00+00'",
            "items is null",
            "case when b then i else tiny end > 1",
        ]
    },
    "select n, y + (x + 1), (y + 1) + y, y * (y * 0.1::double), y / 3 from t": "+",
    "select n, d * (1 - d) * (1 + d), d + i, -d, i * 2 + tiny, coalesce(i, 9) from t": "*",
    "select n, z, span, items, pair, 'k' as k from t where n < 200": "filter",
    "select count(*), count(x), sum(big), sum(u), sum(tiny), avg(big), avg(d) from t": "sum(",
    "select i, min(x), max(x), min(f), max(f), sum(x), avg(f) from t group by i": "max(",
    "select b, min(x), max(x) from t where x = 'nan'::double group by b": "max(",
    "select x, count(*) from t group by x": "partial aggregate",
    "select s, b, day, min(t), max(z), max(s), min(d), max(b) from t group by all": "max(",
    "select z, count(*) filter (b), sum(d) filter (i > 0) from t group by z": "sum(",
    "select count(*), sum(i), min(s), avg(i) from t where n > 1000": "count(",
    "select count(*), sum(2), max(3) from t": "count(",
    "select count(5), sum(2), max(3), min('a') from t where i = 99": "count(",
    "select n, huge, nanos from t where nanos > timestamptz '2000-01-01 00:00:00+00'": "filter",
    "select n, case when n = 7 then repeat('x', 70000) end from t": "repeat(",
    "select distinct i + 1 from t": "partial aggregate",
    "select count(*), sum(cost) from nothing": "count(",
    "select big + 1 from t": "+",
    "select tiny * tiny from t": "*",
    "select -u - null::int * big from t": "-",
    "select sum(wide) from t": "sum(",
    "select sum(wide) from t where wide = 1": "filter",
    "select n, case when big < 0 then big * 2 end from t": "*",
    "select n from t where s like 'a\\b'": "filter",
    "select n, big::double, d::double, x / i from t": "/",
    "select median(i), count(distinct s), sum(span) from t": "partial aggregate",
    "select n from t where big < 0 and big * 2 < 0": "*",
    "select n from t where random() < 2 and i > 0": "filter i > 0",
    "select count(*) from t where random() < 0 and big * big > 0": "project",
    "select n, s from t order by d desc nulls first, n limit 7": "top 7",
    "select n from t order by s, i limit 9": "top 9",
    "select n, pair from t where b limit 4 offset 160": "limit 164",
    "select 1 from t where i = 2": "filter",
}


def outcome(context, sql):
    try:
        table = context.sql(sql).to_arrow()
    except (tammar.DataError, tammar.QueryError) as error:
        return type(error).__name__
    # Either zero may stand for a group.
    return table.schema, sorted(
        repr(row).replace(" -0.0}", " 0.0}").replace(" -0.0,", " 0.0,") for row in table.to_pylist()
    )


def local_context(paths):
    context = tammar.Context()
    for name, path in paths.items():
        context.register(name, context.read_parquet(path))
    return context


def check_meaning(context, local, sql):
    assert MEANINGS[sql] in pushed_work(context, sql), sql
    assert outcome(context, sql) == outcome(local, sql), sql


def check_example(output):
    assert "table nyc-taxi has 3 columns" in output
    sums = [line.split("\t") for line in output.splitlines() if "\t" in line]
    assert sorted(sums) == [[tag, str(total)] for tag, total in TAXI_SUMS.items()]


def example():
    if not EXAMPLE.exists():
        pytest.skip("the C++ examples are not built")
    return EXAMPLE


def column(index):
    return {"selection": {"directReference": {"structField": {"field": index}}}}


def call(anchor, *arguments, **more):
    return {"functionReference": anchor, "arguments": [{"value": a} for a in arguments], **more}


def read_taxi(**more):
    types = [{"i64": {}}, {"string": {}}, {"i64": {}}]
    schema = {"names": TAXI.column_names, "struct": {"types": types}}
    return {"read": {"baseSchema": schema, **(more or {"namedTable": {"names": ["nyc-taxi"]}})}}


def plan(relation, *functions, names=(), uri=""):
    """Encodes a plan with Arrow's Protocol Buffers code. The functions get the anchors 0, 1, ..."""
    declared = [{"functionAnchor": n, "name": name} for n, name in enumerate(functions)]
    message = {
        "extensionUris": [{"uri": uri}],
        "extensions": [{"extensionFunction": function} for function in declared],
        "relations": [{"root": {"input": relation, "names": names}}],
    }
    return _parse_json_plan(json.dumps(message).encode()).to_pybytes()


def field(number, payload):
    """Encodes a field of bytes, in Protocol Buffers' wire format."""
    size, header = len(payload), bytes([number << 3 | 2])
    while size >= 128:
        header, size = header + bytes([size & 127 | 128]), size >> 7
    return header + bytes([size]) + payload


def deep_plan(depth):
    relation = b""
    for _ in range(depth):
        relation = field(2, field(2, relation))
    return field(3, field(1, relation))


SUMS_PLAN = plan(
    {
        "aggregate": {
            "input": read_taxi(
                namedTable={"names": ["nyc-taxi"]},
                filter={"scalarFunction": call(0, column(0), {"literal": {"i64": 2019}})},
            ),
            "groupings": [{"groupingExpressions": [column(1)]}],
            "measures": [{"measure": call(1, column(2))}],
        }
    },
    "equal:any_any",
    "sum:i64",
    names=["tag", "total"],
)


def _filtered(condition):
    return {"filter": {"input": read_taxi(), "condition": condition}}


def _cast(kind):
    return _filtered({"cast": {"type": kind, "input": column(0)}})


def _literal(value):
    return _filtered({"literal": value})


def _decimal(precision, scale=0, **more):
    return {"decimal": {"precision": precision, "scale": scale, **more}}


_NULL = {"null": {"i8": {}}}

BAD_PLANS = {
    "precision 39": plan(_cast(_decimal(39))),
    "scale 100000": plan(_cast(_decimal(9, 100000))),
    "precision 0": plan(_literal({"list": {"values": [_decimal(0, value="A" * 22 + "==")]}})),
    "precision 40": plan(_literal({"emptyMap": {"key": {"i8": {}}, "value": _decimal(40)}})),
    "precision 41": plan(
        {
            "read": {
                "baseSchema": {
                    "names": ["cost"],
                    "struct": {"types": [{"list": {"type": _decimal(41)}}]},
                },
                "namedTable": {"names": ["nyc-taxi"]},
            }
        }
    ),
    "fixed length -5": plan(
        _literal({"null": {"fixedBinary": {"length": -5}}}), uri=ARROW_FUNCTIONS
    ),
    "no literal map": plan(_literal({"map": {"keyValues": [{"key": _NULL, "value": _NULL}]}})),
    "only named tables": plan(read_taxi(extensionTable={})),
    "not a Substrait plan": b"\xffgarbage",
    "nested more than 200": deep_plan(5000),
    "over 1048576 bytes": field(15, bytes(2**20)),
    "unknown table 'nyc-taxis'": plan(read_taxi(namedTable={"names": ["nyc-taxis"]})),
    "unknown function 'nope'": plan(_filtered({"scalarFunction": call(0, column(0))}), "nope"),
    "names a file path": plan(read_taxi(localFiles={"items": [{"uriFile": "file:///no.parquet"}]})),
    "column 9 of 3": plan(
        {"project": {"input": read_taxi(), "common": {"emit": {"outputMapping": [9]}}}}
    ),
    "must evaluate to bool": plan(_filtered(column(0))),
}


def mutations(original, count):
    """Makes copies of some bytes, each with a few of them changed."""
    chance = random.Random(2)
    for _ in range(count):
        mutant = bytearray(original)
        for _ in range(chance.randint(1, 3)):
            mutant[chance.randrange(len(mutant))] = chance.choice([0, 1, 2, chance.randrange(256)])
        yield bytes(mutant)
