// The rows of one partition, and the variables that a match has assigned to them.
#pragma once

#include <algorithm>

#include "ops/pattern/row_store.h"

namespace tammar::internal::pattern {

/// The rows of a partition that are still kept. Their positions count from its very first row.
struct KeptRows {
  Slots slots;
  int64_t first = 0;

  int64_t end() const { return first + static_cast<int64_t>(slots.size()); }
  Slot At(int64_t position) const {
    const auto index = static_cast<uint64_t>(position - first);
    return index < slots.size() ? slots[index] : kNoRow;
  }
};

/// The variable that a row was matched as.
struct Label {
  uint16_t variable = 0;
  bool is_excluded = false;
};

/// A match, or as much of one as has been found. Its rows are identified by their offset from
/// `start`.
class MatchPath {
 public:
  /// An aggregate's state over the rows before `length`.
  struct Checkpoint {
    size_t length;
    std::vector<Column> state;
  };

  /// `variables` must outlive it.
  explicit MatchPath(const Variables& variables)
      : variables_(variables), members_(variables.names.size()) {}

  size_t size() const { return labels_.size(); }
  size_t bytes() const {
    constexpr size_t kBytesPerSet = 3 * sizeof(void*);
    return size() * (sizeof(Label) + sizeof(uint32_t)) + members_.size() * kBytesPerSet;
  }
  const Label& operator[](size_t offset) const { return labels_[offset]; }

  void Add(Label label) {
    for (const uint32_t set : variables_.sets_of[label.variable]) members_[set].push_back(size());
    labels_.push_back(label);
  }

  void Truncate(size_t length) {
    for (; labels_.size() > length; labels_.pop_back()) {
      for (const uint32_t set : variables_.sets_of[labels_.back().variable]) {
        members_[set].pop_back();
      }
    }
    for (auto& [owner, saved] : checkpoints_) {
      while (!saved.empty() && saved.back().length > length) saved.pop_back();
    }
  }

  /// How many of the first `length` rows are in `set`.
  size_t Count(uint32_t set, size_t length) const {
    if (set == Variables::kAllRows) return length;
    const std::vector<uint32_t>& rows = members_[set];
    return length == size() ? rows.size() : std::ranges::lower_bound(rows, length) - rows.begin();
  }

  /// The offset of the set's row number `index`.
  size_t Member(uint32_t set, size_t index) const {
    return set == Variables::kAllRows ? index : members_[set][index];
  }

  /// Returns the offset of the row that `row` points at, while the last of the first `length` rows
  /// is the current one. It may lie outside the match.
  std::optional<int64_t> Find(const RowPointer& row, size_t length) const {
    const size_t count = Count(row.set, row.is_final ? size() : length);
    const auto skipped = static_cast<size_t>(row.skipped);
    if (skipped >= count) return std::nullopt;
    const size_t member = Member(row.set, row.from_first ? skipped : count - 1 - skipped);
    return static_cast<int64_t>(member) + row.moved;
  }

  Slot Locate(const RowPointer& row, size_t length, const KeptRows& rows) const {
    const std::optional<int64_t> offset = Find(row, length);
    return offset ? rows.At(start + *offset) : kNoRow;
  }

  /// The checkpoints of one term, by ascending length. Truncate drops those that no longer hold.
  std::vector<Checkpoint>& CheckpointsOf(const Term& owner) { return checkpoints_[&owner]; }

  int64_t start = 0;
  /// The match's number within its partition, from 1.
  int64_t number = 1;

 private:
  const Variables& variables_;
  std::vector<Label> labels_;
  std::vector<std::vector<uint32_t>> members_;
  std::map<const Term*, std::vector<Checkpoint>> checkpoints_;
};

}  // namespace tammar::internal::pattern
