"""Lesson 2: join two CSV files, and count the rows.

The readers, the join and the count all run at the same time. A TargetInfo says what happens on an
edge: its partitioner, filter, projection and batch functions.
"""

import sample_data

import tammar
from tammar import HashPartitioner, PassThroughPartitioner, TargetInfo

with sample_data.files() as folder:
    graph = tammar.TaskGraph(tammar.Context())
    # `stride` is the bytes in one work item. One this small makes many batches of a small file.
    orders, lines = (
        graph.new_input_reader_node(
            tammar.InputDiskCSVDataset(f"{folder}/{name}.csv", header=True, stride=1024)
        )
        for name in ("orders", "lineitem")
    )
    # Hashing both sides on the key brings matching rows to the same one of the four channels.
    joined = graph.new_non_blocking_node(
        {0: orders, 1: lines},
        tammar.JoinExecutor(left_on="o_orderkey", right_on="l_orderkey"),
        placement_strategy=tammar.CustomChannelsStrategy(4),
        source_target_info={
            0: TargetInfo(HashPartitioner("o_orderkey"), "o_orderpriority = '1-URGENT'", None, []),
            1: TargetInfo(HashPartitioner("l_orderkey"), None, ["l_orderkey"], []),
        },
    )
    count = graph.new_blocking_node(
        {0: joined},
        tammar.CountExecutor(),
        placement_strategy=tammar.SingleChannelStrategy(),
        source_target_info={0: TargetInfo(PassThroughPartitioner(), None, None, [])},
    )
    graph.create()
    graph.run()

result = count.to_df()
print("Line items of urgent orders:", result.item())
