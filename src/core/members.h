// Lists and structs that are made of the engine's own columns.
//
// Most nested values are taken apart again soon after a reader or a function has made them. So they
// keep their members as they are, dictionaries included, until something needs an Arrow array.
#pragma once

#include "core/arrow_kernels.h"
#include "core/column.h"

namespace tammar::internal {

struct Members {
  /// One column with the items of all lists, or one column for each field of a struct. Values under
  /// a null list or struct have no meaning.
  std::vector<Column> columns;
  /// For lists and maps: list i has the items from offsets[i] to offsets[i + 1]. They run from 0 to
  /// the number of items. Empty for structs, and for lists of a fixed size.
  std::vector<int32_t> offsets;
};

/// Converts `composed`, which Vector::Compose made, to an Arrow array of its type.
ArrowArrayPtr ExportMembers(const Vector& composed);

/// Returns the given rows of `composed` without copying the values of its members.
std::shared_ptr<Vector> GatherMembers(const Vector& composed, const uint32_t* rows, size_t count);

}  // namespace tammar::internal
