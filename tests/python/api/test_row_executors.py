"""RowExecutors give the same rows on either path, and rows lose nothing."""

import math
import random
import runpy
from datetime import date, datetime, time
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pytest
from mixed_rows import mixed_rows
from streams_support import A, BatchReader, assert_is, in_batches

import tammar
from tammar import Consumed, DataError, Emit, QueryError, Unsupported


class ByRow(tammar.RowExecutor):
    def __init__(self, function=None, types=None):
        self.function, self.output_types = function or (lambda row: row), types

    def process_row(self, row, stream, channel):
        return self.function(row)


class Positive(tammar.RowExecutor):
    """Declines batches at random."""

    def __init__(self):
        self.choose = random.Random(1)

    def process_row(self, row, stream, channel):
        return row if (row["k"] or 0) > 0 else None

    def process_columnar_batch(self, batch, stream, channel):
        if self.choose.random() < 0.5:
            return Unsupported
        kept = batch.filter(pc.field("k") > 0)
        return Emit(kept) if len(kept) else Consumed


def run(context, reader, executor, **target):
    graph = tammar.TaskGraph(context)
    edge = tammar.TargetInfo(tammar.PassThroughPartitioner(), **target)
    one = tammar.SingleChannelStrategy()
    source = graph.new_input_reader_node(reader, placement_strategy=one)
    result = graph.new_blocking_node({0: source}, executor, 0, one, {0: edge})
    graph.run()
    return result


def mapped(context, table, function, types=None):
    return run(context, BatchReader([table]), ByRow(function, types)).to_arrow()


def test_both_paths_give_the_rows_and_are_counted(each_ctx):
    assert_is(run(each_ctx, in_batches(A, 2), Positive()), "from a where k > 0")
    stats = each_ctx.last_run
    assert stats.columnar_batches + stats.row_batches == 60
    assert stats.row_batches > 0
    assert (stats.columnar_batches > 0) == each_ctx.get_config("columnar")


def test_state_in_a_data_stream(each_ctx):
    class Totals(tammar.RowExecutor):
        def __init__(self):
            self.totals = {}

        def process_row(self, row, stream, channel):
            self.totals[row["s"]] = self.totals.get(row["s"], 0) + row["id"]

        def done(self, channel):
            return ({"s": s, "id": total / 2} for s, total in self.totals.items())

    totals = each_ctx.from_arrow(A).stateful_transform(
        Totals(),
        {"s": str, "id": float},
        partitioner=tammar.HashPartitioner("s"),
        placement_strategy=tammar.CustomChannelsStrategy(3),
    )
    assert_is(totals, "select s, sum(id) / 2 as id from a group by s")


def test_each_keys_rows_in_order(each_ctx):
    class Previous(tammar.RowExecutor):
        def __init__(self):
            self.last = {}

        def process_row(self, row, stream, channel):
            yield {"id": row["id"], "k": self.last.get(row["k"])}
            self.last[row["k"]] = row["x"]

    ordered = each_ctx.from_arrow(A).sort("t")
    found = ordered.stateful_transform(Previous(), {"id": int, "k": float}, by="k")
    lags = "select id, lag(x) over (partition by k order by t, id) as k from a"
    assert_is(found, lags)


DAY = 86_400
FALL_BACK = 1_729_989_000  # 02:30 in Berlin, which comes again an hour later.
LEAVES = [
    (pa.timestamp("ns"), [-1, 1_700_000_000_123_456_789, 2**63 - 1]),
    (pa.timestamp("ns", "Asia/Tokyo"), [1, 999]),
    (pa.timestamp("s", "Europe/Berlin"), [FALL_BACK, FALL_BACK + 3600, -(10**10), 10**12]),
    (pa.timestamp("us"), [0, 2**63 - 1, -(2**62)]),
    (pa.timestamp("ms", "+05:30"), [-1, 253_402_300_799_999]),
    (pa.time64("ns"), [1, DAY * 10**9 - 1]),
    (pa.time64("us"), [0, 1, DAY * 10**6]),
    (pa.duration("ns"), [-1, 1001]),
    (pa.duration("s"), [-1, 2**62]),
    (pa.duration("us"), [-1, 2**63 - 1]),
    (pa.date32(), [-1, -800_000, 3_000_000]),
    (pa.month_day_nano_interval(), [(1, -2, 3), (0, 0, 2**63 - 1)]),
    (pa.decimal128(38, 10), [Decimal("9" * 28 + "." + "9" * 10), Decimal("-0.0000000001")]),
    (pa.decimal256(70, 2), [Decimal("7" * 68 + ".01")]),
    (pa.float64(), [math.nan, -0.0, math.inf, 5e-324]),
    (pa.float32(), [math.nan, 0.1]),
    (pa.uint64(), [2**64 - 1]),
    (pa.int8(), [-128]),
    (pa.binary(), [b"", b"\xff\0"]),
    (pa.string(), ["", "\0é"]),
    (pa.bool_(), [True, False]),
    (pa.null(), []),
]


def nestings(kind, values):
    values = [*values, None]
    yield kind, values
    yield pa.list_(kind), [values, None, [], [None]]
    yield pa.list_(kind, len(values)), [None, values, None]
    yield pa.struct([("a", kind)]), [None, *({"a": value} for value in values)]
    yield pa.map_(pa.string(), kind), [None, [("same", value) for value in values], []]
    deep = pa.list_(pa.struct([("m", pa.map_(pa.int8(), pa.list_(kind)))]))
    yield deep, [[None, {"m": None}, {"m": [(1, values), (2, None)]}], None]


