#include "runtime/meter.h"

namespace tammar::internal {

void ChannelCounters::AddTo(OperatorActivity& sum) const {
  // Leave clears `entered_` before it adds to `nanos_`. Reading them the other way round ensures
  // that a call which ends meanwhile is not counted twice.
  std::chrono::nanoseconds time(nanos_);
  const std::chrono::nanoseconds entered(entered_);
  if (entered.count() != 0) {
    time += std::chrono::steady_clock::now().time_since_epoch() - entered;
    ++sum.calls;
  }
  sum.seconds += std::chrono::duration<double>(time).count();
  sum.rows += rows_;
  sum.bytes_spilled += spilled_;
}

OperatorActivity Meter::Read() const {
  OperatorActivity sum{
      .held_bytes = memory_.held, .peak_bytes = memory_.peak, .bytes_spilled = overflow_};
  for (const ChannelCounters& counters : channels_) counters.AddTo(sum);
  return sum;
}

}  // namespace tammar::internal
