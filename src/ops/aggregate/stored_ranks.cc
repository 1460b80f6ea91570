#include "ops/aggregate/stored_ranks.h"

#include "core/comparable.h"
#include "ops/common/column_access.h"
#include "ops/sort/row_compare.h"

namespace tammar::internal {

StoredRanks::StoredRanks(const Type& value_type, RunContext& run)
    : RankedGroups(value_type, 1),
      run_(run),
      file_(run.NewSpillFile()),
      schema_(MakeSchema({{"value", value_type}, {"rank", TypeId::kInt64}})),
      selected_(value_type) {}

void StoredRanks::Append(const Column& values, const Column* counts) {
  if (values.size() == 0 || !values.IsValid(0)) return;
  const Column key = ComparableForm(values);
  std::vector<uint8_t> is_new(values.size());
  FlagChanges({&key, 1}, values.size(), is_new.data());
  if (size_ > 0) {
    const SortOrder ascending;
    is_new[0] = CompareRows({&key, 1}, 0, {&last_key_, 1}, 0, {&ascending, 1}) != 0;
  }
  last_key_ = key.Slice(values.size() - 1, 1);
  std::vector<uint32_t> rows;
  std::vector<size_t> ranks;
  for (uint32_t row = 0; row < values.size() && values.IsValid(row); ++row) {
    if (is_new[row] != 0) {
      rows.push_back(row);
      ranks.push_back(size_);
    }
    size_ += counts != nullptr ? counts->At<int64_t>(row) : 1;
  }
  if (rows.empty()) return;
  const Column starts =
      GenerateColumn<int64_t>(TypeId::kInt64, ranks.size(), [&](size_t i) { return ranks[i]; });
  blocks_.push_back(
      file_->Write(Batch{schema_, {values.Select(Indices::Copy(rows)), starts}, rows.size()}));
  first_ranks_.push_back(ranks[0]);
}

void StoredRanks::Load(size_t block) {
  if (loaded_ == block) return;
  run_.CheckCancelled();
  block_ = file_->Read(blocks_[block]);
  loaded_ = block;
}

Column StoredRanks::ColumnAt(size_t rank) {
  Load(std::ranges::upper_bound(first_ranks_, rank) - first_ranks_.begin() - 1);
  const std::span starts(block_.columns[1].vector()->values<size_t>(), block_.rows);
  return block_.columns[0].Slice(std::ranges::upper_bound(starts, rank) - starts.begin() - 1, 1);
}

uint32_t StoredRanks::RowAt(size_t rank) {
  selected_.Append(ColumnAt(rank));
  return selected_.size() - 1;
}

Column StoredRanks::Values() {
  Column values(selected_.Finish());
  selected_.Append(values);
  return values;
}

void StoredRanks::VisitRuns(const std::function<void(Run)>& visit) {
  for (size_t block = 0; block < blocks_.size(); ++block) {
    Load(block);
    const Column starts = block_.columns[1];
    const size_t block_end = block + 1 < blocks_.size() ? first_ranks_[block + 1] : size_;
    for (size_t i = 0; i < starts.size(); ++i) {
      const size_t end = i + 1 < starts.size() ? starts.At<size_t>(i + 1) : block_end;
      visit({starts.At<size_t>(i), end - starts.At<size_t>(i)});
    }
  }
}

}  // namespace tammar::internal
