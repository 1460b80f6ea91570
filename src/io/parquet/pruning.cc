#include "io/parquet/pruning.h"

#include <algorithm>

#include "expr/cast.h"
#include "expr/evaluator.h"
#include "expr/properties.h"

namespace tammar::internal::pq {
namespace {

// Longer IN lists are not worth testing value by value.
constexpr size_t kMaxItems = 64;

// For each zone, 0 if no row can pass.
using Mask = std::vector<uint8_t>;

Mask Both(Mask a, const Mask& b) {
  for (size_t i = 0; i < a.size(); ++i) a[i] &= b[i];
  return a;
}

Mask Either(Mask a, const Mask& b) {
  for (size_t i = 0; i < a.size(); ++i) a[i] |= b[i];
  return a;
}

bool IsConstant(const ExprPtr& expr) { return ColumnsOf(expr).empty() && !IsVolatile(expr); }

class Pruner {
 public:
  using ZonesOfColumn = std::function<const Zones&(size_t column)>;

  Pruner(const Schema& schema, std::vector<size_t> zone_rows, ZonesOfColumn zones)
      : schema_(schema), zone_rows_(std::move(zone_rows)), zones_(std::move(zones)) {}

  Mask MayMatch(const ExprPtr& filter) const {
    if (!filter->is(Expr::Kind::kCall) || filter->args.empty()) return Uniform(1);
    const std::string& function = filter->name;
    const std::vector<ExprPtr>& args = filter->args;
    if (function == "and" || function == "or") {
      const auto combine = function == "and" ? Both : Either;
      Mask mask = MayMatch(args[0]);
      for (size_t i = 1; i < args.size(); ++i) mask = combine(std::move(mask), MayMatch(args[i]));
      return mask;
    }
    if (const ComparisonInfo* comparison = AsComparison(*filter)) {
      return Compare(IsColumn(args[0]) ? filter
                                       : Call(std::string(comparison->mirror), {args[1], args[0]}));
    }
    if (!IsColumn(args[0])) return Uniform(1);
    if (function == "is_null") return MayHold(args[0], /*null=*/true);
    if (function == "is_not_null") return MayHold(args[0], /*null=*/false);
    return function == "in" ? In(args[0], std::span(args).subspan(1)) : Uniform(1);
  }

 private:
  static bool IsColumn(const ExprPtr& expr) { return expr->is(Expr::Kind::kColumn); }
  Mask Uniform(uint8_t value) const { return Mask(zone_rows_.size(), value); }
  const Zones& ZonesOf(const ExprPtr& column) const {
    return zones_(schema_.IndexOf(column->name));
  }

  Mask MayHold(const ExprPtr& column, bool null) const {
    const Zones& zones = ZonesOf(column);
    Mask mask = Uniform(1);
    for (size_t i = 0; i < mask.size(); ++i) {
      mask[i] = zones.chunks[i].nulls != (null ? 0 : zone_rows_[i]);
    }
    return mask;
  }

  Mask Compare(const ExprPtr& filter) const {
    const ExprPtr& column = filter->args[0];
    const ExprPtr& constant = filter->args[1];
    if (!IsColumn(column) || !IsConstant(constant)) return Uniform(1);
    // Text that is compared with another type is cast to it, and that changes its order.
    const Type& type = schema_.TypeOf(column->name);
    const bool is_text = type.layout() == Layout::kString && !type.is(TypeId::kUuid);
    if (is_text && TypeOf(constant, schema_) != type) return Uniform(1);
    const Zones& zones = ZonesOf(column);
    const auto test = [&](const Column& bounds, const std::string& function) {
      return TestBounds(bounds, column->name, Call(function, {column, constant}));
    };
    const ComparisonInfo& comparison = *AsComparison(*filter);
    Mask mask;
    if (comparison.is_equality()) {
      mask = Both(test(zones.mins, "<="), test(zones.maxes, ">="));
    } else if (comparison.is_inequality()) {
      mask = Either(test(zones.mins, "<"), test(zones.maxes, type.is_float() ? ">=" : ">"));
    } else {
      mask = test(comparison.if_less ? zones.mins : zones.maxes, filter->name);
    }
    return Both(std::move(mask), MayHold(column, /*null=*/false));
  }

  Mask In(const ExprPtr& column, std::span<const ExprPtr> items) const {
    if (items.size() > kMaxItems) return Uniform(1);
    Mask mask = Uniform(0);
    for (const ExprPtr& item : items) {
      // Items of several types are all compared in the widest.
      if (TypeOf(item, schema_).id() != TypeOf(items[0], schema_).id()) return Uniform(1);
      mask = Either(std::move(mask), Compare(Call("=", {column, item})));
    }
    return mask;
  }

