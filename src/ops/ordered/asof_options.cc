// The checks and the description of an as-of join, which the planner needs before it runs.
#include <algorithm>
#include <cmath>

#include "expr/calendar.h"
#include "expr/cast.h"
#include "expr/print.h"
#include "expr/ticks.h"
#include "ops/join/right_columns.h"
#include "ops/ordered/asof_axis.h"

namespace tammar::internal {
namespace {

long double TicksOf(AsofOptions::Nanoseconds length, const Type& type) {
  if (type.is_numeric()) {
    Fail(Fault::kQuery, "the tolerance is a length of time, but the join is on ", type);
  }
  const int64_t tick = NanosOfTick(type);
  const int64_t whole_ticks = length.count / tick;
  return static_cast<long double>(whole_ticks);
}

Type SharedType(const ExprPtr& left, const Schema& left_schema, const ExprPtr& right,
                const Schema& right_schema) {
  const Type& a = left_schema.TypeOf(left->name);
  const Type& b = right_schema.TypeOf(right->name);
  const std::optional<Type> type = ComparisonType(a, b);
  if (!type) {
    Fail(Fault::kQuery, "an as-of join cannot compare ", ToSql(left), " (", a, ") with ",
         ToSql(right), " (", b, "); cast one of them");
  }
  return *type;
}

}  // namespace

AsofAxis::AsofAxis(const Type& type, const AsofOptions::Tolerance& tolerance)
    : is_float_(type.is_float()) {
  if (type.is(TypeId::kUnknown) || type.is(TypeId::kNull)) return;
  if (type.id() < TypeId::kInt8 || type.id() > TypeId::kDuration) {
    Fail(Fault::kQuery, "an as-of join is on numbers, dates or times, not on ", type);
  }
  const auto scale = static_cast<long double>(PowerOfTen(type.scale()));
  if (const auto* length = std::get_if<AsofOptions::Nanoseconds>(&tolerance)) {
    tolerance_ = length->count < 0 ? -1 : TicksOf(*length, type);
  } else if (const auto* whole = std::get_if<int64_t>(&tolerance)) {
    tolerance_ = *whole * scale;
  } else if (const auto* real = std::get_if<double>(&tolerance)) {
    // The double nearest to 0.29 is below it, yet must tolerate the decimal 0.29.
    constexpr long double kRoundingError = 0x1p-52;
    tolerance_ = is_float_ ? *real : *real * scale * (1 + kRoundingError);
  }
  if (tolerance_ && (std::isnan(*tolerance_) || *tolerance_ < 0)) {
    Fail(Fault::kQuery, "the tolerance of an as-of join must be 0 or more");
  }
}

std::vector<NamedExpr> AsofColumns(const AsofOptions& options, const Schema& left,
                                   const Schema& right) {
  if (options.columns) return *options.columns;
  NameSet omitted = {options.right.time->name};
  for (const ExprPtr& key : options.right.keys) omitted.insert(key->name);
  return RightColumns(left, right, omitted, options.suffix);
}

std::vector<Type> AsofTypes(const AsofOptions& options, const Schema& left, const Schema& right) {
  if (options.left.keys.size() != options.right.keys.size()) {
    Fail(Fault::kQuery, "an as-of join needs as many left keys as right ones, but has ",
         options.left.keys.size(), " and ", options.right.keys.size());
  }
  std::vector<Type> types;
  for (size_t i = 0; i < options.left.keys.size(); ++i) {
    types.push_back(SharedType(options.left.keys[i], left, options.right.keys[i], right));
  }
  types.push_back(SharedType(options.left.time, left, options.right.time, right));
  const AsofAxis checked(types.back(), options.tolerance);
  return types;
}

std::string Describe(const AsofOptions& options) {
  std::string relation = options.direction == AsofDirection::kBackward ? ">" : "<";
  if (!options.is_strict) relation += '=';
  if (options.direction == AsofDirection::kNearest) relation = "nearest to";
  return Cat("As-of join on ", ToSql(options.left.time),
             options.left_offset == 0 ? "" : Cat(" + ", options.left_offset, " ticks"), ' ',
             relation, ' ', ToSql(options.right.time), options.left.keys.empty() ? "" : " by ",
             ToSql(options.left.keys), options.tolerance.index() == 0 ? "" : ", with a tolerance");
}

}  // namespace tammar::internal
