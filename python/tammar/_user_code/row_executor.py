"""Executors that are written row by row, and may take whole batches where they can."""

import copy
import enum
import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any, Final

import pyarrow as pa

from tammar import _arguments as arguments
from tammar import _core
from tammar._conversion import row_values
from tammar._conversion.dataframes import to_table
from tammar._conversion.literals import Types, arrow_schema
from tammar._errors import DataError, QueryError
from tammar._user_code import adapters, pickling

Row = dict[str, Any]

_HELD_ROWS = 4096  # Rows are bulky, so few are decoded or gathered at a time.
_IMMUTABLE = frozenset(
    [type(None), bool, int, float, str, bytes, Decimal, date, datetime, time, timedelta]
)


@dataclass(frozen=True)
class Emit:
    """Says that a RowExecutor has taken a whole batch, and emits `batch`, a DataFrame or an Arrow
    table.
    """

    batch: Any


class _BatchOutcome(enum.Enum):
    Consumed = "The batch was taken, and nothing comes of it."
    Unsupported = "The batch was not taken, and no state has changed: its rows go to `process_row`."

    def __init__(self, meaning: str) -> None:
        self.__doc__ = meaning

    def __repr__(self) -> str:
        return self.name


Consumed: Final = _BatchOutcome.Consumed
Unsupported: Final = _BatchOutcome.Unsupported


class RowExecutor:
    """The base class for your own operators that take one row at a time, as a dict. Each channel
    has its own copy, whose calls never overlap.

    `process_row` and `done` return None, a row, or a list or generator of rows. An emitted column
    has its type from `output_types` or a typed `new_schema`, or else from the input's column of the
    same name, or else from its values.
    """

    output_types: Types | None = None
    """Types for the emitted columns, as a dict or a PyArrow schema."""

    def process_row(self, row: Row, stream_id: int, executor_id: int, /) -> Any:
        """Processes one row, which it may change and return. `executor_id` numbers the channel."""
        raise NotImplementedError(f"{type(self).__name__} has no process_row method")

    def process_columnar_batch(self, batch: pa.Table, stream_id: int, executor_id: int, /) -> Any:
        """Processes a whole batch at once, if it can. It is offered each batch first, unless the
        setting `columnar` is off.

        Returns `Emit(batch)`, `Consumed` or `Unsupported`. It must have the effect that
        `process_row` would have on the batch's rows.
        """
        return Unsupported

    def done(self, executor_id: int, /) -> Any:
        """Finishes the work, once all inputs have ended. It may also return `Emit(batch)`."""
        return None

    def checkpoint(self) -> Any:
        """Returns all the state that `restore` needs, as `Executor.checkpoint` does."""
        return None

    def restore(self, state: Any, /) -> None:
        """Continues from the state that `checkpoint` returned."""
        raise NotImplementedError(f"{type(self).__name__} has checkpoint but no restore method")


def row_executor(original: RowExecutor, new_schema: object) -> _core.Executor:
    name = type(original).__name__
    code = f"executor '{name}'"
    declared: dict[str, pa.Field] = {}
    if isinstance(new_schema, pa.Schema | Mapping):
        declared |= _fields_of(_core.result_schema(arrow_schema(new_schema, "new_schema")))
    if original.output_types is not None:
        output_types = arrow_schema(original.output_types, "output_types")
        declared |= _fields_of(_core.result_schema(output_types))
    snapshot = adapters.channel_copy(original, code)

    def open_channel() -> tuple[Callable[..., Any], ...]:
        own = _Channel(adapters.channel_copy(snapshot, code), declared, code)
        return own.process_rows, own.done, own.checkpoint, own.restore, own.process_batch

    return _core.user_executor(open_channel, name)


