// OrderedStream::JoinWindow.
#include "ops/running/window_join.h"

#include "api/access.h"
#include "api/column_names.h"
#include "expr/calendar.h"
#include "expr/print.h"
#include "expr/ticks.h"
#include "ops/aggregate/aggregate.h"
#include "ops/time_window/time_axis.h"
#include "plan/order.h"
#include "plan/rewrite.h"

namespace tammar::internal {
namespace {

AsofOptions::Side SideOf(const DataStream& stream, const std::string& time, const Names& keys) {
  const ColumnNames names(stream);
  AsofOptions::Side side{ColumnRef(names.Resolve(time))};
  for (const std::string& key : keys) side.keys.push_back(ColumnRef(names.Resolve(key)));
  return side;
}

// Converts `length` to ticks of the type `time`, rounding down.
int64_t TicksWithin(WindowLength length, const Type& time) {
  if (!length.is_duration()) return length.count();
  if (time.is_integer()) {
    Fail(Fault::kQuery, "a window's reach must be a number, not a duration, as the times are ",
         time);
  }
  const int64_t tick = NanosOfTick(time);
  return length.count() / tick - (length.count() % tick < 0 ? 1 : 0);
}

RunningFunction FunctionOf(NamedAggregate aggregate, int64_t reach, const Schema& right) {
  TypeOf(aggregate.call, right);  // This checks the call.
  const std::string text = ToSql(aggregate.call);
  if (aggregate.call.args.empty()) aggregate.call.args = {Literal(Value::Bool(true))};
  RunningFunction function{aggregate.name, std::move(aggregate.call), reach, /*is_by_time=*/true};
  if (!CanRun(function, right)) {
    Fail(Fault::kQuery,
         "a window join takes count, and sum, avg, min, max, stddev and variance of ",
         "numbers or times with a declared type, which ", text, " is not");
  }
  return function;
}

}  // namespace
}  // namespace tammar::internal

namespace tammar {

OrderedStream OrderedStream::JoinWindow(const DataStream& right, const WindowOn& on,
                                        const std::vector<Expression>& results) const {
  using namespace internal;  // NOLINT(google-build-using-namespace)
  const std::optional<std::string> time = on.left.empty() ? sorted_by() : on.left;
  if (!time) {
    Fail(Fault::kQuery, "a window join needs a time column, as the stream ascends by none");
  }
  if (results.empty()) Fail(Fault::kQuery, "a window join needs at least one aggregate");
  PlanPtr left_rows = Access::Get<DataStream>(*this);
  PlanPtr right_rows = Access::Get(right);
  AsofOptions sides{SideOf(*this, *time, on.left_by),
                    SideOf(right, on.right.empty() ? *time : on.right,
                           on.right_by.empty() ? on.left_by : on.right_by)};
  const std::vector<Type> types = AsofTypes(sides, *left_rows->schema, *right_rows->schema);
  if (std::ranges::count(types, Type(TypeId::kUnknown)) > 0) {
    Fail(Fault::kQuery, "the times and keys of a window join need declared types");
  }
  CheckTimeType({*time, types.back()});
  if (!HasExactOrdinals(types.back())) {
    Fail(Fault::kQuery, "the times of a window join must fit in 64 bits; cast '", *time, "'");
  }
  const int64_t ahead = TicksWithin(on.after, types.back());
  const Int128 reach = Int128{ahead} + TicksWithin(on.before, types.back());
  if (reach < 0) Fail(Fault::kQuery, "the window ends before it begins");

  std::vector<NamedExpr> columns = ColumnRefs(left_rows->schema->names());
  std::vector<NamedAggregate> aggregates;
  std::vector<NamedExpr> added = ToNamedExprs(ColumnNames(right).Resolve(results));
  for (NamedExpr& column : added) column.expr = ExtractAggregates(column.expr, aggregates);
  columns.insert(columns.end(), added.begin(), added.end());
  left_rows = InOrder(WithKeysAs(types, sides.left.keys, left_rows), {{sides.left.time}});
  right_rows = InOrder(WithKeysAs(types, sides.right.keys, right_rows), {{sides.right.time}});
  WindowJoinOptions options{sides.left, sides.right, types.back(), ahead};
  for (NamedAggregate& aggregate : aggregates) {
    options.functions.push_back(
        FunctionOf(std::move(aggregate), std::min<Int128>(reach, INT64_MAX), *right_rows->schema));
  }
  const PlanPtr joined = MakePlan(WindowJoinNode{std::move(options)}, {left_rows, right_rows});
  return OrderedStream(Access::With(*this, MakePlan(ProjectNode{std::move(columns)}, {joined})));
}

}  // namespace tammar
