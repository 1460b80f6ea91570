#include "expr/calendar.h"

#include "core/ascii.h"

namespace tammar::internal {
namespace {

struct PartInfo {
  std::string_view names;
  Interval length;
};

// In the order of DatePart.
constexpr PartInfo kParts[] = {
    {" millennium millenniums millennia millenium mil mils ", {12'000, 0, 0}},
    {" century centuries cent c ", {1200, 0, 0}},
    {" decade decades dec decs ", {120, 0, 0}},
    {" year years yr yrs y ", {12, 0, 0}},
    {" quarter quarters ", {3, 0, 0}},
    {" month months mon mons ", {1, 0, 0}},
    {" week weeks w weekofyear ", {0, 7, 0}},
    {" day days d dayofmonth ", {0, 1, 0}},
    {" hour hours hr hrs h ", {0, 0, 3600 * kNanosPerSecond}},
    {" minute minutes min mins m ", {0, 0, 60 * kNanosPerSecond}},
    {" second seconds sec secs s ", {0, 0, kNanosPerSecond}},
    {" millisecond milliseconds ms msec msecs msecond mseconds ", {0, 0, 1'000'000}},
    {" microsecond microseconds us usec usecs usecond useconds ", {0, 0, 1000}},
    {" nanosecond nanoseconds ns ", {0, 0, 1}},
    {" dayofweek dow weekday "},
    {" isodow "},
    {" dayofyear doy "},
    {" isoyear "},
    {" yearweek "},
    {" era "},
    {" epoch "},
    {" julian jd "},
    {" timezone "},
    {" timezone_hour "},
    {" timezone_minute "},
};

}  // namespace

std::optional<DatePart> FindDatePart(std::string_view name) {
  if (name.find(' ') != std::string_view::npos) return std::nullopt;
  const std::string word = Cat(' ', AsciiLower(name), ' ');
  for (const PartInfo& part : kParts) {
    if (part.names.find(word) != std::string_view::npos)
      return static_cast<DatePart>(&part - kParts);
  }
  return std::nullopt;
}

Interval LengthOf(DatePart unit) { return kParts[static_cast<int>(unit)].length; }

}  // namespace tammar::internal
