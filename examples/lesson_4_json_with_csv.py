"""Lesson 4: join JSON lines to CSV, with the types inferred from the files.

Past a reader there are only batches, so the format of a file makes no difference to other nodes.
"""

import sample_data

import tammar
from tammar import BroadcastPartitioner, PassThroughPartitioner, TargetInfo

with sample_data.files() as folder:
    graph = tammar.TaskGraph(tammar.Context())
    lines = graph.new_input_reader_node(tammar.InputDiskJSONDataset(f"{folder}/lineitem.json"))
    orders = graph.new_input_reader_node(
        tammar.InputDiskCSVDataset(f"{folder}/orders.csv", header=True)
    )
    # Every channel gets all of the smaller side, so the larger side needs no shuffle.
    joined = graph.new_blocking_node(
        {0: lines, 1: orders},
        tammar.JoinExecutor(left_on="l_orderkey", right_on="o_orderkey"),
        placement_strategy=tammar.CustomChannelsStrategy(2),
        source_target_info={
            0: TargetInfo(PassThroughPartitioner(), None, ["l_orderkey", "l_extendedprice"], []),
            1: TargetInfo(BroadcastPartitioner(), None, None, []),
        },
    )
    graph.create()
    graph.run()

result = joined.to_df().sort("l_orderkey", "l_extendedprice")
print(result)
