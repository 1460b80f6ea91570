"""Users' aggregates that match built-in ones, and queries to try them with."""

import pyarrow as pa
import pyarrow.compute as pc

import tammar


def _total(values):
    return pc.sum(values)


TOTAL = tammar.UserAggregate(_total, _total, state_type=int, name="total")
LARGEST = tammar.UserAggregate(pc.max, pc.max, state_type=int, name="total")
WEIGHTED = tammar.UserAggregate(
    lambda x, weight: {"sum": pc.sum(pc.multiply(x, weight)), "weight": pc.sum(weight)},
    lambda states: (pc.sum(states.field("sum")), pc.sum(states.field("weight"))),
    lambda state: state["sum"] / state["weight"],
    state_type=pa.struct({"sum": pa.int64(), "weight": pa.int64()}),
    result_type=float,
)
JOINED = tammar.UserAggregate(
    lambda words: words.to_pylist(),
    lambda states: states.flatten().to_pylist(),
    ",".join,
    state_type=pa.list_(pa.string()),
    result_type=str,
)

# Each call of a user's aggregate, with its equivalent in built-in functions.
CALLS = {
    "total(x)": "sum(x)::bigint",
    "largest(x)": "max(x)",
    "total(distinct x)": "sum(distinct x)::bigint",
    "TOTAL(x + 1) filter (where n % 3 = 0) * 2": "(sum(x + 1) filter (n % 3 = 0) * 2)::bigint",
    "total(x) filter (where n < 0)": "null::bigint",
    "weighted(x, n + 1)": "sum(x * (n + 1)) / sum(n + 1) filter (x is not null)",
    "joined(word order by n desc) filter (where n % 7 = 0)": (
        "string_agg(word, ',' order by n desc) filter (n % 7 = 0)"
    ),
    "length(joined(word))": "length(string_agg(word, ','))",
    "count(*)": "count(*)",
}


def rows(count, groups):
    """Makes rows in `groups` groups. The group 1 has only nulls for x."""
    numbers = range(count)
    table = pa.table(
        {
            "n": pa.array(numbers, pa.int64()),
            "k": pa.array([n * 7919 % groups for n in numbers], pa.int64()),
            "x": pa.array(
                [n % 101 if n * 7919 % groups != 1 else None for n in numbers], pa.int64()
            ),
            "word": pa.array([f"w{n % 13}" if n % 5 else None for n in numbers], pa.string()),
        }
    )
    return pa.Table.from_batches(table.to_batches(max(count // 24, 1)), table.schema)


def prepared(context, table):
    context.register("t", table)
    named = {"total": TOTAL, "Largest": LARGEST, "weighted": WEIGHTED, "joined": JOINED}
    for name, aggregate in named.items():
        context.register_aggregate(name, aggregate)
    return context


def query(calls, is_grouped):
    columns = ", ".join(f"{call} as c{i}" for i, call in enumerate(calls))
    if is_grouped:
        return f"select k, {columns} from t group by all order by k"
    return f"select {columns} from t"


def in_phases(context, table, keys, results, modes=("partial", "partial_reduce", "final")):
    """Runs a chain of SQLAggExecutors, one for each mode. `results` may be a list, by mode."""
    graph = tammar.TaskGraph(context)
    node = graph.new_input_dataset_node(context.from_arrow(table).compute())
    by_stage = results if isinstance(results, list) else [results] * len(modes)
    for mode, stage_results in zip(modes[:-1], by_stage, strict=False):
        node = graph.new_non_blocking_node(
            {0: node},
            tammar.SQLAggExecutor(keys, None, stage_results, mode=mode),
            placement_strategy=tammar.CustomChannelsStrategy(3 if mode == "partial" else 2),
        )
    result = graph.new_blocking_node(
        {0: node},
        tammar.SQLAggExecutor(keys, keys, by_stage[-1], mode=modes[-1]),
        placement_strategy=tammar.SingleChannelStrategy(),
    )
    graph.run()
    return result.to_arrow()
