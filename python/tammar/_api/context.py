"""Context: the settings, tables and readers from which every query starts."""

import os
import threading
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any, Unpack, cast

from tammar import _arguments as arguments
from tammar import _core
from tammar._api.storage import Location, StorageKeywords, connection_to
from tammar._arguments import Locations, Names, Path
from tammar._clusters.cluster import Cluster
from tammar._clusters.ray_data import from_ray_dataset
from tammar._conversion.literals import ParameterValues, Types, arrow_type, parameters
from tammar._dashboard.dashboard import Dashboard
from tammar._dialects import translated
from tammar._display import progress
from tammar._display.run_stats import RunStats, run_stats
from tammar._errors import QueryError
from tammar._foreign import database, dataframes, substrait
from tammar._lakes import opening
from tammar._lakes.table import LakeTable
from tammar._operators.read_options import (
    CsvKeywords,
    FileKeywords,
    JsonKeywords,
    csv_options,
    ipc_options,
    json_options,
    orc_options,
    parquet_options,
)
from tammar._operators.rest import Endpoint, RestRequests
from tammar._operators.routing import HashPartitioner
from tammar._streams.dataset import Dataset
from tammar._streams.stream import DataStream, OrderedStream, wrap_stream
from tammar._user_code import adapters
from tammar._user_code.aggregates import PluginAggregate, UserAggregate, native_aggregate
from tammar._user_code.calling import BatchFormat

_opening_dashboard = threading.Lock()


