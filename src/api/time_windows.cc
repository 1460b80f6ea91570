// Windows over time and shifts, for ordered streams and task graphs.
#include <algorithm>

#include "api/access.h"
#include "api/column_names.h"
#include "expr/evaluator.h"
#include "ops/basic.h"
#include "ops/time_window/time_window.h"
#include "plan/order.h"

namespace tammar {
namespace internal {

struct WindowRecipe {
  TimeWindowOptions options;
  /// The window's output, as expressions over the operator's.
  std::vector<NamedExpr> columns;
};

namespace {

using WindowKind = TimeWindowOptions::Kind;

TimeSpan ToTimeSpan(WindowLength length, int64_t least, std::string_view what) {
  if (length.count() < least) {
    Fail(Fault::kQuery, "a window's ", what,
         least > 0 ? " must be positive" : " cannot be negative");
  }
  return {length.count(), length.is_duration()};
}

Window MakeTimeWindow(TimeWindowOptions options, const std::vector<Expression>& results) {
  if (results.empty()) Fail(Fault::kQuery, "a window needs at least one aggregate");
  std::vector<NamedExpr> columns = ColumnRefs(options.keys);
  columns.insert(columns.begin(), {options.time, ColumnRef(options.time)});
  for (const auto& [name, expr] : ToNamedExprs(results)) {
    columns.push_back({name, ExtractAggregates(expr, options.aggregates)});
  }
  NameSet known(options.keys.begin(), options.keys.end());
  known.insert(options.time);
  for (const NamedAggregate& aggregate : options.aggregates) known.insert(aggregate.name);
  NameSet seen;
  for (const auto& [name, expr] : columns) {
    const bool is_new = seen.insert(name).second;
    if (!is_new) Fail(Fault::kQuery, "column '", name, "' occurs twice");
    std::vector<Field> fields;
    for (const std::string& used : ColumnsOf(expr)) fields.push_back({used, TypeId::kUnknown});
    TypeOf(expr, Schema(fields));  // This reports a misspelt aggregate as an unknown function.
    for (const Field& used : fields) {
      if (known.contains(used.name)) continue;
      Fail(Fault::kQuery, "column '", used.name,
           "' must be the window's time, one of its keys, or inside an aggregate");
    }
  }
  return Access::Make<Window>(
      std::make_shared<const WindowRecipe>(WindowRecipe{std::move(options), std::move(columns)}));
}

TimeWindowOptions Triggered(const Window& window, Trigger trigger) {
  TimeWindowOptions options = Access::Get(window)->options;
  options.per_row = trigger == Trigger::kOnEvent || options.kind == WindowKind::kSliding;
  if (options.per_row && options.kind == WindowKind::kHopping && options.hop != options.size) {
    Fail(Fault::kQuery, "a hopping window takes only the completion trigger, since a row can lie ",
         "in several of its windows");
  }
  return options;
}

// A window is made before it meets a stream, so its names are as the user spelled them.
WindowRecipe Resolved(WindowRecipe window, const Schema& input) {
  const ColumnNames names(input);
  TimeWindowOptions& options = window.options;
  options.time = names.Resolve(options.time);
  options.keys = names.Resolve(options.keys);
  for (NamedAggregate& aggregate : options.aggregates) {
    aggregate.call = aggregate.call.Map([&](const ExprPtr& expr) { return names.Resolve(expr); });
  }
  for (size_t i = 0; i < window.columns.size(); ++i) {
    NamedExpr& column = window.columns[i];
    column.expr = names.Resolve(column.expr);
    const bool is_time_or_key = i <= options.keys.size();
    if (is_time_or_key) column.name = column.expr->name;
  }
  return window;
}

PlanPtr TimeWindowPlan(const PlanPtr& input, const Window& window, Trigger trigger) {
  const auto [options, columns] =
      Resolved({Triggered(window, trigger), Access::Get(window)->columns}, *input->schema);
  OutputsOf(options, *input->schema);  // This checks the columns, with better errors than the sort.
  const PlanPtr windows =
      MakePlan(TimeWindowNode{options}, {InOrder(input, {{ColumnRef(options.time)}})});
  return MakePlan(ProjectNode{columns}, {windows});
}

PlanPtr ShiftPlan(const PlanPtr& input, ShiftOptions options) {
  const Schema& schema = *input->schema;
  options.keys = ColumnNames(schema).Resolve(options.keys);
  options.columns = ColumnNames(schema).Resolve(options.columns);
  schema.Select(options.keys);  // This throws for an unknown key.
  if (options.columns.empty()) {
    options.columns = schema.names();
    for (const std::string& key : options.keys) std::erase(options.columns, key);
    for (const SortKey& key : OrderOf(*input).value_or(std::vector<SortKey>())) {
      std::erase(options.columns, key.expr->name);
    }
  }
  const PlanPtr shifted = MakePlan(ShiftNode{options}, {input});
  return options.rows == 0 || options.columns.empty() ? input : shifted;
}

}  // namespace
}  // namespace internal

using internal::Access;
using internal::MakeTimeWindow;
using internal::ToTimeSpan;
using internal::WindowKind;

Window TumblingWindow(const std::string& order_by, const Names& partition_by, WindowLength size,
                      const std::vector<Expression>& results) {
  const internal::TimeSpan span = ToTimeSpan(size, 1, "size");
  return MakeTimeWindow({WindowKind::kHopping, order_by, partition_by, span, span}, results);
}

Window HoppingWindow(const std::string& order_by, const Names& partition_by, WindowLength hop,
                     WindowLength size, const std::vector<Expression>& results) {
  return MakeTimeWindow({WindowKind::kHopping, order_by, partition_by, ToTimeSpan(size, 1, "size"),
                         ToTimeSpan(hop, 1, "hop")},
                        results);
}

Window SlidingWindow(const std::string& order_by, const Names& partition_by,
                     WindowLength size_before, const std::vector<Expression>& results) {
  return MakeTimeWindow(
      {WindowKind::kSliding, order_by, partition_by, ToTimeSpan(size_before, 1, "size")}, results);
}

Window SessionWindow(const std::string& order_by, const Names& partition_by, WindowLength timeout,
                     const std::vector<Expression>& results) {
  return MakeTimeWindow(
      {WindowKind::kSession, order_by, partition_by, ToTimeSpan(timeout, 0, "timeout")}, results);
}

AnyExecutor WindowExecutor(const Window& window, Trigger trigger) {
  const internal::TimeWindowOptions options = internal::Triggered(window, trigger);
  std::vector operators = {internal::NumberInOrderSpec(options.time),
                           internal::TimeWindowSpec(options),
                           internal::ProjectSpec(Access::Get(window)->columns)};
  return Access::Make<AnyExecutor>(
      internal::ExecutorRecipe{[operators](const std::vector<internal::UserStream>& streams) {
        if (streams.size() != 1) {
          internal::Fail(Fault::kQuery, "a window executor takes one stream");
        }
        return operators;
      }});
}

OrderedStream OrderedStream::WindowedTransform(const Window& window, Trigger trigger) const {
  return OrderedStream(Access::With(
      *this, internal::TimeWindowPlan(Access::Get<DataStream>(*this), window, trigger)));
}

OrderedStream OrderedStream::Shift(int64_t n, const Names& by,
                                   const std::optional<Expression>& fill_value,
                                   const Names& columns) const {
  const internal::ExprPtr fill = fill_value ? Access::Get(*fill_value) : nullptr;
  if (fill && !internal::ColumnsOf(fill).empty()) {
    internal::Fail(Fault::kQuery, "a fill value must be a constant, not ", fill_value->Sql());
  }
  return OrderedStream(Access::With(
      *this, internal::ShiftPlan(Access::Get<DataStream>(*this), {n, by, columns, fill})));
}

}  // namespace tammar
