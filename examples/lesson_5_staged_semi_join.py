"""Lesson 5: TPC-H Q4, which counts a quarter's orders that had a late line item.

A semi join must have all of its build side before it probes. Stages arrange that: a reader starts
only when every node of a lower stage has finished.
"""

import sample_data

import tammar
from tammar import HashPartitioner, PassThroughPartitioner, TargetInfo

IN_QUARTER = "o_orderdate >= date '1993-07-01' and o_orderdate < date '1993-10-01'"
IS_LATE = "l_commitdate < l_receiptdate"

with sample_data.files() as folder:
    graph = tammar.TaskGraph(tammar.Context())
    lines = graph.new_input_reader_node(
        tammar.InputParquetDataset(f"{folder}/lineitem.parquet"), stage=-1
    )
    orders = graph.new_input_reader_node(tammar.InputParquetDataset(f"{folder}/orders.parquet"))
    # Stream 0 probes, and stream 1 builds.
    late_orders = graph.new_non_blocking_node(
        {0: orders, 1: lines},
        tammar.BuildProbeJoinExecutor(left_on="o_orderkey", right_on="l_orderkey", how="semi"),
        placement_strategy=tammar.CustomChannelsStrategy(2),
        source_target_info={
            0: TargetInfo(HashPartitioner("o_orderkey"), IN_QUARTER, None, []),
            1: TargetInfo(HashPartitioner("l_orderkey"), IS_LATE, ["l_orderkey"], []),
        },
    )
    counts = graph.new_blocking_node(
        {0: late_orders},
        tammar.SQLAggExecutor(
            ["o_orderpriority"], [("o_orderpriority", "asc")], "count(*) as order_count"
        ),
        placement_strategy=tammar.SingleChannelStrategy(),
        source_target_info={0: TargetInfo(PassThroughPartitioner(), None, None, [])},
    )
    graph.create()
    graph.run()

result = counts.to_df()
print(result)
