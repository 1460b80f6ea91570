#include "io/parquet/pruning.h"

#include <algorithm>

#include "expr/evaluator.h"
#include "expr/properties.h"

namespace tammar::internal::pq {
namespace {

// For each row group, 0 if no row can pass.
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
  explicit Pruner(const FileSet& files) : files_(files), schema_(*files.schema()) {}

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
    if (const OrderTest* comparison = AsComparison(*filter)) {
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
  Mask Uniform(uint8_t value) const { return Mask(files_.groups().size(), value); }
  const Zones& ZonesOf(const ExprPtr& column) const {
    return files_.ZonesOf(schema_.IndexOf(column->name));
  }

  Mask MayHold(const ExprPtr& column, bool null) const {
    const Zones& zones = ZonesOf(column);
    Mask mask = Uniform(1);
    for (size_t i = 0; i < mask.size(); ++i) {
      mask[i] = zones.chunks[i].nulls != (null ? 0 : files_.groups()[i].rows);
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
    const OrderTest& comparison = *AsComparison(*filter);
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
    constexpr size_t kMostItems = 64;
    if (items.size() > kMostItems) return Uniform(1);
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
      return Uniform(1);  // Whether this is an error is for the rows to decide.
    }
    Mask mask = Uniform(1);
    if (!passed) return mask;
    for (size_t i = 0; i < mask.size(); ++i) mask[i] = !bounds.IsValid(i);
    for (const uint32_t group : *passed) mask[group] = 1;
    return mask;
  }

  const FileSet& files_;
  const Schema& schema_;
};

}  // namespace

std::vector<size_t> GroupsThatMayMatch(const FileSet& files, const std::vector<ExprPtr>& filters) {
  if (files.groups().empty()) return {};
  const Mask mask = Pruner(files).MayMatch(Conjunction(filters));
  std::vector<size_t> groups;
  for (size_t i = 0; i < mask.size(); ++i) {
    if (mask[i] != 0) groups.push_back(i);
  }
  return groups;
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
