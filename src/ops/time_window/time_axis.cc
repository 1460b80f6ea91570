#include "ops/time_window/time_axis.h"

#include <algorithm>

#include "expr/calendar.h"
#include "expr/kernel.h"
#include "expr/ticks.h"
#include "expr/time_zone.h"
#include "ops/common/column_access.h"

namespace tammar::internal {
namespace {

constexpr int64_t kMaxWindowsOfRow = 1'000'000;

int64_t Clamped(Int128 ticks) { return std::clamp<Int128>(ticks, INT64_MIN, INT64_MAX); }

// Converts `span` to ticks, and rounds in the way that leaves the same rows in a window.
int64_t TicksIn(TimeSpan span, std::string_view what, const TimeWindowOptions& options,
                const Type& type) {
  if (!span.is_nanos || type.is(TypeId::kUnknown) || type.is(TypeId::kNull)) return span.count;
  if (type.is_integer()) {
    Fail(Fault::kQuery, "a window's ", what, " must be a number, not a duration, since '",
         options.time, "' has the type ", type);
  }
  const int64_t tick = NanosOfTick(type);
  const bool has_rest = span.count % tick != 0;
  if (has_rest && options.kind == TimeWindowOptions::Kind::kHopping) {
    Fail(Fault::kQuery, "a window's ", what, " must be a whole number of the units of '",
         options.time, "', which has the type ", type);
  }
  return span.count / tick + (has_rest && options.kind == TimeWindowOptions::Kind::kSliding);
}

// The seconds by which the clocks of `zone` are ahead of UTC at an instant.
int64_t OffsetOf(const std::string& zone, int64_t seconds) {
  const Column instant =
      Value::Integer(Type::Timestamp(TimeUnit::kSecond, zone), seconds).Repeat(1);
  return ToLocalTime(instant, zone).At<int64_t>(0) - seconds;
}

}  // namespace

void CheckTimeType(const Field& time) {
  const Type& type = time.type;
  if (type.is_integer() || type.id() <= TypeId::kNull ||
      (type.id() >= TypeId::kDate && type.id() <= TypeId::kTimestamp)) {
    return;
  }
  Fail(Fault::kQuery, "a window needs a column of integers, dates, times or timestamps, and '",
       time.name, "' has the type ", type);
}

VectorPtr TicksOf(const Column& times, const std::string& name) {
  VectorPtr flat = times.Flat();
  if (HasNulls(*flat)) {
    Fail(Fault::kData, "a row whose '", name, "' is null lies in no window; filter such rows out");
  }
  const Layout layout = flat->type().layout();
  if (layout == Layout::kInt64) return Reinterpret(Column(flat), TypeId::kInt64).Flat();
  const auto ticks = Vector::Make(TypeId::kInt64, flat->size());
  auto* values = ticks->mutable_values<int64_t>();
  if (layout == Layout::kInt32) {
    std::copy_n(flat->values<int32_t>(), flat->size(), values);
  } else {
    for (size_t row = 0; row < flat->size(); ++row) {
      values[row] = Narrow<int64_t>(flat->values<Int128>()[row], "the time of a window's row");
    }
  }
  return ticks;
}

Column TimesOf(const VectorPtr& ticks, const Type& type) {
  if (type.layout() == Layout::kInt64) return Reinterpret(Column(ticks), type);
  const auto tick = [&](size_t row) { return ticks->values<int64_t>()[row]; };
  return type.layout() == Layout::kInt32 ? GenerateColumn<int32_t>(type, ticks->size(), tick)
                                         : GenerateColumn<Int128>(type, ticks->size(), tick);
}

WindowGrid::WindowGrid(const TimeWindowOptions& options, const Type& type) : type_(type) {
  const bool is_session = options.kind == TimeWindowOptions::Kind::kSession;
  size_ = TicksIn(options.size, is_session ? "timeout" : "size", options, type);
  if (options.kind != TimeWindowOptions::Kind::kHopping) return;
  hop_ = TicksIn(options.hop, "hop", options, type);
  if (type.id() > TypeId::kNull && (size_ - 1) / hop_ >= kMaxWindowsOfRow) {
    Fail(Fault::kQuery, "a window's size may be at most ", kMaxWindowsOfRow, " times its hop");
  }
  if (hop_ % (TicksPerSecond(type.unit()) * kSecondsPerDay) == 0) zone_ = type.zone();
}

void WindowGrid::FindPane(int64_t time) {
  Int128 first = FloorDivide(Int128{time} - size_, hop_) + 1;
  Int128 last = FloorDivide(time, hop_);
  if (!zone_.empty()) {
    while (End(first - 1) > time) --first;
    while (End(first) <= time) ++first;
    while (Start(last + 1) <= time) ++last;
    while (Start(last) > time) --last;
  }
  since_ = time;
  pane_ = {first, last, Clamped(std::min(End(first), Start(last + 1)) - 1)};
}

Int128 WindowGrid::Start(Int128 window) {
  return zone_.empty() ? window * hop_ : FirstInstantOf(window * hop_);
}

Int128 WindowGrid::End(Int128 window) {
  if (zone_.empty() || size_ % (TicksPerSecond(type_.unit()) * kSecondsPerDay) != 0) {
    return Start(window) + size_;
  }
  return FirstInstantOf(window * hop_ + size_);
}

int64_t WindowGrid::Bound(Int128 window) { return Clamped(Start(window)); }

int64_t WindowGrid::Label(Int128 window) {
  const Int128 start = Start(window);
  if (start < (type_.is(TypeId::kTime) ? 0 : RangeOf(type_).min)) {
    Fail(Fault::kData, "a window starts before the least value of the type ", type_,
         "; cast its time column to a type with room for that");
  }
  return start;
}

// Where the clocks show a midnight twice, the day begins at the first. Where they skip it, the day
// begins as they jump.
Int128 WindowGrid::FirstInstantOf(Int128 midnight) {
  constexpr size_t kMaxRemembered = size_t{1} << 16;
  constexpr Int128 kRoomToShift = Int128{1} << 62;
  if (const auto known = instants_.find(midnight); known != instants_.end()) return known->second;
  if (instants_.size() == kMaxRemembered) instants_.clear();
  const int64_t ticks = TicksPerSecond(type_.unit());
  const int64_t local = std::clamp(midnight / ticks, -kRoomToShift, kRoomToShift);
  const int64_t before = OffsetOf(zone_, local - kSecondsPerDay);
  const int64_t then = OffsetOf(zone_, local - before);
  const bool has_changed = then != before && OffsetOf(zone_, local - then) == then;
  const Int128 instant = midnight - Int128{has_changed ? then : before} * ticks;
  instants_[midnight] = instant;
  return instant;
}

}  // namespace tammar::internal