def bits(array):
    """Tells NaN from null and -0.0 from 0.0, and shows times of any year."""
    kind = array.type
    if pa.types.is_struct(kind):
        return array.is_valid().to_pylist(), [bits(member) for member in array.flatten()]
    if pa.types.is_map(kind):
        return bits(array.view(pa.list_(kind.field(0))))
    if pa.types.is_nested(kind):
        return array.value_lengths().to_pylist(), bits(array.flatten())
    is_fixed = pa.types.is_temporal(kind) or pa.types.is_floating(kind)
    return (array.view(pa.binary(kind.byte_width)) if is_fixed else array).to_pylist()


@pytest.mark.parametrize(("leaf", "values"), LEAVES, ids=[str(leaf) for leaf, _ in LEAVES])
def test_rows_lose_nothing(ctx, leaf, values):
    for kind, nested in nestings(leaf, values):
        given = pa.array(nested * 2, kind).slice(1)
        result = mapped(ctx, pa.table({"v": given}), None)["v"].combine_chunks()
        assert result.type == kind
        assert bits(result) == bits(given)


def test_many_rows_and_odd_types(ctx):
    table = mixed_rows(5000).drop_columns("odd")
    table = table.append_column("bare", pa.array([{}, None] * 2500, pa.struct([])))
    either = [pa.array([1, 2] * 2500), pa.array(["a", "b"] * 2500)]
    tags = pa.array([0, 1] * 2500, pa.int8())
    table = table.append_column("either", pa.UnionArray.from_sparse(tags, either))
    assert mapped(ctx, table, None).equals(table)


def test_the_values_in_a_row(ctx):
    table = pa.table(
        {
            "day": pa.array([1], pa.date32()),
            "far": pa.array([3_000_000], pa.date32()),
            "us": pa.array([1], pa.timestamp("us")),
            "ns": pa.array([1], pa.timestamp("ns")),
            "clock": pa.array([1], pa.time64("us")),
            "map": pa.array([[(1, [2])]], pa.map_(pa.int8(), pa.list_(pa.int8()))),
        }
    )
    seen = []
    mapped(ctx, table, lambda row: seen.append(row))
    assert seen == [
        {
            "day": date(1970, 1, 2),
            "far": 3_000_000,
            "us": datetime(1970, 1, 1, 0, 0, 0, 1),
            "ns": 1,
            "clock": time(0, 0, 0, 1),
            "map": [(1, [2])],
        }
    ]


def test_rows_are_taken_as_they_were_when_emitted(ctx):
    state = {"seen": [], "n": 0}

    def remember(row):
        state["seen"].append(row["n"])
        yield state
        state["n"] += 1

    result = mapped(ctx, pa.table({"n": [5, 6]}), remember)
    assert result.to_pydict() == {"seen": [[5], [5, 6]], "n": [0, 1]}


def test_rows_without_columns(each_ctx):
    class Twice(tammar.RowExecutor):
        def process_row(self, row, stream, channel):
            return [row, row]

        def process_columnar_batch(self, batch, stream, channel):
            return Emit(pa.Table.from_batches(batch.to_batches() * 2))

    result = run(each_ctx, in_batches(A), Twice(), projection=[])
    assert (result.schema, result.length()) == ([], 2 * len(A))


def test_declared_types_hold_on_both_paths(each_ctx):
    class Same(ByRow):
        def process_columnar_batch(self, batch, stream, channel):
            return Emit(batch)

    result = run(
        each_ctx, in_batches(A.select(["k", "m"])), Same(types={"k": "bigint", "m": float})
    )
    assert_is(result, "select k::bigint as k, m::double as m from a")


@pytest.mark.parametrize(
    ("function", "types", "error", "message"),
    [
        (lambda row: {"n": row["n"] / 2}, None, DataError, "'n'.*int64.*0.5.*output_types"),
        (lambda row: {"v": [0.5]}, {"v": "int[]"}, DataError, "not a whole number"),
        (lambda row: {"v": 300}, {"v": pa.int8()}, DataError, "'v'.*int8"),
        (lambda row: {"v": datetime(2000, 1, 1, 5)}, {"v": date}, DataError, "time of day"),
        (lambda row: {"v": datetime.max}, {"v": pa.timestamp("s")}, DataError, "finer"),
        (lambda row: {"v": {"b": 1}}, {"v": "struct(a int)"}, DataError, "struct's keys"),
        (lambda row: {"v": [1, "a"][row["n"] - 1]}, None, DataError, "'v'.*one type"),
        (lambda row: {str(row["n"]): 1}, None, QueryError, r"\['2'\] after giving \['1'\]"),
        (lambda row: True, None, QueryError, "must be a dict"),
        (lambda row: 1 / 0, None, ZeroDivisionError, "division"),
    ],
)
def test_rows_that_do_not_fit(ctx, function, types, error, message):
    with pytest.raises(error, match=message):
        mapped(ctx, pa.table({"n": [1, 2]}), function, types)


def test_a_columnar_answer_must_be_explicit(ctx):
    class Forgetful(ByRow):
        def process_columnar_batch(self, batch, stream, channel):
            pass

    with pytest.raises(QueryError, match=r"Emit\(batch\), Consumed or Unsupported, not None"):
        run(ctx, in_batches(A), Forgetful())


def test_the_example():
    script = Path(__file__).parents[3] / "examples" / "row_or_columnar_filter.py"
    result = runpy.run_path(script, run_name="__main__")["result"]
    assert result == [([2, 4], 1, 0), ([2, 4], 0, 1), ([2, 4], 0, 1)]
