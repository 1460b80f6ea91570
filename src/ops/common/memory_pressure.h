// Memory accounting for the operators that buffer their input.
#pragma once

#include <algorithm>

#include "graph/context.h"

namespace tammar::internal {

/// Resizes `reservation` to `bytes`, and returns whether the operator must now spill or emit what
/// it holds. The answer goes through the lineage, so a replay gives the same one.
///
/// An operator that holds next to nothing is never told to. In that case others have used up the
/// budget, and releasing so little would only thrash.
inline bool MustRelease(ChannelContext& context, Reservation& reservation, size_t bytes) {
  constexpr size_t kNegligibleBytes = size_t{4} << 20;
  constexpr size_t kNegligibleShare = 32;
  const size_t negligible =
      std::min(context.run().memory->limit() / kNegligibleShare, kNegligibleBytes);
  const bool is_granted = reservation.Resize(bytes);
  return context.Decide(!is_granted && bytes > negligible);
}

}  // namespace tammar::internal
