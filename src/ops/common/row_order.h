// The hidden values by which operators keep or restore the order of rows: marks and origins.
#pragma once

#include <algorithm>
#include <vector>

#include "graph/context.h"
#include "graph/order.h"

namespace tammar::internal {

/// A position that counts by work item has the item's number above this many bits, and the row's
/// number within the item in them.
inline constexpr int kRowBitsInItem = 36;

/// ChannelContext::origin as a BIGINT. An unknown origin sorts last.
inline int64_t OriginAsInteger(const ChannelContext& context) {
  return static_cast<int64_t>(std::min<size_t>(context.origin(), INT64_MAX));
}

/// Returns `fields`, followed by the two hidden columns of an ordered stream.
inline SchemaPtr WithMarkFields(std::vector<Field> fields) {
  fields.push_back({kTimeColumn, TypeId::kInt64});
  fields.push_back({kPositionColumn, TypeId::kInt64});
  return MakeSchema(std::move(fields));
}

/// A faster Mark::At, for a batch whose last two columns are the hidden ones.
inline Mark MarkOfRow(const Batch& batch, size_t row) {
  return {batch.columns.end()[-2].At<int64_t>(row), batch.columns.back().At<int64_t>(row)};
}

}  // namespace tammar::internal
