// Writes small batches as text, and reads them back as text.
#pragma once

#include <string>
#include <vector>

#include "core/batch.h"

namespace tammar::internal {

/// From a JSON array, such as "[1, null]". Decimals and timestamps are strings there.
Column ColumnFrom(const Type& type, const std::string& json);

struct ColumnText {
  std::string name;
  Type type;
  std::string json;
};
Batch BatchFrom(const std::vector<ColumnText>& columns);

using Strings = std::vector<std::string>;

/// Each value as Arrow prints it; "null" for a null.
Strings ValuesOf(const Column& column);
/// Each row as its values with '|' between them.
Strings RowsOf(const std::vector<Batch>& batches);
Strings SortedRowsOf(const std::vector<Batch>& batches);

/// Batches of at most `rows` rows; one, if `batch` is empty.
std::vector<Batch> Split(const Batch& batch, size_t rows);

/// The message of the tammar::Error that `action` throws, or "no error".
template <class Action>
std::string ErrorOf(Action action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

}  // namespace tammar::internal
