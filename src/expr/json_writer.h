// Writes values as JSON, as DuckDB does, for casts, functions and files alike.
#pragma once

#include <functional>

#include "expr/json_document.h"
#include "expr/kernel.h"

namespace tammar::internal {

/// Holds the rows of a column, prepared for writing. Not thread-safe.
class JsonWriter {
 public:
  /// Standard JSON has no NaN or infinity. With `quotes_non_finite`, they become the strings "nan",
  /// "inf" and "-inf".
  explicit JsonWriter(const Column& column, bool quotes_non_finite = false);
  /// Each row is an object, with a key for each column.
  JsonWriter(std::span<const std::string> keys, Args columns, bool quotes_non_finite);

  /// Appends a value without spaces; `null` for a null.
  void Append(size_t row, std::string& out);

 private:
  enum class Form : uint8_t {
    kInteger,
    kReal,
    kWord,
    kString,
    kJson,
    kList,
    kMap,
    kObject,
    kTuple,
    kUnion
  };

  void PrepareScalars();
  void AddMember(std::optional<Text> key, const Column& column);
  void AppendReal(double value, std::string& out) const;
  void AppendItems(size_t row, std::string& out);

  Form form_ = Form::kObject;
  bool quotes_non_finite_;
  /// This is unset for the writer of whole rows, which are never null and consist of `members_`.
  std::optional<Column> values_;
  std::vector<JsonWriter> members_;
  /// The text that precedes each field: a comma and its key.
  std::vector<std::string> labels_;
  std::vector<int32_t> offsets_;
  std::vector<uint8_t> tags_;
  JsonDocument document_;
};

/// Appends the text of a row and returns true, or returns false for a null.
using RowFormatter = std::function<bool(size_t row, std::string& out)>;

/// Makes `size` strings of `type`. A row is null if it is null in any of `nulls_from`, and `format`
/// is then not called for it.
Column FormatRows(const Type& type, size_t size, Args nulls_from, const RowFormatter& format);

/// Writes values of any type as JSON. A null stays SQL's null.
Column ToJson(const Column& column, bool quotes_non_finite = false);

}  // namespace tammar::internal
