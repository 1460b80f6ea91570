"""Lesson 3: join two files of JSON lines, each read with an explicit schema.

A schema picks the keys to read, and fixes their types.
"""

import pyarrow as pa
import sample_data

import tammar
from tammar import HashPartitioner, TargetInfo

ORDERS = pa.schema({"o_orderkey": pa.int32(), "o_orderdate": pa.date32()})
LINES = pa.schema({"l_orderkey": pa.int64(), "l_quantity": pa.int16()})

with sample_data.files() as folder:
    graph = tammar.TaskGraph(tammar.Context())
    orders = graph.new_input_reader_node(
        tammar.InputDiskJSONDataset(f"{folder}/orders.json", schema=ORDERS)
    )
    lines = graph.new_input_reader_node(
        tammar.InputDiskJSONDataset(f"{folder}/lineitem.json", schema=LINES)
    )
    # The keys differ in width. Equal values still meet, and match.
    joined = graph.new_blocking_node(
        {0: orders, 1: lines},
        tammar.JoinExecutor(left_on="o_orderkey", right_on="l_orderkey"),
        placement_strategy=tammar.CustomChannelsStrategy(2),
        source_target_info={
            0: TargetInfo(HashPartitioner("o_orderkey"), None, None, []),
            1: TargetInfo(HashPartitioner("l_orderkey"), None, None, []),
        },
    )
    graph.create()
    graph.run()

result = joined.to_df().sort("o_orderkey", "l_quantity")
print(result)
