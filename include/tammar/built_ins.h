// The readers and executors that come with Tammar, for task graphs.
#pragma once

#include "tammar/expression.h"
#include "tammar/read_options.h"
#include "tammar/user_code.h"
#include "tammar/write_options.h"

namespace tammar {

/// What a built-in reader emits.
struct ScanOptions {
  /// The columns to read, or all of them if unset.
  std::optional<Names> columns;
  /// The filter may use any column of the files, even one that is not emitted.
  std::optional<Expression> filter;
  /// Declares that each file is sorted by this column. The work items then follow that order across
  /// files, and files that overlap are merged. A row out of order is a data error.
  std::optional<std::string> sorted_by;
};

// A location is a file, a folder or a glob. The call lists the files and finds their types. For
// files on S3, that waits until the reader is added to a graph, whose context has the settings.
AnyReader InputParquetDataset(const Names& locations, const ScanOptions& scan = {});
AnyReader InputDiskCSVDataset(const Names& locations, const CsvOptions& options = {},
                              const ScanOptions& scan = {});
AnyReader InputDiskJSONDataset(const Names& locations, const JsonOptions& options = {},
                               const ScanOptions& scan = {});
/// Reads the rows of a table, and shares its memory.
AnyReader InputArrowDataset(const ArrowTable& table, const ScanOptions& scan = {});
/// Reads whole files, like Context::ReadFiles.
AnyReader InputDiskFilesDataset(const Names& locations, const ScanOptions& scan = {});
/// `files` are on S3, with or without "s3://".
AnyReader InputEC2ParquetDataset(Names files, const ScanOptions& scan = {},
                                 const ParquetOptions& options = {});
/// Emits a row for each object whose key begins with `prefix`, with the key as `filename` and the
/// bytes as `object`.
AnyReader InputS3FilesDataset(const std::string& bucket, const std::string& prefix = "");

enum class JoinType : uint8_t { kInner, kLeft, kRight, kFull, kSemi, kAnti, kCross };

/// A join emits the left columns, then the right ones without their keys; a semi or anti join only
/// the left ones. A key is taken from whichever side has it. Null keys match nothing.
struct JoinOn {
  Names left;
  /// The same as `left` if empty.
  Names right;
  JoinType how = JoinType::kInner;
  /// Appended to the names of right columns that the left side has too. The default is "_2" in a
  /// DataStream, "_small" in a BroadcastJoinExecutor and "_right" in other executors.
  std::optional<std::string> suffix;
};

/// Which side's names the keys have in a join executor's output.
enum class KeyToKeep : uint8_t { kLeft, kRight };

/// An inner join of streams 0 (left) and 1 (right), which may arrive in any order.
AnyExecutor JoinExecutor(const JoinOn& on, KeyToKeep keep = KeyToKeep::kLeft);
/// Takes all of stream 1 (right), and probes it with stream 0 (left).
AnyExecutor BuildProbeJoinExecutor(const JoinOn& on, KeyToKeep keep = KeyToKeep::kLeft);
/// Joins its input (left) to `small` (right). It does not support right and full joins.
AnyExecutor BroadcastJoinExecutor(const ArrowTable& small, const JoinOn& on);
/// Emits a channel's number of rows, as column_0.
AnyExecutor CountExecutor();

/// The role of one step of an aggregation. kPartial and kPartialReduce emit aggregate state: the
/// keys, and then columns that only a kPartialReduce or kFinal executor with the same keys and
/// results can read.
enum class AggregationMode : uint8_t { kSingle, kPartial, kPartialReduce, kFinal };

/// Emits a channel's groups: the keys, then `results`, which are expressions over aggregates.
/// `order` must be empty in the modes that emit state.
AnyExecutor SQLAggExecutor(const Names& keys, const std::vector<OrderBy>& order,
                           const std::vector<Expression>& results,
                           AggregationMode mode = AggregationMode::kSingle);
/// Streams out a channel's first row for each value of `keys`.
AnyExecutor DistinctExecutor(const Names& keys);
/// Passes its input on.
AnyExecutor StorageExecutor();
/// Sorts a channel's rows, and emits them once its input has ended. It spills if memory runs short.
AnyExecutor SuperFastSortExecutor(const std::vector<OrderBy>& keys);

enum class OutputFormat : uint8_t { kParquet, kCsv };

/// Writes FOLDER/PREFIX-CHANNEL-NUMBER.FORMAT, and emits each `filename`. The files appear when the
/// graph has run. The mode, kError or kOverwrite, concerns only files with this prefix.
AnyExecutor OutputExecutor(const std::string& folder, OutputFormat format,
                           const std::string& prefix = "part", const WriteOptions& options = {});

}  // namespace tammar
