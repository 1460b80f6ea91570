"""Lesson 1: a reader and an executor of your own add up the numbers 0 to 79.

A task graph is made of nodes. Each runs as numbered channels, and each channel has its own copy of
the node's object.
"""

import polars as pl

import tammar


class Numbers:
    """Emits one DataFrame of one row for each number below `limit`."""

    def __init__(self, limit):
        self.limit = limit

    def get_own_state(self, channels):
        """Assigns the work items to the channels. It is called once."""
        return {channel: list(range(channel, self.limit, channels)) for channel in range(channels)}

    def execute(self, channel, number):
        return None, pl.DataFrame({"number": [number]})


class Add(tammar.Executor):
    def __init__(self):
        self.total = None

    def execute(self, batches, stream_id, channel):
        """Gets Arrow tables as the reader emitted them, while it is still reading."""
        for batch in batches:
            df = pl.from_arrow(batch)
            self.total = df if self.total is None else self.total + df

    def done(self, channel):
        return self.total


graph = tammar.TaskGraph(tammar.Context())
numbers = graph.new_input_reader_node(Numbers(80))
# A blocking node stores its output. This one has a single channel, which all rows reach.
total = graph.new_blocking_node(
    {0: numbers},
    Add(),
    placement_strategy=tammar.SingleChannelStrategy(),
    source_target_info={0: tammar.TargetInfo(tammar.BroadcastPartitioner(), None, None, [])},
)
graph.create()
graph.run()

result = total.to_df()
print(result)
