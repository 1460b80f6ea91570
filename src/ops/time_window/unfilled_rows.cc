#include "ops/time_window/unfilled_rows.h"

#include <algorithm>

#include "ops/common/column_access.h"
#include "ops/common/row_order.h"

namespace tammar::internal {

UnfilledRows::UnfilledRows(const SchemaPtr& schema, const std::vector<size_t>& columns,
                           RunContext& run, MemoryMeter& meter)
    : schema_(schema), run_(run), reservation_(*run.memory, meter) {
  std::vector<Field> fields = schema->fields();
  for (const size_t column : columns) {
    gaps_.push_back({column, ColumnBuilder((*schema)[column].type)});
    fields.push_back({Cat("#gap of ", column), TypeId::kUInt32});
  }
  stored_schema_ = MakeSchema(std::move(fields));
}

size_t UnfilledRows::bytes() const {
  size_t bytes = 0;
  for (const Gaps& gaps : gaps_) {
    bytes += gaps.found.bytes() +
             (gaps.open_gap_of_key.size() + gaps.value_of_gap.size()) * sizeof(uint32_t);
  }
  return bytes;
}

void UnfilledRows::Close(const Batch& rows, std::span<const uint32_t> keys) {
  for (Gaps& gaps : gaps_) {
    const Column& values = rows.columns[gaps.column];
    std::vector<uint32_t> closing;
    for (uint32_t row = 0; has_open_gaps() && row < rows.rows; ++row) {
      if (keys[row] >= gaps.open_gap_of_key.size() || !values.IsValid(row)) continue;
      const uint32_t gap = gaps.open_gap_of_key[keys[row]];
      if (gap == kNoRow) continue;
      gaps.open_gap_of_key[keys[row]] = kNoRow;
      gaps.value_of_gap[gap] = gaps.found.size() + closing.size();
      closing.push_back(row);
      --open_gaps_;
    }
    gaps.found.Append(values, closing);
  }
}

Column UnfilledRows::GapsOfNulls(const Column& values, std::span<const uint32_t> keys, Gaps& gaps) {
  const size_t key_count = size_t{std::ranges::max(keys)} + 1;
  gaps.open_gap_of_key.resize(std::max(key_count, gaps.open_gap_of_key.size()), kNoRow);
  const auto numbers = Vector::Make(TypeId::kUInt32, keys.size());
  for (size_t row = 0; row < keys.size(); ++row) {
    uint32_t& gap = gaps.open_gap_of_key[keys[row]];
    if (gap == kNoRow && !values.IsValid(row)) {
      gap = gaps.value_of_gap.size();
      gaps.value_of_gap.push_back(kNoRow);
      ++open_gaps_;
    }
    numbers->mutable_values<int64_t>()[row] = values.IsValid(row) ? kNoRow : gap;
  }
  return Column(numbers);
}

void UnfilledRows::Add(Batch rows, std::span<const uint32_t> keys) {
  if (is_empty()) bound_ = MarkOfRow(rows, 0);
  for (Gaps& gaps : gaps_) {
    rows.columns.push_back(GapsOfNulls(rows.columns[gaps.column], keys, gaps));
  }
  rows.schema = stored_schema_;
  rows_.Append(rows);
  rows_.Seal();
  if (reservation_.Resize(rows_.bytes())) return;
  if (!file_) file_ = run_.NewSpillFile();
  rows_.Spill(file_);
  reservation_.Resize(0);
}

Batch UnfilledRows::Release() {
  Batch rows = rows_.TakeFirst();
  reservation_.Resize(rows_.bytes());
  std::vector<uint32_t> sources(rows.rows);
  for (size_t i = 0; i < gaps_.size(); ++i) {
    Gaps& gaps = gaps_[i];
    if (!gaps.values) gaps.values = gaps.found.Finish();
    for (size_t row = 0; row < rows.rows; ++row) {
      const int64_t gap = rows.columns[schema_->size() + i].At<int64_t>(row);
      sources[row] = gap == kNoRow ? kNoRow : gaps.value_of_gap[gap];
    }
    rows.columns[gaps.column] = TakeOr(Column(gaps.values), sources, rows.columns[gaps.column]);
    if (is_empty()) gaps = {gaps.column, ColumnBuilder(gaps.found.type())};
  }
  if (is_empty()) {
    open_gaps_ = 0;
    file_.reset();
  }
  rows.columns.resize(schema_->size());
  rows.schema = schema_;
  bound_ = MarkOfRow(rows, rows.rows - 1);
  return rows;
}

}  // namespace tammar::internal
