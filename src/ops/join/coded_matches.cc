#include "ops/join/coded_matches.h"

#include <algorithm>

#include "core/cpu.h"

namespace tammar::internal {

std::optional<RowPairs> CodedMatches::Find(const Column& key, const JoinIndex& index) {
  if (!key.is_dictionary()) return std::nullopt;
  if (dictionary_.lock() != key.vector() || build_keys_.lock() != index.key(0)) {
    dictionary_ = key.vector();
    build_keys_ = index.key(0);
    rows_seen_ = 0;
    is_usable_.reset();
  }
  const size_t rows = key.size();
  rows_seen_ += rows;
  if (!is_usable_ && rows_seen_ > key.vector()->size()) {
    is_usable_ = LookUpEntries(key.vector(), index);
  }
  if (!is_usable_.value_or(false)) return std::nullopt;

  const auto build = Indices::Make(rows);
  GatherValues(Layout::kInt32, matches_.data(), key.indices()->data(), rows, build->data());
  Buffer scratch;
  auto* mask = scratch.Scratch<uint8_t>(rows);
  Vectorized([=, found = build->data()] {
    for (size_t row = 0; row < rows; ++row) mask[row] = found[row] != JoinIndex::kNoRow ? 1 : 0;
  });
  const auto probe = Indices::FromMask(mask, rows);
  return RowPairs{probe, probe->size() == rows ? build : build->Take(*probe)};
}

bool CodedMatches::LookUpEntries(const VectorPtr& entries, const JoinIndex& index) {
  // A longer chain comes from a key that repeats, so there is no need to follow it.
  constexpr int kLongestChain = 16;
  const Column key(entries);
  matches_.assign(key.size(), JoinIndex::kNoRow);
  const RowPairs chains = index.FindChains({&key, 1}, key.size());
  for (int depth = 0; depth < kLongestChain && chains.size() > 0; ++depth) {
    const RowPairs equal{Indices::Copy(*chains.probe), Indices::Copy(*chains.build)};
    index.KeepEqual({&key, 1}, equal);
    for (size_t i = 0; i < equal.size(); ++i) {
      uint32_t& match = matches_[(*equal.probe)[i]];
      if (match != JoinIndex::kNoRow) return false;
      match = (*equal.build)[i];
    }
    size_t kept = 0;
    for (size_t i = 0; index.links() != nullptr && i < chains.size(); ++i) {
      const uint32_t next = index.links()[(*chains.build)[i]];
      chains.probe->data()[kept] = (*chains.probe)[i];
      chains.build->data()[kept] = next;
      kept += next != JoinIndex::kNoRow ? 1 : 0;
    }
    chains.Truncate(kept);
  }
  return chains.size() == 0;
}

}  // namespace tammar::internal