class Context:
    """The entry point: it reads data, runs SQL, and holds the settings and named tables.

    Its queries run on this process's threads, or on the workers of `cluster`. Threads may share it.

    A location is a file, a folder or a glob, or a list of them. The files are listed, and their
    types found, at the call that names them. `io_per_node` and `exec_per_node` are how many
    channels `CustomChannelsStrategy(1)` gives a reader and an executor in a task graph.
    """

    def __init__(
        self, cluster: Cluster | None = None, io_per_node: int = 2, exec_per_node: int = 1
    ) -> None:
        counts = (
            arguments.integer(io_per_node, "io_per_node"),
            arguments.integer(exec_per_node, "exec_per_node"),
        )
        workers = None
        if cluster is not None:
            workers = arguments.instance(cluster, Cluster, "cluster")._connect()
        self._native = _core.Context(workers, *counts) if workers else _core.Context(*counts)
        if cluster is not None and cluster._spill_dir:
            self.set_config("spill_dir", cluster._spill_dir)
        self._dashboard: Dashboard | None = None
        self._native.observe(progress.observe)
        _core.set_lake_libraries(self._native, _read_lake, opening.attach)

    def __deepcopy__(self, memo: object) -> "Context":
        """The channels' copies of a reader or executor share the context that it holds."""
        return self

    def __repr__(self) -> str:
        return f"<Context, tables: {', '.join(self._native.tables()) or 'none'}>"

    def set_config(self, key: str, value: Any) -> None:
        """Changes a setting for the queries that start later. docs/configuration.md lists them."""
        self._native.set_config(arguments.text(key, "a setting's name"), _setting(key, value))

    def get_config(self, key: str) -> Any:
        """Returns a setting's value. Sizes are in bytes. Cloud endpoints and keys are hidden."""
        return self._native.get_config(arguments.text(key, "a setting's name"))

    @property
    def last_run(self) -> RunStats | None:
        """The profile of the latest query that succeeded, or None before the first.

        A thread that wants the profiles of its own runs needs a context of its own.
        """
        run = self._native.last_run()
        return None if run is None else run_stats(run)

    def dashboard(self, port: int = 0) -> Dashboard:
        """Starts a local web page that shows the queries from now on, and returns its Dashboard.

        With `port=0` it takes any free port. If a dashboard is open already, that one is returned.
        See docs/watching.md.
        """
        wanted = arguments.integer(port, "port", 0, 2**16 - 1)
        with _opening_dashboard:
            if self._dashboard is None or not self._dashboard._is_open:
                self._dashboard = Dashboard(self._native, wanted)
            elif wanted not in (0, self._dashboard._port):
                raise QueryError(f"the dashboard is open already, on port {self._dashboard._port}")
            return self._dashboard

    def read_parquet(
        self,
        table_location: Locations,
        nthreads: int | None = None,
        name_column: str | None = None,
        **options: Unpack[FileKeywords],
    ) -> DataStream:
        """Reads Parquet files. See docs/files.md.

        `name_column` adds a column with each file's base name. `nthreads` has no effect; use the
        setting `threads`.
        """
        read_options = parquet_options(name_column, options)
        return self._stream(
            self._native.read_parquet(arguments.locations(table_location), read_options)
        )

    def read_orc(self, table_location: Locations, **options: Unpack[FileKeywords]) -> DataStream:
        """Reads ORC files. See docs/files.md."""
        locations = arguments.locations(table_location)
        return self._stream(self._native.read_orc(locations, orc_options(options)))

    def read_ipc(self, table_location: Locations, **options: Unpack[FileKeywords]) -> DataStream:
        """Reads Arrow IPC files, also known as Feather, and IPC streams that were saved."""
        locations = arguments.locations(table_location)
        return self._stream(self._native.read_ipc(locations, ipc_options(options)))

    def read_csv(
        self,
        table_location: Locations,
        schema: Names | Types | None = None,
        has_header: bool | None = None,
        sep: str | None = None,
        *,
        stride: int | None = None,
        **options: Unpack[CsvKeywords],
    ) -> DataStream:
        """Reads CSV files, and detects the options that you leave out. See docs/text-files.md.

        `schema` is a list of the columns' names, or a dict of their names and types.
        """
        read_options = csv_options(schema, has_header, sep, stride, options)
        return self._stream(
            self._native.read_csv(arguments.locations(table_location), read_options)
        )

    def read_sorted_parquet(
        self,
        table_location: Locations,
        sorted_by: str,
        nthreads: int | None = None,
        sort_order: str = "stride",
        name_col: str | None = None,
    ) -> OrderedStream:
        """Reads Parquet files that are each sorted by `sorted_by`, as one OrderedStream.

        Files whose ranges overlap are merged, and a row that is out of order is an error.
        `name_col` adds a column with each file's base name. `nthreads` and `sort_order` have no
        effect.
        """
        arguments.choice(sort_order, ("stride", "range"), "sort_order")
        return _in_file_order(self.read_parquet(table_location, nthreads, name_col), sorted_by)

    def read_sorted_csv(
        self,
        table_location: Locations,
        sorted_by: str,
        schema: Names | Types | None = None,
        has_header: bool | None = None,
        sep: str | None = None,
        *,
        stride: int | None = None,
        **options: Unpack[CsvKeywords],
    ) -> OrderedStream:
        """Reads sorted CSV files as `read_sorted_parquet` does, with the options of `read_csv`."""
        files = self.read_csv(table_location, schema, has_header, sep, stride=stride, **options)
        return _in_file_order(files, sorted_by)

    def read_json(
        self,
        table_location: Locations,
        schema: Types | None = None,
        *,
        stride: int | None = None,
        **options: Unpack[JsonKeywords],
    ) -> DataStream:
        """Reads JSON files. `schema` chooses the keys to read, and fixes their types."""
        read_options = json_options(schema, stride, options)
        return self._stream(
            self._native.read_json(arguments.locations(table_location), read_options)
        )

    def read_files(self, table_location: Locations) -> DataStream:
        """Reads whole files, with one row for each.

        The column `filename` has the path, and `object` has the bytes, up to 2 GiB.
        """
        return self._stream(self._native.read_files(arguments.locations(table_location)))

    def read_rest_get(
        self,
        url: str,
        data: Iterable[Any],
        schema: Names | Types,
        headers: Mapping[str, str] | None = None,
        batch_size: int = 10000,
        *,
        timeout: float = 60,
    ) -> DataStream:
        """Sends an HTTP GET request for each item of `data`, and reads the replies as rows.

        An item is a string to append to `url`, or a dict of query parameters. A reply must be a
        JSON object or a list of them, each of which becomes a row. A failed request is a FileError.
        """
        endpoint = Endpoint("GET", url, headers, schema, timeout)
        return self._read_rest(RestRequests(endpoint, batch_size), data, schema)

    def read_rest_post(
        self,
        url: str,
        data: Iterable[Any],
        schema: Names | Types,
        headers: Mapping[str, str] | None = None,
        batch_size: int = 10000,
        *,
        timeout: float = 60,
    ) -> DataStream:
        """Posts each item of `data` to `url` as JSON, and reads each reply's `result` as rows.

        It is otherwise like `read_rest_get`.
        """
        endpoint = Endpoint("POST", url, headers, schema, timeout)
        return self._read_rest(RestRequests(endpoint, batch_size), data, schema)

    def read_iceberg(
        self, table: Any, snapshot: int | str | datetime | None = None, *, catalog: Any = None
    ) -> DataStream:
        """Reads an Iceberg table. It needs the extra `tammar[iceberg]`.

        `table` is a PyIceberg table, a metadata file, or a folder that has a version hint. With
        `catalog`, which is a PyIceberg catalog or its name in PyIceberg's configuration, `table` is
        the table's name there. `snapshot` is an id, the name of a branch or tag, or a time.
        """
        return self._read_lake(opening.iceberg_version(self._native, table, snapshot, catalog))

    def read_delta(self, table: Path, version: int | datetime | None = None) -> DataStream:
        """Reads the Delta table in a folder. It needs the extra `tammar[delta]`.

        `version` is a version's number or a time, and by default the latest.
        """
        return self._read_lake(opening.delta_version(self._native, table, version))

    def read_database(
        self,
        uri: Path,
        table: str | None = None,
        *,
        query: str | None = None,
        schema: str | None = None,
        all_varchar: bool = False,
    ) -> DataStream:
        """Reads a table, or the result of a query, from PostgreSQL or SQLite.

        Filters and the choice of columns are sent to the database. It needs the extra
        `tammar[postgres]` or `tammar[sqlite]`. See docs/sources.md.
        """
        native = database.read_database(self._native, "", uri, table, query, schema, all_varchar)
        return self._stream(native)

    def read_storage(
        self,
        location: Location | Sequence[Location],
        table: str,
        **settings: Unpack[StorageKeywords],
    ) -> DataStream:
        """Reads a table from a storage server or a Ceph pool, which runs what it can of a query.

        `location` is a StorageConnection, or an address from which one is made with the keywords.
        It may also be a list of servers that each hold some of the table's rows.
        """
        name = arguments.text(table, "a table's name")
        is_several = isinstance(location, list | tuple)
        locations = cast(Sequence[Location], location if is_several else [location])
        connections = [connection_to(each, settings)._native for each in locations]
        return self._stream(self._native.read_storage(connections, name))

    def from_arrow(self, df: Any) -> DataStream:
        """Makes a stream from an Arrow table, a PyArrow dataset or any Arrow stream.

        A table's memory is shared, not copied. A dataset or a stream is read only when a query
        runs. See docs/sources.md.
        """
        return self._stream(dataframes.read_dataframe(self._native, df))

    def from_polars(self, df: Any) -> DataStream:
        """Makes a stream from a Polars DataFrame or LazyFrame, as `from_arrow` does."""
        return self.from_arrow(df)

    def from_pandas(self, df: Any) -> DataStream:
        """Makes a stream from a pandas DataFrame. The named levels of its index become columns."""
        return self.from_arrow(df)

    def read_dataset(self, dataset: Dataset) -> DataStream:
        """Reads the rows that `DataStream.compute` or a task graph has stored."""
        rows = arguments.instance(dataset, Dataset, "dataset")
        return self._stream(self._native.read_dataset(rows._native))

    def read_ray_dataset(self, dataset: Any, get_size: bool = True) -> DataStream:
        """Runs a Ray Data dataset, and makes a stream of its rows. `get_size` has no effect."""
        return self.from_arrow(from_ray_dataset(dataset))

    def register(self, name: str, table: Any) -> None:
        """Makes a DataStream, a Dataset or a DataFrame available to `sql` under a name.

        It replaces any table of that name. Statements can also write to a stream that came straight
        from `read_delta` or `read_iceberg`, unless it is a past version.
        """
        key = arguments.text(name, "a table's name")
        if isinstance(table, Dataset):
            table = self.read_dataset(table)
        elif not isinstance(table, DataStream):
            table = self.from_arrow(table)
        _core.register(self._native, key, table._native, table._lake)

    def register_aggregate(self, name: str, aggregate: UserAggregate | PluginAggregate) -> None:
        """Makes an aggregate available to `sql`, `agg_sql` and `agg`. It replaces its namesake."""
        key = arguments.text(name, "an aggregate's name")
        self._native.register_aggregate(key, native_aggregate(aggregate))

    def register_function(
        self,
        name: str,
        f: adapters.BatchFunction,
        return_type: Any,
        *,
        batch_rows: int | None = None,
        concurrency: int | None = None,
        batch_format: BatchFormat = "polars",
    ) -> None:
        """Makes a Python function or class callable from SQL, replacing any of that name.

        It gets a Series for each argument, with up to `batch_rows` rows, and must return a column
        of the same length. See docs/models.md.
        """
        key = arguments.text(name, "a function's name")
        function = adapters.sql_function(key, f, batch_rows, concurrency, batch_format)
        self._native.register_function(function, arrow_type(return_type))

    def sql(
        self, text: str, *, dialect: str = "duckdb", params: ParameterValues = None
    ) -> DataStream:
        """Runs a SQL script, and returns its query as a stream. See docs/sql.md.

        The script can name the context's tables, and files by quoted paths. Statements such as
        CREATE, INSERT and COPY run at this call; the query runs when you ask for its rows. `params`
        is a list of values for `?` and `$1`, or a dict for `$name`.
        """
        _, rows = self._run(text, dialect, params)
        return rows

    def from_substrait(self, plan: Any) -> DataStream:
        """Makes a stream from a Substrait plan over the context's tables. See docs/substrait.md.

        `plan` is its bytes, a Protocol Buffers message, or DataFusion's `Plan`.
        """
        return self._stream(self._native.from_substrait(substrait.plan_bytes(plan)))

    def _run(
        self, text: str, dialect: str, params: ParameterValues, writes: bool = True
    ) -> tuple[_core.ResultKind, DataStream]:
        """Runs a script, and returns the kind of its result and the result.

        Without `writes`, a statement that would write is only planned.
        """
        with translated(text, dialect) as script:
            kind, rows = self._native.sql(script, parameters(params), writes)
        return kind, self._stream(rows)

    def _run_for_each(self, text: str, dialect: str, rows: Iterable[ParameterValues]) -> int | None:
        if not isinstance(rows, Iterable):
            arguments.reject("the sets of parameters", "a list or another iterable", rows)
        with translated(text, dialect) as script:
            return self._native.sql_for_each(script, list(map(parameters, rows)))

    def _read_lake(self, table: LakeTable) -> DataStream:
        stream = self._stream(_core.read_lake(self._native, table))
        stream._lake = table if table.table_id else None
        return stream

    def _read_rest(self, work: RestRequests, data: Any, schema: Names | Types) -> DataStream:
        requests = self.from_arrow(work.input_table(data))
        return requests.stateful_transform(work, schema, partitioner=HashPartitioner("number"))

    def _stream(self, native: _core.DataStream) -> DataStream:
        return wrap_stream(self._native, native)


