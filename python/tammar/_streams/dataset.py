"""Dataset: the stored result of a query."""

from typing import TYPE_CHECKING, Any

import pyarrow as pa

from tammar import _core
from tammar._clusters import ray_data
from tammar._conversion.dataframes import to_polars
from tammar._errors import QueryError

if TYPE_CHECKING:
    from polars import DataFrame


class Dataset:
    """The stored rows of a query, from `DataStream.compute` or `TaskGraph.new_blocking_node`."""

    def __init__(self, _native: _core.Dataset) -> None:
        self._native = _native

    @property
    def schema(self) -> list[str]:
        """The names of the columns."""
        return self._native.columns()

    def length(self) -> int:
        """Returns the number of rows."""
        return self._native.rows()

    def to_df(self) -> "DataFrame | None":
        """Returns the rows as a Polars DataFrame, or None if there are none."""
        table = self.to_arrow()
        return to_polars(table) if table.num_rows else None

    def to_arrow(self) -> pa.Table:
        """Returns the rows as a PyArrow table."""
        return self._native.to_arrow()

    def to_ray_dataset(self) -> Any:
        """Copies the rows into a Ray Data dataset."""
        return ray_data.to_ray_dataset(self.to_arrow())

    def to_arrow_refs(self) -> list[Any]:
        """Copies the rows to Ray's object store on this node, and returns references to them.

        Each refers to an Arrow table.
        """
        return ray_data.put_blocks(self.to_arrow())

    def to_dict(self) -> dict[str, list[Any]]:
        """Returns the result of `to_arrow_refs` in a dict, under the address of this node."""
        return {ray_data.own_node(): self.to_arrow_refs()}

    def __deepcopy__(self, memo: object) -> "Dataset":
        return self

    def __repr__(self) -> str:
        try:
            return f"DataSet[{','.join(self.schema)}]"
        except QueryError:
            return "DataSet[not filled yet]"