  // The evaluator compares the bounds, so they go through the same casts as the rows would.
  Mask TestBounds(const Column& bounds, const std::string& name, const ExprPtr& condition) const {
    const Batch batch{MakeSchema({{name, bounds.type()}}), {bounds}, bounds.size()};
    IndicesPtr passed;
    try {
      passed = Predicate(condition, *batch.schema).Select(batch);
    } catch (const Error&) {
      return Uniform(1);  // The filter raises this error itself, if any row reaches it.
    }
    Mask mask = Uniform(1);
    if (!passed) return mask;
    for (size_t i = 0; i < mask.size(); ++i) mask[i] = !bounds.IsValid(i);
    for (const uint32_t group : *passed) mask[group] = 1;
    return mask;
  }

  const Schema& schema_;
  std::vector<size_t> zone_rows_;
  ZonesOfColumn zones_;
};

// Returns the one value of `type` that equals `constant`, or nothing if there may be several or
// none.
std::optional<Value> OnlyEqual(const ExprPtr& constant, const Type& type) {
  if (!constant->is(Expr::Kind::kLiteral) && !constant->is(Expr::Kind::kCast)) return std::nullopt;
  if (!IsConstant(constant) || TypeOf(constant, Schema({})).is(TypeId::kNested)) {
    return std::nullopt;
  }
  try {
    const Value value = EvaluateConstant(constant);
    const Type& own = value.type();
    const bool are_exact =
        own.is_numeric() && type.is_numeric() && !own.is_float() && !type.is_float();
    const bool is_uuid = type.is(TypeId::kUuid) && own.is(TypeId::kString);
    if (value.is_null() || (own != type && !are_exact && !is_uuid)) return std::nullopt;
    return Cast(value, type, CastMode::kLossless);
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace

Mask ZonesThatMayMatch(const Schema& schema, std::vector<size_t> zone_rows,
                       const std::function<const Zones&(size_t)>& zones, const ExprPtr& filter) {
  return Pruner(schema, std::move(zone_rows), zones).MayMatch(filter);
}

std::vector<size_t> GroupsThatMayMatch(const FileSet& files, const std::vector<ExprPtr>& filters) {
  if (files.groups().empty()) return {};
  std::vector<size_t> rows;
  rows.reserve(files.groups().size());
  for (const RowGroup& group : files.groups()) rows.push_back(group.rows);
  const auto zones = [&](size_t column) -> const Zones& { return files.ZonesOf(column); };
  const Mask mask =
      ZonesThatMayMatch(*files.fields().schema(), std::move(rows), zones, Conjunction(filters));
  std::vector<size_t> groups;
  for (size_t i = 0; i < mask.size(); ++i) {
    if (mask[i] != 0) groups.push_back(i);
  }
  return groups;
}

std::vector<RowSpan> InPagesThatMayMatch(const std::vector<RowSpan>& spans, const Field& column,
                                         IndexedPages pages, const ExprPtr& filter) {
  if (pages.statistics.size() < 2) return spans;
  std::vector<size_t> rows;
  for (size_t i = 0; i + 1 < pages.starts.size(); ++i) {
    rows.push_back(pages.starts[i + 1] - pages.starts[i]);
  }
  const Zones zones(column.type, std::move(pages.statistics));
  const Schema schema({column});
  const Mask mask = ZonesThatMayMatch(
      schema, std::move(rows), [&](size_t) -> const Zones& { return zones; }, filter);
  std::vector<RowSpan> kept;
  size_t page = 0;
  for (const auto& [first, end] : spans) {
    for (size_t row = first; row < end;) {
      while (pages.starts[page + 1] <= row) ++page;
      const size_t stop = std::min(end, pages.starts[page + 1]);
      if (mask[page] != 0) {
        if (kept.empty() || kept.back().end != row) kept.push_back({row, row});
        kept.back().end = stop;
      }
      row = stop;
    }
  }
  return kept;
}

std::optional<std::vector<Value>> LookupValues(const ExprPtr& filter, const Field& column) {
  std::vector<ExprPtr> constants = filter->args;
  if (IsEquality(*filter) && !constants[0]->is(Expr::Kind::kColumn)) {
    std::ranges::reverse(constants);
  }
  const bool is_lookup = IsEquality(*filter) || filter->is_call("in");
  if (!is_lookup || !constants[0]->is(Expr::Kind::kColumn) || constants.size() > kMaxItems) {
    return std::nullopt;
  }
  std::vector<Value> values;
  for (const ExprPtr& constant : std::span(constants).subspan(1)) {
    std::optional<Value> value = OnlyEqual(constant, column.type);
    if (!value) return std::nullopt;
    values.push_back(*std::move(value));
  }
  return values;
}

std::optional<double> KeyShare(const RuntimeFilter& keys, const ChunkStatistics& chunk) {
  constexpr double kUnknownShare = 0.5;
  if (keys.is_empty()) return std::nullopt;
  if (chunk.min.is_null()) return kUnknownShare;
  const Type& type = chunk.min.type();
  if (const auto bounds = keys.Bounds(); bounds && bounds->first.type() == type) {
    // A chunk of floats may hold NaN above its maximum.
    const bool is_below = !type.is_float() && chunk.max < bounds->first;
    if (is_below || bounds->second < chunk.min) return std::nullopt;
  }
  return keys.Density(chunk.min, chunk.max);
}

}  // namespace tammar::internal::pq
