// The readers and executors that come with Tammar, for task graphs.
#pragma once

#include "tammar/expression.h"
#include "tammar/read_options.h"
#include "tammar/user_code.h"
#include "tammar/write_options.h"

namespace tammar {

/// What a built-in reader emits.
struct ScanOptions {
  /// All of them if unset.
  std::optional<Names> columns;
  /// May name any column of the files.
  std::optional<Expression> filter;
  /// For files that each ascend by this column: the work items follow it across files, which are
  /// merged where they overlap. A row out of order is a data error.
  std::optional<std::string> sorted_by;
};

// A location is a file, a folder or a glob. The files are listed and typed at the call; on S3,
// when the reader joins a graph, whose context has the settings.
AnyReader InputParquetDataset(const Names& locations, const ScanOptions& scan = {});
AnyReader InputDiskCSVDataset(const Names& locations, const CsvOptions& options = {},
                              const ScanOptions& scan = {});
AnyReader InputDiskJSONDataset(const Names& locations, const JsonOptions& options = {},
                               const ScanOptions& scan = {});
/// The rows of a table, whose memory it shares.
AnyReader InputArrowDataset(const ArrowTable& table, const ScanOptions& scan = {});
/// As Context::ReadFiles.
AnyReader InputDiskFilesDataset(const Names& locations, const ScanOptions& scan = {});
/// `files` are on S3, with or without "s3://".
AnyReader InputEC2ParquetDataset(Names files, const ScanOptions& scan = {},
                                 const ParquetOptions& options = {});
/// A row for each object whose key begins with `prefix`: its `filename`, and its bytes as `object`.
AnyReader InputS3FilesDataset(const std::string& bucket, const std::string& prefix = "");

enum class JoinType : uint8_t { kInner, kLeft, kRight, kFull, kSemi, kAnti, kCross };

/// A join emits the left columns, then the right ones without their keys; a semi or anti join only
/// the left ones. A key is taken from whichever side has it. Null keys match nothing.
struct JoinOn {
  Names left;
  /// The same as `left` if empty.
  Names right;
  JoinType how = JoinType::kInner;
  /// For right columns whose names the left side has too. By default "_2" in a DataStream,
  /// "_small" in a BroadcastJoinExecutor and "_right" in other executors.
  std::optional<std::string> suffix;
};

/// Which side's names the keys have in a join executor's output.
enum class KeyToKeep : uint8_t { kLeft, kRight };

/// An inner join of streams 0 (left) and 1 (right), which may arrive in any order.
AnyExecutor JoinExecutor(const JoinOn& on, KeyToKeep keep = KeyToKeep::kLeft);
/// Takes all of stream 1 (right), and probes it with stream 0 (left).
AnyExecutor BuildProbeJoinExecutor(const JoinOn& on, KeyToKeep keep = KeyToKeep::kLeft);
/// Joins its input (left) to `small` (right). Not for right and full joins.
AnyExecutor BroadcastJoinExecutor(const ArrowTable& small, const JoinOn& on);
/// Emits a channel's number of rows, as column_0.
AnyExecutor CountExecutor();

/// A stage of an aggregation. Partial and PartialReduce give state: the keys, then columns that
/// only PartialReduce and Final, with the same keys and results, can take.
enum class AggregationMode : uint8_t { kSingle, kPartial, kPartialReduce, kFinal };

/// Emits a channel's groups: the keys, then `results`, which are expressions over aggregates. State
/// cannot have an `order`.
AnyExecutor SQLAggExecutor(const Names& keys, const std::vector<OrderBy>& order,
                           const std::vector<Expression>& results,
                           AggregationMode mode = AggregationMode::kSingle);
/// Streams out a channel's first row for each value of `keys`.
AnyExecutor DistinctExecutor(const Names& keys);
/// Passes its input on.
AnyExecutor StorageExecutor();
/// Emits a channel's rows in order at the end, and spills them meanwhile if it must.
AnyExecutor SuperFastSortExecutor(const std::vector<OrderBy>& keys);

enum class OutputFormat : uint8_t { kParquet, kCsv };

/// Writes FOLDER/PREFIX-CHANNEL-NUMBER.FORMAT, and emits each `filename`. The files appear when the
/// graph has run. The mode, kError or kOverwrite, concerns only files with this prefix.
AnyExecutor OutputExecutor(const std::string& folder, OutputFormat format,
                           const std::string& prefix = "part", const WriteOptions& options = {});

}  // namespace tammar
