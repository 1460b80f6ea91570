// DataStream's numerical methods.
#include <algorithm>

#include "api/access.h"
#include "api/column_names.h"
#include "expr/cast.h"
#include "ops/linear/gramian.h"

namespace tammar {
namespace {

using internal::Access;
using internal::Fail;
using internal::TypeId;

Expression AsDouble(const internal::Schema& schema, const std::string& column) {
  const internal::Type& type = schema.TypeOf(column);
  if (type.id() > TypeId::kBool && !type.is_numeric()) {
    Fail(Fault::kQuery, "column '", column, "' must hold numbers, not ", type);
  }
  return internal::Wrap(internal::CastTo(internal::ColumnRef(column), TypeId::kFloat64))
      .Alias(column);
}

internal::PlanPtr GramianPlan(const DataStream& input, const internal::GramianOptions& options) {
  if (options.columns.size() > internal::kMaxGramianColumns) {
    Fail(Fault::kResources, "a gramian or covariance takes at most ", internal::kMaxGramianColumns,
         " columns, not ", options.columns.size());
  }
  std::vector<Expression> doubles;
  for (const std::string& column : options.columns) {
    doubles.push_back(AsDouble(*Access::Get(input)->schema, column));
  }
  const internal::PlanPtr rows = Access::Get(input.Project(doubles));
  return internal::MakePlan(internal::GramianNode{options}, {rows});
}

// Casts a float bound to the column's exact type if that loses nothing. Otherwise the comparison
// would turn the column into floats, and round even the values within the bounds.
Expression InTypeIfExact(const Expression& bound, const internal::Type& type) {
  const internal::Expr& expr = *internal::Access::Get(bound);
  const bool is_float = expr.is(internal::Expr::Kind::kLiteral) && expr.value.type().is_float();
  if (!is_float || !type.is_numeric() || type.is_float()) return bound;
  const internal::Value exact = Cast(expr.value, type, internal::CastMode::kTry);
  const bool is_same = !exact.is_null() && Cast(exact, expr.value.type()) == expr.value;
  return is_same ? internal::Wrap(internal::Literal(exact)) : bound;
}

}  // namespace

DataStream DataStream::Clip(const std::map<std::string, Bounds>& columns) const {
  std::vector<Expression> clipped;
  const internal::ColumnNames names(*this);
  for (const auto& [given_name, bounds] : columns) {
    const std::string name = names.Resolve(given_name);
    const Expression value = (*this)[name];
    std::vector<Expression> cases;
    const auto add = [&](const char* beyond, const Expression& given) {
      const Expression bound = InTypeIfExact(given, impl_->schema->TypeOf(name));
      cases.insert(cases.end(), {Function(beyond, {value, bound}), bound});
    };
    if (bounds.low) add("<", *bounds.low);
    if (bounds.high) add(">", *bounds.high);
    if (cases.empty()) continue;
    cases.push_back(value);
    clipped.push_back(Function("case", cases).Alias(name));
  }
  return WithColumns(clipped);
}

DataStream DataStream::ApproximateQuantile(const Names& columns,
                                           const std::vector<double>& quantiles,
                                           double sample_factor) const {
  const bool is_share = sample_factor > 0 && sample_factor <= 1;
  if (!is_share) Fail(Fault::kQuery, "sample_factor must be above 0 and at most 1");
  if (columns.empty() || quantiles.empty()) {
    Fail(Fault::kQuery, "approximate_quantile needs at least one column and one quantile");
  }
  std::vector<Expression> lists;
  for (const std::string& column : internal::ColumnNames(*this).Resolve(columns)) {
    const TypeId type = impl_->schema->TypeOf(column).id();
    const bool is_time = type >= TypeId::kDate && type <= TypeId::kDuration;
    // A type that user code has not declared may yet turn out to be a time.
    const Expression value = is_time || type == TypeId::kUnknown
                                 ? Function("#double_unless_time", {Col(column)})
                                 : AsDouble(*impl_->schema, column);
    std::vector<Expression> estimates;  // They share one sketch.
    estimates.reserve(quantiles.size());
    for (const double quantile : quantiles) {
      estimates.push_back(Aggregate("approx_quantile", {value, quantile}));
    }
    lists.push_back(Function("list_value", estimates).Alias(column));
  }
  const bool samples = sample_factor < 1;
  return (samples ? Filter(Function("random", {}) < sample_factor) : *this)
      .Agg(lists)
      .Explode(columns);
}

DataStream DataStream::Gramian(const Names& columns, std::vector<double> demean) const {
  if (demean.empty()) demean.resize(columns.size());
  if (demean.size() != columns.size()) {
    Fail(Fault::kQuery, "demean has ", demean.size(), " values for ", columns.size(), " columns");
  }
  return With(
      GramianPlan(*this, {internal::ColumnNames(*this).Resolve(columns), std::move(demean)}));
}

DataStream DataStream::Covariance(const Names& columns) const {
  return With(GramianPlan(*this, {internal::ColumnNames(*this).Resolve(columns), {}}));
}

}  // namespace tammar
