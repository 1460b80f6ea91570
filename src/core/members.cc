#include "core/members.h"

#include <arrow/array/array_base.h>
#include <arrow/array/util.h>
#include <arrow/buffer.h>
#include <arrow/util/bitmap_builders.h>

#include <numeric>

#include "core/arrow_bridge.h"
#include "core/arrow_status.h"
#include "core/batch.h"

namespace tammar::internal {
namespace {

int32_t CheckedItemCount(size_t count) {
  if (count > INT32_MAX) {
    Fail(Fault::kResources, "the lists of one batch cannot hold ", count, " items");
  }
  return static_cast<int32_t>(count);
}

// Returns the positions of the items of the lists at `rows`, and sets `gathered` to their new
// offsets.
IndicesPtr GatherItems(std::span<const int32_t> offsets, std::span<const uint32_t> rows,
                       std::vector<int32_t>& gathered) {
  gathered.resize(rows.size() + 1);
  size_t total = 0;
  for (size_t i = 0; i < rows.size(); ++i) {
    total += offsets[rows[i] + 1] - offsets[rows[i]];
    gathered[i + 1] = CheckedItemCount(total);
  }
  const auto items = Indices::Make(total);
  for (size_t i = 0; i < rows.size(); ++i) {
    std::iota(items->data() + gathered[i], items->data() + gathered[i + 1], offsets[rows[i]]);
  }
  return items;
}

IndicesPtr GatherFixedItems(size_t length, std::span<const uint32_t> rows) {
  const auto items = Indices::Make(CheckedItemCount(length * rows.size()));
  for (size_t i = 0; i < rows.size(); ++i) {
    std::iota(items->data() + i * length, items->data() + (i + 1) * length, rows[i] * length);
  }
  return items;
}

}  // namespace

ArrowArrayPtr ExportMembers(const Vector& composed) {
  const Members& members = *composed.members();
  arrow::BufferVector buffers(1);
  if (composed.validity() != nullptr) {
    buffers[0] = Unwrap(arrow::internal::BytesToBits({composed.validity(), composed.size()}));
  }
  if (!members.offsets.empty()) buffers.push_back(arrow::Buffer::FromVector(members.offsets));
  const auto data = arrow::ArrayData::Make(
      composed.type().ToArrow(), static_cast<int64_t>(composed.size()), std::move(buffers));
  for (const Column& member : members.columns) {
    data->child_data.push_back(ExportColumn(member)->data());
  }
  if (data->type->id() == arrow::Type::MAP) {
    // Arrow's type for a map's entries says that keys are never null, which a Type cannot express.
    data->child_data[0] = data->child_data[0]->Copy();
    data->child_data[0]->type = data->type->field(0)->type();
  }
  return arrow::MakeArray(data);
}

std::shared_ptr<Vector> GatherMembers(const Vector& composed, const uint32_t* rows, size_t count) {
  const Members& members = *composed.members();
  const std::shared_ptr<arrow::DataType> type = composed.type().ToArrow();
  Members gathered;
  IndicesPtr positions;
  if (!members.offsets.empty()) {
    positions = GatherItems(members.offsets, {rows, count}, gathered.offsets);
  } else if (const auto* fixed = dynamic_cast<const arrow::FixedSizeListType*>(type.get())) {
    positions = GatherFixedItems(fixed->list_size(), {rows, count});
  } else {
    positions = Indices::Copy({rows, count});
  }
  gathered.columns = SelectRows(members.columns, positions);
  auto result = Vector::Compose(composed.type(), count, std::move(gathered));
  if (composed.validity() != nullptr) {
    GatherValues(Layout::kByte, composed.validity(), rows, count, result->mutable_validity());
  }
  return result;
}

}  // namespace tammar::internal
