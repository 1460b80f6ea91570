// How files are read. What is left unset is worked out from the files.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace arrow {
class Schema;
}

namespace tammar {

/// Controls Hive partitioning, in which folders such as year=2024 become columns.
struct PartitionOptions {
  bool enabled = true;
  /// How many of a partitioned table's files are opened to find its columns. Any other is opened
  /// only by a query that needs it.
  size_t sample_files = 64;
};

struct ParquetOptions {
  /// If not empty, a column of this name holds each file's base name without ".parquet".
  std::string name_column;
  PartitionOptions partitions;
  /// If not empty, a column of this name holds each row's file: its path as the location spells it.
  std::string filename;
};

struct OrcOptions {
  PartitionOptions partitions;
  /// See ParquetOptions.
  std::string filename;
};

struct IpcOptions {
  PartitionOptions partitions;
  /// See ParquetOptions.
  std::string filename;
};

/// What becomes of a row that is malformed, or has a value that does not fit its column.
enum class OnBadRows : uint8_t {
  kError,
  /// The row is left out. See DataStream::RejectedRows.
  kReject,
};

/// A sample_size that means every row.
inline constexpr size_t kAllRows = SIZE_MAX;

struct CsvOptions {
  /// The names of the columns. They override those in a header.
  std::vector<std::string> names;
  /// Whether the first row holds names.
  std::optional<bool> header;
  std::optional<char> separator;
  /// Encloses fields that hold separators or line breaks. With none, quotes are ordinary text.
  std::optional<char> quote = '"';
  /// How many lines to leave out at the start of each file, before the header.
  std::optional<size_t> skip_rows;
  /// Types for some or all of the columns, by name.
  std::shared_ptr<arrow::Schema> types;
  /// The unquoted spellings of null. Unset, an empty field is null, and so are markers such as NA
  /// and NULL in columns that do not hold text.
  std::optional<std::vector<std::string>> null_values;
  /// How dates are spelled, such as "%d/%m/%Y". A time of day may follow them in the file.
  std::string date_format;
  /// The decimal separator: '.' or ','.
  std::optional<char> decimal;
  /// A name that iconv knows, such as "cp1252". Empty means UTF-8.
  std::string encoding;
  /// The bytes of text in one work item.
  size_t stride = size_t{4} << 20;
  OnBadRows on_bad_rows = OnBadRows::kError;
  PartitionOptions partitions;
  /// See ParquetOptions.
  std::string filename;
  /// Inside quotes, this character makes a following quote, or itself, ordinary text. A doubled
  /// quote is always ordinary text.
  std::optional<char> escape;
  /// Outside quotes, this character starts a comment that runs to the end of the line.
  std::optional<char> comment;
  /// Whether all columns that `types` does not name are text.
  bool all_varchar = false;
  /// Whether a row with too few fields is filled up with nulls.
  bool null_padding = false;
  /// How timestamps are spelled, such as "%d/%m/%Y %H.%M".
  std::string timestamp_format;
  /// Types are inferred from at least this many rows at the start of each file. If it is unset,
  /// they are inferred from all rows when the input is small or bad rows are rejected.
  std::optional<size_t> sample_size;
};

struct JsonOptions {
  /// The columns to read and their types.
  std::shared_ptr<arrow::Schema> schema;
  /// The bytes of text in one work item.
  size_t stride = size_t{4} << 20;
  OnBadRows on_bad_rows = OnBadRows::kError;
  PartitionOptions partitions;
  /// See ParquetOptions.
  std::string filename;
  /// See CsvOptions.
  std::string date_format;
  std::string timestamp_format;
  /// Keys and types are inferred from at least so many records at the start of each file.
  size_t sample_size = kAllRows;
  /// Whether each file is one array, whose elements are the rows. Otherwise each top-level value is
  /// a row.
  std::optional<bool> is_array;
  /// Whether the rows are objects, whose keys are the columns. Otherwise they make up one column.
  std::optional<bool> records;
  /// Values that lie deeper are read as JSON. The keys of a record are at depth 1.
  size_t maximum_depth = SIZE_MAX;
};

}  // namespace tammar
