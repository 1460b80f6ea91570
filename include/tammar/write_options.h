// How files are written. docs/writing.md has the details.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace tammar {

/// What becomes of data that is at the location already.
enum class WriteMode : uint8_t {
  kError,                ///< The write is refused.
  kAppend,               ///< The data stays. This is for folders only.
  kOverwrite,            ///< The file is replaced, or the folder's data files are.
  kOverwritePartitions,  ///< Like kOverwrite, but only in the partitions that get rows.
};

struct WriteOptions {
  WriteMode mode = WriteMode::kError;
  /// Columns that become folders named name=value, and are left out of the files.
  std::vector<std::string> partition_by;
  /// For Parquet "snappy" (the default), "zstd", "gzip", "lz4", "brotli" or "none". For CSV and
  /// JSON "none", "gzip" or "zstd", by default as the file's name says.
  std::string compression;
  /// The most rows in each file of a folder. The default is 5 million for Parquet, and 1 million
  /// for CSV and JSON.
  std::optional<int64_t> rows_per_file;
  /// Whether a new location is one file even if its name lacks the extension of one.
  bool prefers_file = false;
  /// If not empty, a later write to the same folder under this name goes on from what this one has
  /// finished. See docs/jobs.md.
  std::string job;
};

struct CsvSpelling {
  /// By default a comma, or a tab in a file named *.tsv.
  std::optional<char> separator;
  bool header = true;
  /// How a null is written. A text value that looks the same is quoted.
  std::string null_value;
};

struct JsonSpelling {
  /// Whether a file is one array of objects. Else it has an object on each line.
  bool is_array = false;
  /// Whether NaN and the infinities, which standard JSON lacks, are the strings "nan", "inf" and
  /// "-inf". Else they are NaN, Infinity and -Infinity.
  bool quotes_non_finite = false;
};

struct WrittenFile {
  std::string path;
  int64_t rows = 0;
};

}  // namespace tammar
