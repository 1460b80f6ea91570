#include "expr/time_zone.h"

#include <arrow/vendored/datetime.h>

#include <mutex>
#include <unordered_map>

#include "core/ascii.h"
#include "expr/calendar.h"
#include "expr/infinity.h"
#include "expr/kernel.h"
#include "expr/scanner.h"

namespace tammar::internal {
namespace {

namespace tz = arrow_vendored::date;

// Names that Java and ICU know, and the zone database does not. Each is a place, with its summer
// time, and not the offset that the same letters may mean elsewhere.
constexpr std::pair<const char*, const char*> kZoneAliases[] = {
    {"act", "australia/darwin"},
    {"aet", "australia/sydney"},
    {"agt", "america/argentina/buenos_aires"},
    {"art", "africa/cairo"},
    {"ast", "america/anchorage"},
    {"bet", "america/sao_paulo"},
    {"bst", "asia/dhaka"},
    {"cat", "africa/maputo"},
    {"cnt", "america/st_johns"},
    {"cst", "america/chicago"},
    {"ctt", "asia/shanghai"},
    {"eat", "africa/nairobi"},
    {"ect", "europe/paris"},
    {"iet", "america/indiana/indianapolis"},
    {"ist", "asia/kolkata"},
    {"jst", "asia/tokyo"},
    {"mit", "pacific/apia"},
    {"net", "asia/yerevan"},
    {"nst", "pacific/auckland"},
    {"plt", "asia/karachi"},
    {"pnt", "america/phoenix"},
    {"prt", "america/puerto_rico"},
    {"pst", "america/los_angeles"},
    {"sst", "pacific/guadalcanal"},
    {"vst", "asia/ho_chi_minh"},
    {"canada/east-saskatchewan", "america/regina"},
    {"us/pacific-new", "america/los_angeles"},
};

// The database lists the transitions of a rule that never ends only up to the end of this year.
constexpr int64_t kLastListedYear = 2037;
constexpr int64_t kEndOfListedYears = 2'145'916'800;

// Maps a later time to the last listed year with the same calendar, in which the transitions fall
// on the same dates.
int64_t WithinListedYears(int64_t seconds) {
  const int64_t days = seconds / kSecondsPerDay;
  CivilDate date = ToCivil(days);
  const int64_t february = DaysInMonth(date.year, 2);
  date.year = kLastListedYear;
  while (DaysInMonth(date.year, 2) != february || (days - ToDays(date)) % 7 != 0) --date.year;
  return ToDays(date) * kSecondsPerDay + seconds % kSecondsPerDay;
}

// Returns the offset in seconds of a name such as +05:30, UTC-8 or GMT+0100.
std::optional<int64_t> FixedOffsetOf(std::string_view name) {
  Scanner scanner(name);
  if (!scanner.TakeWord("UTC")) scanner.TakeWord("GMT");
  if (scanner.peek() != '+' && scanner.peek() != '-') return std::nullopt;
  const std::optional<int64_t> offset = scanner.TakeUtcOffset();
  if (!offset || !scanner.done() || std::abs(*offset) >= kSecondsPerDay || *offset % 60 != 0) {
    return std::nullopt;
  }
  return offset;
}

int64_t WholeSecondsOf(int64_t ticks, TimeUnit unit) {
  // A constant is cheap to divide by.
  if (unit == TimeUnit::kMicro) return FloorDivide(ticks, kMicrosPerSecond);
  constexpr int64_t kRoomToShift = int64_t{1} << 62;
  return std::clamp(FloorDivide(ticks, TicksPerSecond(unit)), -kRoomToShift, kRoomToShift);
}

int64_t PlusSeconds(int64_t ticks, int64_t seconds, TimeUnit unit) {
  if (!IsFiniteTime(ticks)) return ticks;
  return IfFiniteTime<int64_t>(Int128{ticks} + seconds * TicksPerSecond(unit)).value_or(ticks);
}

}  // namespace

// The transitions of one zone, copied out of Arrow's time zone library, whose own lookup builds a
// string on each call. Time is cut into slots of equal length, and a table gives the first period
// that overlaps each slot, so a lookup takes a shift and seldom more than two comparisons.
class TimeZone::Rules {
 public:
  /// Thread-safe. Null for an unknown name.
  static const Rules* Find(std::string_view name) {
    static auto& all = *new ByName(ListZones());
    const auto found = all.find(AsciiLower(name));
    if (found == all.end()) return nullptr;
    Rules& rules = *found->second;
    std::call_once(rules.loaded_, &Rules::Load, &rules);
    return &rules;
  }

  explicit Rules(const tz::time_zone& source) : source_(source) {}

  const std::string& name() const { return source_.name(); }

  int64_t OffsetAt(int64_t seconds) const {
    if (seconds >= kEndOfListedYears && repeats_) seconds = WithinListedYears(seconds);
    if (seconds < periods_.front().end) return periods_.front().offset;
    const uint64_t slot = static_cast<uint64_t>(seconds - periods_.front().end) >> kSlotBits;
    if (slot >= first_periods_.size()) return periods_.back().offset;
    const Period* period = &periods_[first_periods_[slot]];
    while (seconds >= period->end) ++period;
    return period->offset;
  }

