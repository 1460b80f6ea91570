#pragma once

#include "tammar/forward.h"

namespace tammar::internal {

class Archive;

/// What a lake table's columns and their members are called in its Parquet files, which field ids
/// they have, and which of them are NOT NULL.
struct LakeFields {
  /// Returns the columns of `table`, matched by position, under these fields. Throws a data error
  /// for a null in a field that is NOT NULL.
  ArrowTable Apply(const arrow::Table& table) const;

  std::shared_ptr<arrow::Schema> schema;
};

void Transfer(Archive& archive, LakeFields& fields);

}  // namespace tammar::internal
