// What the operators that hold their input have in common.
#pragma once

#include <algorithm>

#include "graph/operator.h"
#include "graph/pending_input.h"

namespace tammar::internal {

/// Reserves `bytes`, and decides whether the holder gives them up. One that holds next to nothing
/// does not, since others have then overdrawn the budget and it could only thrash.
inline bool MustRelease(ChannelContext& context, Reservation& reservation, size_t bytes) {
  const size_t negligible = std::min(context.run().memory->limit() / 32, size_t{4} << 20);
  return context.Decide(!reservation.Resize(bytes) && bytes > negligible);
}

}  // namespace tammar::internal
