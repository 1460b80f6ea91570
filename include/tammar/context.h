#pragma once

#include <variant>

#include "tammar/cluster.h"
#include "tammar/ordered_stream.h"
#include "tammar/read_options.h"
#include "tammar/run_stats.h"
#include "tammar/snapshot.h"
#include "tammar/storage.h"
#include "tammar/user_aggregate.h"

namespace tammar {

using ConfigValue = std::variant<bool, int64_t, double, std::string, Names>;

/// The values of a query's parameters, by the name after `$`. Positional ones, `?` and `$1`, have
/// the names "1", "2" and so on.
using SqlParameters = std::map<std::string, Expression>;

using RunObserver = std::function<void(const Progress&)>;

/// Runs queries on this process's threads or on a cluster, under one memory limit a process. Copies
/// are the same context, and streams keep theirs alive. Thread-safe.
class Context {
 public:
  /// The arguments are how many channels CustomChannelsStrategy(1) gives a reader and an executor
  /// on each machine.
  explicit Context(int io_per_node = 2, int exec_per_node = 1);
  /// Runs queries on `cluster`. The settings for threads and memory start at the lowest values
  /// among its workers.
  explicit Context(const Cluster& cluster, int io_per_node = 2, int exec_per_node = 1);

  /// docs/configuration.md lists the keys. A run keeps the settings that it started with.
  void SetConfig(const std::string& key, const ConfigValue& value);
  ConfigValue GetConfig(const std::string& key) const;
  /// `observer` is called about 20 times a second on each thread that waits for a run. An exception
  /// from it stops the run, and comes out of the waiting call.
  void SetRunObserver(RunObserver observer);
  /// Returns the statistics of the last run that succeeded, whichever thread started it.
  std::optional<RunStats> last_run() const;

  // A location is a file, a folder or a glob. The files are listed and typed at the call.
  DataStream ReadParquet(const Names& locations, const ParquetOptions& options = {}) const;
  DataStream ReadCsv(const Names& locations, const CsvOptions& options = {}) const;
  DataStream ReadJson(const Names& locations, const JsonOptions& options = {}) const;
  DataStream ReadOrc(const Names& locations, const OrcOptions& options = {}) const;
  DataStream ReadIpc(const Names& locations, const IpcOptions& options = {}) const;
  /// Gives a row for each file, with its path as `filename` and its bytes as `object`.
  DataStream ReadFiles(const Names& locations) const;
  // Each file ascends by `sorted_by`, with nulls last, and files that overlap are merged. A row out
  // of order is a data error.
  OrderedStream ReadSortedParquet(const Names& locations, const std::string& sorted_by,
                                  const ParquetOptions& options = {}) const;
  OrderedStream ReadSortedCsv(const Names& locations, const std::string& sorted_by,
                              const CsvOptions& options = {}) const;
  /// Reads an Iceberg or Delta table whose files have been planned.
  DataStream ReadSnapshot(const TableSnapshot& snapshot) const;
  /// Reads a table of the connection's catalog. The storage side runs as much of the query as it
  /// can.
  DataStream ReadStorage(const SkyhookConnection& connection, const std::string& table) const;
  /// Reads a table whose rows are spread over several servers or pools.
  DataStream ReadStorage(const std::vector<SkyhookConnection>& connections,
                         const std::string& table) const;
  /// Shares the table's memory.
  DataStream FromArrow(const ArrowTable& table) const;
  DataStream ReadDataset(const Dataset& dataset) const;

  /// Returns the query of a script in DuckDB's SQL. Its other statements run at the call. See
  /// docs/sql.md.
  DataStream Sql(const std::string& text, const SqlParameters& parameters = {}) const;
  /// Reads a binary Substrait plan over the tables that SQL knows. See docs/substrait.md.
  DataStream FromSubstrait(std::string_view plan) const;
  // These make something available to SQL under a name, and replace what had that name before.
  void Register(const std::string& name, const DataStream& rows);
  void RegisterAggregate(const std::string& name, const AnyAggregate& aggregate);
  /// The name is `function.column`. It gets its arguments as the columns "0", "1" and so on, with
  /// their nulls. Its values are cast to `result` if that loses nothing.
  void RegisterFunction(const ColumnFunction& function, const ArrowType& result);
  /// Returns the names of the tables and views, in lower case.
  Names tables() const;

 private:
  friend internal::Access;

  std::shared_ptr<internal::Session> impl_;
};

}  // namespace tammar
