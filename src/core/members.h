// Lists and structs that are made of the engine's own columns.
//
// Most nested values are taken apart again soon after a reader or a function has made them. So they
// keep their members as they are, dictionaries included, until something needs an Arrow array.
#pragma once

#include "core/arrow_kernels.h"
#include "core/column.h"

namespace tammar::internal {

struct Members {
  /// The items of lists, or each field of structs. Under a null they mean nothing.
  std::vector<Column> columns;
  /// For lists and maps: list i has the items from offsets[i] to offsets[i + 1]. They run from 0 to
  /// the number of items. Empty for structs, and for lists of a fixed size.
  std::vector<int32_t> offsets;
};

/// `composed` as an array of its type.
ArrowArrayPtr ExportMembers(const Vector& composed);

/// The given rows of `composed`, without copying the values of its members.
std::shared_ptr<Vector> GatherMembers(const Vector& composed, const uint32_t* rows, size_t count);

}  // namespace tammar::internal