 private:
  using ByName = std::unordered_map<std::string, std::shared_ptr<Rules>>;
  struct Period {
    int64_t end;
    int64_t offset;
  };
  // A slot has 48 days, so it seldom holds more than one change.
  static constexpr int kSlotBits = 22;

  static ByName ListZones() {
    ByName all;
    try {
      for (const tz::time_zone& zone : tz::get_tzdb().zones) {
        all.emplace(AsciiLower(zone.name()), std::make_shared<Rules>(zone));
      }
    } catch (const std::runtime_error& error) {
      Fail(Fault::kQuery, "cannot read the database of time zones: ", error.what());
    }
    for (const auto& [alias, place] : kZoneAliases) {
      if (const auto found = all.find(place); found != all.end()) all.emplace(alias, found->second);
    }
    return all;
  }

  void Load() {
    constexpr int64_t kYearSeconds = 365 * kSecondsPerDay;
    constexpr int64_t kReach = 1000 * kYearSeconds;
    try {
      for (int64_t at = -kReach; at < kReach; at = periods_.back().end) {
        const tz::sys_info info = source_.get_info(tz::sys_seconds(std::chrono::seconds(at)));
        if (!periods_.empty() && periods_.back().offset == info.offset.count()) periods_.pop_back();
        periods_.push_back({info.end.time_since_epoch().count(), info.offset.count()});
      }
    } catch (const std::runtime_error& error) {
      Fail(Fault::kQuery, "cannot read the time zone '", name(), "': ", error.what());
    }
    periods_.back().end = INT64_MAX;
    if (periods_.size() == 1) return;
    const int64_t last_change = periods_[periods_.size() - 2].end;
    repeats_ = last_change >= kEndOfListedYears - kYearSeconds && last_change < kEndOfListedYears;
    uint16_t period = 0;
    for (int64_t at = periods_.front().end; at <= last_change; at += int64_t{1} << kSlotBits) {
      while (at >= periods_[period].end) ++period;
      first_periods_.push_back(period);
    }
  }

  const tz::time_zone& source_;
  std::once_flag loaded_;
  std::vector<Period> periods_;
  // The first period of each slot, from the first transition to the last.
  std::vector<uint16_t> first_periods_;
  // Whether transitions continue after the listed years.
  bool repeats_ = false;
};

std::optional<TimeZone> TimeZone::Find(std::string_view name) {
  TimeZone zone;
  if (EqualsIgnoringCase(name, "UTC")) return zone;
  if (const std::optional<int64_t> offset = FixedOffsetOf(name)) {
    zone.offset_ = *offset;
    return zone;
  }
  zone.rules_ = Rules::Find(name);
  return zone.rules_ != nullptr ? std::optional(zone) : std::nullopt;
}

TimeZone TimeZone::Named(std::string_view name) {
  const std::optional<TimeZone> zone = Find(name);
  if (!zone) Fail(Fault::kQuery, "unknown time zone '", name, '\'');
  return *zone;
}

TimeZone TimeZone::Of(const Type& type) {
  const std::string zone = type.zone();
  return zone.empty() ? TimeZone() : Named(zone);
}

std::string TimeZone::name() const {
  if (rules_ != nullptr) return rules_->name();
  if (offset_ == 0) return "UTC";
  return FormatUtcOffset(offset_) + (offset_ % 3600 == 0 ? ":00" : "");
}

int64_t TimeZone::OffsetAt(int64_t seconds) const {
  return rules_ != nullptr ? rules_->OffsetAt(seconds) : offset_;
}

int64_t TimeZone::ToLocal(int64_t instant, TimeUnit unit) const {
  return PlusSeconds(instant, OffsetAt(WholeSecondsOf(instant, unit)), unit);
}

int64_t TimeZone::FromLocal(int64_t local, TimeUnit unit) const {
  const int64_t seconds = WholeSecondsOf(local, unit);
  // The offset of a day later is right unless a change lies between; then the earlier one is found.
  const int64_t guess = seconds - OffsetAt(seconds + kSecondsPerDay);
  return PlusSeconds(local, -OffsetAt(guess), unit);
}

Column ToLocalTime(const Column& instants, const std::string& zone) {
  const TimeUnit unit = instants.type().unit();
  const TimeZone clocks = TimeZone::Named(zone);
  if (clocks.is_utc()) return Reinterpret(instants, Type::Timestamp(unit));
  return MapRows(Type::Timestamp(unit), {&instants, 1},
                 [=](int64_t instant) { return clocks.ToLocal(instant, unit); });
}

Column FromLocalTime(const Column& local, const std::string& zone) {
  const TimeUnit unit = local.type().unit();
  const TimeZone clocks = TimeZone::Named(zone);
  if (clocks.is_utc()) return Reinterpret(local, Type::Timestamp(unit, zone));
  return MapRows(Type::Timestamp(unit, zone), {&local, 1},
                 [=](int64_t shown) { return clocks.FromLocal(shown, unit); });
}

std::optional<int64_t> InstantOf(int64_t local, TimeUnit unit, std::string_view zone) {
  const std::optional<TimeZone> clocks = TimeZone::Find(zone);
  return clocks ? std::optional(clocks->FromLocal(local, unit)) : std::nullopt;
}

}  // namespace tammar::internal