QuokkaContext = Context

HIDDEN_SETTINGS = (
    *("s3_endpoint", "s3_access_key", "s3_secret_key", "s3_session_token"),
    *("gcs_endpoint", "gcs_token"),
    *("azure_endpoint", "azure_account_key", "azure_sas_token"),
)


def _read_lake(
    context: _core.Context, function: str, table: str, options: dict[str, Any]
) -> _core.DataStream:
    """Implements SQL's read_iceberg and read_delta. The engine calls it."""
    if function == "read_iceberg":
        wanted = options.get("snapshot"), options.get("catalog")
        return _core.read_lake(context, opening.iceberg_version(context, table, *wanted))
    version = options.get("version")
    # SQL passes a timestamp as its text.
    if isinstance(version, str):
        with suppress(ValueError):
            version = datetime.fromisoformat(version)
    return _core.read_lake(context, opening.delta_version(context, table, version))


def _in_file_order(files: DataStream, sorted_by: str) -> OrderedStream:
    column = arguments.text(sorted_by, "sorted_by")
    return files._wrap_ordered(_core.in_file_order(files._native, column))


def _setting(key: str, value: Any) -> bool | int | float | str | list[str]:
    what = f"the setting '{key}'"
    if value is None and key == "checkpoint_interval":
        return 0
    if isinstance(value, bool | float):
        return value
    if key in HIDDEN_SETTINGS and not (isinstance(value, str) and value.isprintable()):
        # The usual message would quote it.
        raise QueryError(f"{what} must be one line of text")
    if isinstance(value, str | os.PathLike):
        return arguments.text(os.fspath(value), what)
    if isinstance(value, list | tuple | set | frozenset):
        return arguments.names(value, what)
    if not hasattr(value, "__index__"):
        arguments.reject(what, "a number, a string, a bool or a list of names", value)
    return arguments.count(value, what, least=-(2**63))
