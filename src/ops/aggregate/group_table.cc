#include "ops/aggregate/group_table.h"

#include <algorithm>
#include <array>

#include "core/comparable.h"
#include "core/cpu.h"
#include "core/hash.h"
#include "ops/common/column_access.h"
#include "ops/sort/row_compare.h"

namespace tammar::internal {
namespace {

constexpr uint32_t kUnknownGroup = UINT32_MAX;
constexpr size_t kMaxGroups = size_t{1} << 31;
constexpr size_t kMaxCodeCombinations = size_t{1} << 18;
// The dense index is tried again whenever the table has grown by this factor.
constexpr size_t kDenseTrialGrowth = 4;

// Sets differs[i] if the key of rows[i] is not the key of its group.
template <class T>
void FlagDiffering(const Column& key, const ColumnBuilder& stored, const uint32_t* ids,
                   std::span<const uint32_t> rows, uint8_t* differs) {
  const T* values = stored.values<T>();
  const uint8_t* validity = stored.validity();
  if constexpr (std::is_same_v<T, StringView>) {
    PrefetchStrings({values, stored.size()}, rows.size(), [=](size_t i) { return ids[rows[i]]; });
  }
  if (validity == nullptr && key.vector()->validity() == nullptr) {
    WithValues<T>(key, [=](auto at) {
      for (size_t i = 0; i < rows.size(); ++i) {
        differs[i] |= !SqlEqual(at(rows[i]), values[ids[rows[i]]]);
      }
    });
    return;
  }
  for (size_t i = 0; i < rows.size(); ++i) {
    const uint32_t group = ids[rows[i]];
    const bool is_valid = key.IsValid(rows[i]);
    differs[i] |= is_valid != (validity == nullptr || validity[group] != 0) ||
                  (is_valid && !SqlEqual(key.At<T>(rows[i]), values[group]));
  }
}

// Whether enough of the first rows repeat the row before them to repay finding the runs.
bool HasRuns(std::span<const Column> keys) {
  constexpr size_t kSample = 64;
  if (keys[0].size() < kSample) return false;
  std::array<uint8_t, kSample> changes;
  FlagChanges(keys, kSample, changes.data());
  return std::ranges::count(changes, 0) >= static_cast<ptrdiff_t>(kSample / 3);
}

}  // namespace

GroupTable::GroupTable(std::span<const Type> types, bool collide) : collide_(collide) {
  for (const Type& type : types) {
    keys_.emplace_back(ComparableType(type));
    originals_.emplace_back();
    if (NeedsComparableForm(type)) originals_.back().emplace(type);
  }
  if (types.size() == 1 && DenseIndex::Supports(types[0]) && !collide) ascending_.emplace();
}

size_t GroupTable::key_bytes() const {
  size_t bytes = 0;
  for (const ColumnBuilder& key : keys_) bytes += key.bytes();
  for (const auto& original : originals_) bytes += original ? original->bytes() : 0;
  return bytes;
}

size_t GroupTable::bytes() const {
  return key_bytes() + (dense_ ? dense_->bytes() : hashed_.bytes());
}

std::vector<Column> GroupTable::ComparableKeys() const {
  std::vector<Column> columns;
  columns.reserve(keys_.size());
  for (const ColumnBuilder& key : keys_) {
    columns.emplace_back(
        Vector::Borrow(key.type(), key.size(), key.values<void>(), key.validity(), nullptr));
  }
  return columns;
}

std::vector<Column> GroupTable::TakeKeys() {
  std::vector<Column> columns;
  for (size_t k = 0; k < keys_.size(); ++k) {
    columns.emplace_back((originals_[k] ? *originals_[k] : keys_[k]).Finish());
  }
  return columns;
}

const uint32_t* GroupTable::Assign(std::span<const Column> keys) {
  const size_t rows = keys[0].size();
  if (size_ + rows > kMaxGroups) {
    Fail(Fault::kResources, "one thread cannot hold more than ", kMaxGroups,
         " groups: set a memory_limit, so that they spill");
  }
  auto* ids = ids_.Scratch<uint32_t>(rows);
  fresh_.Scratch<uint32_t>(rows);
  fresh_count_ = 0;
  if (rows == 0) return ids;
  std::vector<Column> comparable;
  for (const Column& key : keys) comparable.push_back(ComparableForm(key));
  if (size_ >= next_dense_trial_) TryDenseIndex();
  const bool is_hashed = !ascending_ && !dense_;
  if (is_hashed && PrepareCodeCache(comparable)) {
    AssignByCodes(comparable, ids);
  } else if (is_hashed && HasRuns(comparable)) {
    AssignByRuns(comparable, ids);
  } else {
    LookUp(comparable, ids);
  }
  for (size_t k = 0; k < keys.size(); ++k) {
    if (originals_[k]) originals_[k]->Append(keys[k], fresh_rows());
  }
  return ids;
}

bool GroupTable::PrepareCodeCache(std::span<const Column> keys) {
  CodeCache wanted;
  size_t combinations = 1;
  for (const Column& key : keys) {
    if (!key.is_constant() && !key.is_dictionary()) return false;
    // Columns from one side of a join share their codes, which then count once.
    const auto owner = std::ranges::find(keys, key.indices(), &Column::indices);
    const bool adds_codes = !key.is_constant() && &*owner == &key;
    wanted.owners.push_back(key.is_constant() ? -1 : owner - keys.begin());
    wanted.dictionaries.push_back(key.vector());
    wanted.strides.push_back(adds_codes ? static_cast<uint32_t>(combinations) : 0);
    if (adds_codes) combinations *= key.vector()->size();
    if (combinations > kMaxCodeCombinations) return false;
  }
  if (wanted.dictionaries != cache_.dictionaries || wanted.owners != cache_.owners) {
    wanted.groups = std::move(cache_.groups);
    wanted.groups.assign(combinations, kUnknownGroup);
    cache_ = std::move(wanted);
  }
  return true;
}

void GroupTable::AssignByCodes(std::span<const Column> keys, uint32_t* ids) {
  const size_t rows = keys[0].size();
  auto* codes = codes_.Scratch<uint32_t>(rows);
  std::fill_n(codes, rows, 0);
  for (size_t k = 0; k < keys.size(); ++k) {
    if (cache_.strides[k] == 0) continue;
    Vectorized([=, own = keys[k].indices()->data(), stride = cache_.strides[k]] {
      for (size_t i = 0; i < rows; ++i) codes[i] += own[i] * stride;
    });
  }
  uint32_t* groups = cache_.groups.data();
  GatherValues(Layout::kInt32, groups, codes, rows, ids);
  // kUnknownGroup has all bits set, and a real group never has the top one.
  const uint32_t all_bits = Vectorized([=] {
    uint32_t bits = 0;
    for (size_t i = 0; i < rows; ++i) bits |= ids[i];
    return bits;
  });
  if (all_bits != kUnknownGroup) return;

  const auto unknown = Indices::Make(rows);
  size_t count = 0;
  for (uint32_t row = 0; row < rows; ++row) {
    if (groups[codes[row]] != kUnknownGroup) continue;
    groups[codes[row]] = 0;  // Any known group, so that the combination is looked up only once.
    unknown->data()[count] = row;
    ++count;
  }
  unknown->Truncate(count);
  const uint32_t* found = LookUpRows(keys, unknown);
  for (size_t i = 0; i < count; ++i) groups[codes[(*unknown)[i]]] = found[i];
  GatherValues(Layout::kInt32, groups, codes, rows, ids);
}

void GroupTable::AssignByRuns(std::span<const Column> keys, uint32_t* ids) {
  const size_t rows = keys[0].size();
  auto* changes = reinterpret_cast<uint8_t*>(codes_.Scratch<uint32_t>(rows));
  FlagChanges(keys, rows, changes);
  const uint32_t* found = LookUpRows(keys, Indices::FromMask(changes, rows));
  for (size_t row = 0, runs = 0; row < rows; ++row) {
    runs += changes[row];
    ids[row] = found[runs - 1];
  }
}

const uint32_t* GroupTable::LookUpRows(std::span<const Column> keys, const IndicesPtr& rows) {
  auto* ids = some_ids_.Scratch<uint32_t>(rows->size());
  LookUp(SelectRows(keys, rows), ids);
  for (uint32_t& row : std::span(fresh_.as<uint32_t>(), fresh_count_)) row = (*rows)[row];
  return ids;
}

void GroupTable::LookUp(std::span<const Column> keys, uint32_t* ids) {
  if (ascending_) {
    const auto added = ascending_->Assign(*keys[0].Flat(), keys_[0], ids, fresh_.as<uint32_t>());
    if (added) {
      AddGroups(keys, *added);
      return;
    }
    ascending_.reset();
    TryDenseIndex();
    if (!dense_) FillHashIndex();
  }
  if (dense_) {
    const auto added = dense_->Assign(*keys[0].Flat(), size_, ids, fresh_.as<uint32_t>());
    if (added) {
      AddGroups(keys, *added);
      return;
    }
    FillHashIndex();
  }
  LookUpByHash(keys, ids);
}

void GroupTable::LookUpByHash(std::span<const Column> keys, uint32_t* ids) {
  const size_t rows = keys[0].size();
  auto* hashes = hashes_.Scratch<uint64_t>(rows);
  HashRows(keys, rows, hashes, collide_);
  hashed_.Reserve(size_ + rows);
  HashIndex::Outcome outcome{ids, slots_.Scratch<uint32_t>(rows), fresh_.as<uint32_t>(),
                             matching_.Scratch<uint32_t>(rows)};
  hashed_.Probe({hashes, rows}, size_, outcome);
  while (true) {
    AddGroups(keys, outcome.fresh_count);
    const size_t left = KeepDiffering(keys, ids, {outcome.matching, outcome.matching_count});
    if (left == 0) return;
    outcome.fresh += outcome.fresh_count;
    hashed_.ProbeFurther(hashes, {outcome.matching, left}, size_, outcome);
  }
}

size_t GroupTable::KeepDiffering(std::span<const Column> keys, const uint32_t* ids,
                                 std::span<uint32_t> rows) {
  auto* differs = mask_.Scratch<uint8_t>(rows.size());
  std::memset(differs, 0, rows.size());
  for (size_t k = 0; k < keys.size(); ++k) {
    VisitLayout(keys[k].type().layout(),
                [&]<class T>() { FlagDiffering<T>(keys[k], keys_[k], ids, rows, differs); });
  }
  if (std::memchr(differs, 1, rows.size()) == nullptr) return 0;
  size_t count = 0;
  for (size_t i = 0; i < rows.size(); ++i) {
    if (differs[i] == 0) continue;
    rows[count] = rows[i];
    ++count;
  }
  return count;
}

void GroupTable::AddGroups(std::span<const Column> keys, size_t count) {
  if (count == 0) return;
  for (size_t k = 0; k < keys.size(); ++k) {
    keys_[k].Append(keys[k], {fresh_.as<uint32_t>() + fresh_count_, count});
  }
  fresh_count_ += count;
  size_ += count;
}

VectorPtr GroupTable::OnlyKey() const {
  const ColumnBuilder& key = keys_[0];
  return Vector::Borrow(key.type(), size_, key.values<void>(), key.validity(), nullptr);
}

// Keys that looked sparse at first may fill their range as more of them come.
void GroupTable::TryDenseIndex() {
  const auto ids = Indices::Make(size_);
  const auto fresh = Indices::Make(size_);
  dense_.emplace();
  const std::optional<size_t> added = dense_->Assign(*OnlyKey(), 0, ids->data(), fresh->data());
  if (added) {
    hashed_ = {};
    next_dense_trial_ = SIZE_MAX;
  } else {
    dense_.reset();
    next_dense_trial_ = kDenseTrialGrowth * size_;
  }
}

void GroupTable::FillHashIndex() {
  constexpr size_t kFirstTrial = size_t{1} << 15;
  dense_.reset();
  next_dense_trial_ = std::max(kFirstTrial, kDenseTrialGrowth * size_);
  std::vector<uint64_t> hashes(size_);
  const Column key(OnlyKey());
  HashRows({&key, 1}, size_, hashes.data());
  hashed_.Fill(hashes);
}

}  // namespace tammar::internal
