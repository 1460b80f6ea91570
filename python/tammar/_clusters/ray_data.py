"""Copies rows between this process and Ray Data."""

from typing import Any

import pyarrow as pa

from tammar import _arguments as arguments
from tammar._clusters.ray_import import connected_ray, import_ray
from tammar._conversion.dataframes import to_table
from tammar._errors import DataError

_BLOCK_BYTES = 64 << 20


def from_ray_dataset(dataset: Any) -> pa.Table:
    import_ray()
    import ray.data

    arguments.instance(dataset, ray.data.Dataset, "a Ray dataset")
    stored = dataset.materialize()
    blocks = [to_table(block, "a block") for block in ray.get(stored.to_arrow_refs())]
    # Ray types each block by its own values, and an empty one may have no columns.
    blocks = [block for block in blocks if block.num_rows] or [b for b in blocks if b.num_columns]
    if not blocks:
        raise DataError("the Ray dataset has no rows, and Ray does not know its columns")
    try:
        return pa.concat_tables(blocks, promote_options="permissive")
    except pa.ArrowException as error:
        raise DataError(f"the Ray dataset's blocks have different types: {error}") from error


def to_ray_dataset(table: pa.Table) -> Any:
    blocks = put_blocks(table)
    import ray.data

    return ray.data.from_arrow_refs(blocks)


def put_blocks(table: pa.Table) -> list[Any]:
    """Puts the rows in Ray's object store. There is always a block, so the columns are known."""
    ray = connected_ray()
    rows = max(1, table.num_rows * _BLOCK_BYTES // max(1, table.nbytes))
    starts = range(0, max(1, table.num_rows), rows)
    return [ray.put(table.slice(start, min(rows, table.num_rows))) for start in starts]


def own_node() -> str:
    return str(connected_ray().util.get_node_ip_address())
