#include "ops/aggregate/live_keys.h"

#include <algorithm>
#include <numeric>

#include "ops/common/batch_columns.h"
#include "ops/common/column_access.h"

namespace tammar::internal {

LiveKeys::LiveKeys(const Schema& input, std::span<const std::string> keys, const Settings& settings)
    : settings_(settings), columns_(input.IndicesOf(keys)) {
  std::vector<Type> types;
  for (const size_t column : columns_) types.push_back(input[column].type);
  if (!types.empty()) table_.emplace(types, settings.collide_hashes);
}

void LiveKeys::Assign(const Batch& batch, std::vector<uint32_t>& numbers) {
  if (numbers.size() + batch.rows >= kNoRow) {
    Fail(Fault::kResources, "one thread cannot hold more than ", kNoRow, " rows of open windows");
  }
  if (!table_) {
    numbers.resize(numbers.size() + batch.rows);
    return;
  }
  const uint32_t* found = table_->Assign(batch.Project(columns_, nullptr).columns);
  numbers.insert(numbers.end(), found, found + batch.rows);
}

void LiveKeys::Retain(std::span<uint32_t> numbers) {
  // The table is rebuilt only when most of it is unused, so keys that come back soon keep their
  // entries.
  constexpr size_t kSpareBatches = 4;
  if (size() <= 2 * numbers.size() + kSpareBatches * settings_.batch_rows) return;
  const std::vector<Column> keys = SelectRows(table_->TakeKeys(), Indices::Copy(numbers));
  table_.emplace(TypesOf(keys), settings_.collide_hashes);
  std::copy_n(table_->Assign(keys), numbers.size(), numbers.begin());
}

std::vector<Column> LiveKeys::Of(const Batch& batch) const {
  return ComparableForms(batch.Project(columns_, nullptr).columns);
}

std::vector<Column> LiveKeys::All() const {
  return table_ ? table_->ComparableKeys() : std::vector<Column>();
}

std::vector<std::vector<Column>> LiveKeys::Tables() const {
  if (!table_) return {};
  return {All()};
}

RowsByKey::RowsByKey(std::span<const uint32_t> numbers, size_t keys) : ends(keys) {
  if (keys == 1) {
    ends[0] = numbers.size();
    rows = Indices::Sequence(0, numbers.size());
    return;
  }
  uint32_t* next = ends.data();
  for (const uint32_t number : numbers) ++next[number];
  std::exclusive_scan(ends.begin(), ends.end(), ends.begin(), uint32_t{0});
  const auto sorted = Indices::Make(numbers.size());
  uint32_t* places = sorted->data();
  for (uint32_t row = 0; row < numbers.size(); ++row) places[next[numbers[row]]++] = row;
  rows = sorted;
}

}  // namespace tammar::internal
