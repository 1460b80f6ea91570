#include "ops/spill/spill_rounds.h"

namespace tammar::internal {

void SpillRounds::Write(const Batch& batch, std::span<const Column> keys) {
  if (!written_) written_.emplace(run_, current_.level + 1);
  written_->Add(batch, keys);
}

bool SpillRounds::OpenNext() {
  if (written_) {
    written_->Flush();
    for (size_t number = 0; number < SpillPartitions::kCount; ++number) {
      SpillableRows rows = written_->Take(number);
      if (rows.rows() > 0) waiting_.push_back({current_.level + 1, std::move(rows)});
    }
    written_.reset();
  }
  if (waiting_.empty()) return false;
  current_ = std::move(waiting_.back());
  waiting_.pop_back();
  return true;
}

}  // namespace tammar::internal