class _Channel:
    """One channel's copy of a RowExecutor, with the methods that the engine calls."""

    def __init__(self, executor: RowExecutor, declared: dict[str, pa.Field], code: str) -> None:
        self._executor = executor
        self._declared = declared
        self._code = code
        self._inputs: dict[str, pa.Field] = {}

    def process_batch(self, batch: pa.Table, stream: int, channel: int) -> Any:
        self._inputs |= _fields_of(batch.schema)
        outcome = self._executor.process_columnar_batch(batch, stream, channel)
        if isinstance(outcome, Emit):
            return self._emitted_table(outcome)
        if not isinstance(outcome, _BatchOutcome):
            what = f"the answer of process_columnar_batch in {self._code}"
            arguments.reject(what, "Emit(batch), Consumed or Unsupported", outcome)
        # NotImplemented has the engine pass the batch to `process_rows`.
        return None if outcome is Consumed else NotImplemented

    def process_rows(self, batches: list[pa.Table], stream: int, channel: int) -> Any:
        (batch,) = batches
        self._inputs |= _fields_of(batch.schema)
        process = self._executor.process_row
        return self._output(process(row, stream, channel) for row in _rows_of(batch))

    def done(self, channel: int) -> Any:
        result = self._executor.done(channel)
        return self._emitted_table(result) if isinstance(result, Emit) else self._output([result])

    def checkpoint(self) -> bytes | None:
        state = self._executor.checkpoint()
        return None if state is None else pickling.dump_code((state, self._inputs))

    def restore(self, pickled: bytes) -> None:
        state, self._inputs = pickling.load_code(pickled)
        self._executor.restore(state)

    def _emitted_table(self, outcome: Emit) -> pa.Table:
        table = to_table(outcome.batch, f"the batch that {self._code} emitted")
        for index, field in enumerate(table.schema):
            declared = self._declared.get(field.name, field)
            if declared.type == field.type:
                continue
            try:
                table = table.set_column(index, declared, table[index].cast(declared.type))
            except pa.ArrowException as error:
                raise self._type_error(field.name, declared.type, error) from error
        return table

    def _output(self, results: Iterable[Any]) -> Callable[[], pa.Table | None]:
        rows = self._emitted_rows(results)

        def next_table() -> pa.Table | None:
            held = list(itertools.islice(rows, _HELD_ROWS))
            return self._table_of(held) if held else None

        return next_table

    def _emitted_rows(self, results: Iterable[Any]) -> Iterator[Row]:
        """Yields copies of the rows, since the executor may go on to change what it has emitted."""
        for result in results:
            if result is None:
                continue
            for row in result if isinstance(result, list | tuple | Iterator) else (result,):
                if not isinstance(row, dict):
                    arguments.reject(f"a row that {self._code} emits", "a dict", row)
                is_flat = _IMMUTABLE.issuperset(map(type, row.values()))
                yield dict(row) if is_flat else _snapshot(row)

    def _table_of(self, rows: list[Row]) -> pa.Table:
        keys = rows[0].keys()
        for row in rows:
            if row.keys() != keys:
                raise QueryError(
                    f"{self._code} gave the columns {list(row)} after giving {list(keys)}"
                )
        if not keys:  # Only a projection makes a table that has rows and no columns.
            return pa.table({"": pa.nulls(len(rows))}).select([])
        names = arguments.names(list(keys), f"a row that {self._code} emits")
        fields = [self._field(name) for name in names]
        arrays = [self._column(field, [row[field.name] for row in rows]) for field in fields]
        typed = [field.with_type(array.type) for field, array in zip(fields, arrays, strict=True)]
        return pa.table(arrays, pa.schema(typed))

    def _field(self, name: str) -> pa.Field:
        return self._declared.get(name) or self._inputs.get(name) or pa.field(name, pa.null())

    def _column(self, field: pa.Field, values: list[Any]) -> pa.Array:
        kind = field.type
        try:
            target = row_values.infer_type(values) if kind == pa.null() else kind
            return row_values.encode(values, target)
        except (pa.ArrowException, TypeError, ValueError, ArithmeticError) as error:
            raise self._type_error(field.name, kind, error) from error

    def _type_error(self, name: str, kind: pa.DataType, error: Exception) -> DataError:
        target = "one type" if kind == pa.null() else f"its type {kind}"
        advice = "" if name in self._declared else "; declare the type in output_types"
        return DataError(
            f"{self._code} gave values of column '{name}' that do not fit {target}: {error}{advice}"
        )


def _fields_of(schema: pa.Schema) -> dict[str, pa.Field]:
    """Returns whole fields, because the categories of an ENUM are in a field's metadata."""
    return {field.name: field for field in schema}


def _snapshot(value: Any) -> Any:
    if type(value) in _IMMUTABLE or isinstance(value, pa.Scalar | pa.MonthDayNano):
        return value
    if isinstance(value, dict):
        return {key: _snapshot(member) for key, member in value.items()}
    if isinstance(value, list | tuple):
        items = map(_snapshot, value)
        return tuple(items) if isinstance(value, tuple) else list(items)
    return copy.deepcopy(value)


def _rows_of(table: pa.Table) -> Iterator[Row]:
    names = table.column_names
    if not names:
        yield from ({} for _ in range(table.num_rows))
        return
    for batch in table.to_batches(_HELD_ROWS):
        for values in zip(*map(row_values.decode, batch.columns), strict=True):
            yield dict(zip(names, values))  # noqa: B905  The keyword would slow every row.
