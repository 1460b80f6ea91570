"""The package's public names."""

from tammar._api.context import Context, QuokkaContext
from tammar._api.cpp_files import get_cpp_dir
from tammar._api.python_executors import ConcatThenSQLExecutor, UDFExecutor
from tammar._api.storage import StorageConnection
from tammar._api.task_graph import TaskGraph
from tammar._clusters.cluster import Cluster
from tammar._clusters.ec2_cluster import (
    EC2Cluster,
    get_cluster_from_docker_head,
    get_cluster_from_ip,
)
from tammar._clusters.ec2_manager import QuokkaClusterManager, stop_cluster, terminate_cluster
from tammar._clusters.local_cluster import LocalCluster
from tammar._clusters.ray_cluster import RayCluster
from tammar._dashboard.dashboard import Dashboard
from tammar._dbapi.connection import Connection, Cursor, apilevel, connect, paramstyle, threadsafety
from tammar._dbapi.types import (
    BINARY,
    DATETIME,
    NUMBER,
    ROWID,
    STRING,
    Binary,
    Date,
    DateFromTicks,
    Time,
    TimeFromTicks,
    Timestamp,
    TimestampFromTicks,
)
from tammar._display.picture import Picture
from tammar._display.run_stats import OperatorStats, RunStats
from tammar._errors import (
    DatabaseError,
    DataError,
    EngineError,
    Error,
    FileError,
    IntegrityError,
    InterfaceError,
    InternalError,
    NotSupportedError,
    OperationalError,
    ProgrammingError,
    QueryError,
    ResourceError,
    TammarError,
    Warning,
)
from tammar._expressions.expression import Expression, col, lit, struct, when
from tammar._expressions.row_count import len as len
from tammar._flight_sql.server import FlightSqlServer
from tammar._operators.asof import SortedAsofExecutor
from tammar._operators.executors import (
    BroadcastJoinExecutor,
    BuildProbeJoinExecutor,
    CountExecutor,
    DiskBuildProbeJoinExecutor,
    DistinctExecutor,
    Executor,
    JoinExecutor,
    PluginExecutor,
    SQLAggExecutor,
    StorageExecutor,
    SuperFastSortExecutor,
)
from tammar._operators.patterns import CEPExecutor
from tammar._operators.readers import (
    InputDiskCSVDataset,
    InputDiskFilesDataset,
    InputDiskJSONDataset,
    InputParquetDataset,
    InputPolarsDataset,
)
from tammar._operators.rest import InputRestGetAPIDataset, InputRestPostAPIDataset
from tammar._operators.routing import (
    BroadcastPartitioner,
    CustomChannelsStrategy,
    FunctionPartitioner,
    HashPartitioner,
    Partitioner,
    PassThroughPartitioner,
    PlacementStrategy,
    RangePartitioner,
    SingleChannelStrategy,
    TaggedCustomChannelsStrategy,
    TargetInfo,
)
from tammar._operators.s3_readers import (
    InputEC2ParquetDataset,
    InputS3CSVDataset,
    InputS3FilesDataset,
    InputSortedEC2ParquetDataset,
)
from tammar._operators.windows import (
    HoppingWindow,
    HoppingWindowExecutor,
    OnCompletionTrigger,
    OnEventTrigger,
    SessionWindow,
    SessionWindowExecutor,
    SlidingWindow,
    SlidingWindowExecutor,
    Trigger,
    TumblingWindow,
    Window,
)
from tammar._operators.writing import OutputExecutor
from tammar._streams.dataset import Dataset
from tammar._streams.stream import DataStream, GroupedDataStream, OrderedStream
from tammar._user_code.aggregates import PluginAggregate, UserAggregate
from tammar._user_code.row_executor import Consumed, Emit, RowExecutor, Unsupported

# `len` is public too, but is left out so that `from tammar import *` does not hide Python's.
__all__ = [
    "BINARY",
    "DATETIME",
    "NUMBER",
    "ROWID",
    "STRING",
    "Binary",
    "BroadcastJoinExecutor",
    "BroadcastPartitioner",
    "BuildProbeJoinExecutor",
    "CEPExecutor",
    "Cluster",
    "ConcatThenSQLExecutor",
    "Connection",
    "Consumed",
    "Context",
    "CountExecutor",
    "Cursor",
    "CustomChannelsStrategy",
    "Dashboard",
    "DataError",
    "DataStream",
    "DatabaseError",
    "Dataset",
    "Date",
    "DateFromTicks",
    "DiskBuildProbeJoinExecutor",
    "DistinctExecutor",
    "EC2Cluster",
    "Emit",
    "EngineError",
    "Error",
    "Executor",
    "Expression",
    "FileError",
    "FlightSqlServer",
    "FunctionPartitioner",
    "GroupedDataStream",
    "HashPartitioner",
    "HoppingWindow",
    "HoppingWindowExecutor",
    "InputDiskCSVDataset",
    "InputDiskFilesDataset",
    "InputDiskJSONDataset",
    "InputEC2ParquetDataset",
    "InputParquetDataset",
    "InputPolarsDataset",
    "InputRestGetAPIDataset",
    "InputRestPostAPIDataset",
    "InputS3CSVDataset",
    "InputS3FilesDataset",
    "InputSortedEC2ParquetDataset",
    "IntegrityError",
    "InterfaceError",
    "InternalError",
    "JoinExecutor",
    "LocalCluster",
    "NotSupportedError",
    "OnCompletionTrigger",
    "OnEventTrigger",
    "OperationalError",
    "OperatorStats",
    "OrderedStream",
    "OutputExecutor",
    "Partitioner",
    "PassThroughPartitioner",
    "Picture",
    "PlacementStrategy",
    "PluginAggregate",
    "PluginExecutor",
    "ProgrammingError",
    "QueryError",
    "QuokkaClusterManager",
    "QuokkaContext",
    "RangePartitioner",
    "RayCluster",
    "ResourceError",
    "RowExecutor",
    "RunStats",
    "SQLAggExecutor",
    "SessionWindow",
    "SessionWindowExecutor",
    "SingleChannelStrategy",
    "SlidingWindow",
    "SlidingWindowExecutor",
    "SortedAsofExecutor",
    "StorageConnection",
    "StorageExecutor",
    "SuperFastSortExecutor",
    "TaggedCustomChannelsStrategy",
    "TammarError",
    "TargetInfo",
    "TaskGraph",
    "Time",
    "TimeFromTicks",
    "Timestamp",
    "TimestampFromTicks",
    "Trigger",
    "TumblingWindow",
    "UDFExecutor",
    "Unsupported",
    "UserAggregate",
    "Warning",
    "Window",
    "apilevel",
    "col",
    "connect",
    "get_cluster_from_docker_head",
    "get_cluster_from_ip",
    "get_cpp_dir",
    "lit",
    "paramstyle",
    "stop_cluster",
    "struct",
    "terminate_cluster",
    "threadsafety",
    "when",
]
