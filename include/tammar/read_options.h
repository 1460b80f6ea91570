// How files are read. What is left unset is worked out from the files.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace arrow {
class Schema;
}

namespace tammar {

struct ParquetOptions {
  /// If not empty, a column of this name holds each file's base name without ".parquet".
  std::string name_column;
};

struct CsvOptions {
  /// The columns' names. They win over a header's.
  std::vector<std::string> names;
  /// Whether the first row holds names.
  std::optional<bool> header;
  std::optional<char> separator;
  /// Types for some or all of the columns, by name.
  std::shared_ptr<arrow::Schema> types;
  /// The bytes of text in one work item.
  size_t stride = size_t{4} << 20;
};

struct JsonOptions {
  /// The columns to read and their types.
  std::shared_ptr<arrow::Schema> schema;
  /// The bytes of text in one work item.
  size_t stride = size_t{4} << 20;
};

}  // namespace tammar
