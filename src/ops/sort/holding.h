// What the operators that hold their input have in common.
#pragma once

#include <algorithm>

#include "graph/operator.h"

namespace tammar::internal {

/// Hands out a pushed batch in pieces, so that no step is long however large the batch.
class PendingInput {
 public:
  void Set(Batch batch) {
    batch_ = std::move(batch);
    taken_ = 0;
  }
  bool has_rows() const { return taken_ < batch_.rows; }

  Batch Take(size_t max_rows = size_t{1} << 14) {
    if (taken_ == 0 && batch_.rows <= max_rows) return std::exchange(batch_, {});
    const size_t count = std::min(max_rows, batch_.rows - taken_);
    Batch piece = batch_.Slice(taken_, count);
    taken_ += count;
    if (!has_rows()) Set({});
    return piece;
  }

 private:
  Batch batch_;
  size_t taken_ = 0;
};

/// Reserves `bytes`, and decides whether the holder gives them up. One that holds next to nothing
/// does not, since others have then overdrawn the budget and it could only thrash.
inline bool MustRelease(ChannelContext& context, Reservation& reservation, size_t bytes) {
  const size_t negligible = std::min(context.run().memory->limit() / 32, size_t{4} << 20);
  return context.Decide(!reservation.Resize(bytes) && bytes > negligible);
}

}  // namespace tammar::internal
