"""Lesson 6: TPC-H Q6, the revenue that a year's small discounts cost.

A batch function runs on the sending side of an edge. This one reduces each batch to one row, so
that next to nothing travels to the node that adds them up.
"""

import polars as pl
import sample_data

import tammar

WANTED = """
    l_shipdate >= date '1994-01-01' and l_shipdate < date '1994-01-01' + interval '1' year
    and l_discount between 0.06 - 0.01 and 0.06 + 0.01 and l_quantity < 24"""


def partial_revenue(batch: pl.DataFrame) -> pl.DataFrame:
    return batch.select(partial=(pl.col("l_extendedprice") * pl.col("l_discount")).sum())


with sample_data.files() as folder:
    graph = tammar.TaskGraph(tammar.Context())
    lines = graph.new_input_reader_node(tammar.InputParquetDataset(f"{folder}/lineitem.parquet"))
    edge = tammar.TargetInfo(
        partitioner=tammar.PassThroughPartitioner(),
        predicate=WANTED,
        projection=None,
        batch_funcs=[partial_revenue],
    )
    revenue = graph.new_blocking_node(
        {0: lines},
        tammar.SQLAggExecutor([], None, "sum(partial) as revenue"),
        placement_strategy=tammar.SingleChannelStrategy(),
        source_target_info={0: edge},
    )
    graph.create()
    graph.run()

result = revenue.to_df()
print(f"Revenue: {result.item():.2f}")
