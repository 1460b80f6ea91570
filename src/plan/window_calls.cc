#include "plan/window_calls.h"

#include <algorithm>
#include <array>

#include "expr/evaluator.h"
#include "expr/print.h"
#include "expr/ticks.h"
#include "ops/aggregate/aggregate.h"
#include "ops/aggregate/function.h"
#include "plan/order.h"
#include "plan/windows.h"

namespace tammar::internal {
namespace {

// These list the values of the enumerations in their order.
constexpr std::array<std::string_view, 3> kUnits = {"rows", "range", "groups"};
constexpr std::array<std::string_view, 4> kBounds = {"unbounded", "preceding", "current",
                                                     "following"};
constexpr std::array<std::string_view, 4> kExclusions = {"none", "current", "group", "ties"};

template <class Enum>
ExprPtr TextOf(Enum value, std::span<const std::string_view> texts) {
  return Literal(Value::String(std::string(texts[static_cast<size_t>(value)])));
}

template <class Enum>
Enum EnumOf(const ExprPtr& text, std::span<const std::string_view> texts) {
  const auto is_it = [&](std::string_view it) { return text->value == Value::String(Cat(it)); };
  const auto found = std::ranges::find_if(texts, is_it);
  if (found == texts.end()) Fail(Fault::kQuery, ToSql(text), " is no part of a window's frame");
  return static_cast<Enum>(found - texts.begin());
}

ExprPtr Flag(bool value) { return Literal(Value::Bool(value)); }
bool IsTrue(const ExprPtr& flag) { return flag->value == Value::Bool(true); }

bool IsOver(const Expr& node) { return node.is_call("over") && node.args.size() == 3; }
bool IsFrame(const Expr& node) {
  return node.is_call("frame") && node.args.size() == 8 && node.args[0]->aggregate;
}
bool IsAggregateOrOver(const Expr& node) { return node.aggregate || IsOver(node); }

bool DependsOnOrder(const AggregateCall& call) {
  return IsAggregateFunction(call.function) && !call.code && call.order.empty() &&
         FunctionOf(call).depends_on_order;
}

// Replaces the window functions in expressions by columns, and plans the windows that compute them.
// Window functions may be nested: one that reads another's result is computed at a later level.
class WindowExtractor {
 public:
  struct Scope {
    Exprs partition;
    std::vector<SortKey> order;
    // Set outside the aggregates of a grouping.
    bool keeps_aggregates = false;
  };

  explicit WindowExtractor(PlanPtr input) : input_(std::move(input)) {}

  ExprPtr Extract(const ExprPtr& expr, const Scope& scope) {
    const auto matters = [](const Expr& node) {
      return IsAggregateOrOver(node) || IsConversion(node) || node.is_call(kInOrder);
    };
    if (!AnyNode(expr, matters)) return expr;
    if (expr->is_call(kInOrder) && expr->args.size() == 1) {
      reads_order_ = true;
      return Extract(expr->args[0], scope);
    }
    if (IsOver(*expr)) return Extract(expr->args[0], Inner(*expr, scope));
    const Scope rows{scope.partition, scope.order};
    const auto in_rows = [&](const ExprPtr& child) { return Extract(child, rows); };
    if (IsFrame(*expr)) return AddFunction(FunctionOfFrame(*expr, rows), rows);
    if (expr->aggregate && scope.keeps_aggregates) {
      return MapChildren(expr, in_rows);
    }
    if (expr->aggregate) {
      WindowFunction whole{"", expr->aggregate->Map(in_rows), {WindowFrame::Unit::kRows, {}, {}}};
      const bool has_order = !scope.order.empty() && DependsOnOrder(whole.call);
      if (!has_order) whole.frame = {};
      return AddFunction(std::move(whole), has_order ? rows : Scope{scope.partition});
    }
    return WithoutNoOpConversion(
        MapChildren(expr, [&](const ExprPtr& child) { return Extract(child, scope); }));
  }

  PlanPtr Build() {
    if (pending_.empty() && !reads_order_) return input_;
    PlanPtr plan = InSourceOrder(input_);
    std::ranges::stable_sort(pending_, {}, &PendingWindow::level);
    for (PendingWindow& window : pending_) {
      for (WindowFunction& function : window.options.functions) {
        ResolveFrame(function, window.options.order, *plan);
      }
      plan = OrderedWindowPlan(plan, std::move(window.options));
    }
    return plan;
  }

 private:
  static inline const std::string kNanToNull = "_nan_to_null";
  static inline const std::string kSigned = "_signed";
  static inline const std::string kInOrder = "_in_order";

  // These leave the values of most types as they are.
  static bool IsConversion(const Expr& node) {
    return (node.is_call(kNanToNull) || node.is_call(kSigned)) && node.args.size() == 1;
  }

  // The functions of one window, whose arguments need only the windows of lower levels.
  struct PendingWindow {
    int level;
    ExprPtr window;
    WindowOptions options;
  };

  Scope Inner(const Expr& over, const Scope& outer) {
    Scope inner{outer.partition, over.args[2]->args.empty() ? outer.order : std::vector<SortKey>()};
    const Scope rows{outer.partition, outer.order};
    for (const ExprPtr& key : over.args[1]->args) inner.partition.push_back(Extract(key, rows));
    for (const ExprPtr& key : over.args[2]->args) {
      inner.order.push_back(
          {Extract(key->args.at(0), rows), IsTrue(key->args.at(1)), IsTrue(key->args.at(2))});
    }
    return inner;
  }

  WindowFunction FunctionOfFrame(const Expr& frame, const Scope& scope) {
    const Exprs& args = frame.args;
    const auto in_scope = [&](const ExprPtr& child) { return Extract(child, scope); };
    const auto bound = [&](const ExprPtr& kind, const ExprPtr& offset) -> FrameBound {
      if (kind->value == Value::String("within")) {
        return {FrameBound::Kind::kPreceding, Call("within", {offset})};
      }
      const auto known = EnumOf<FrameBound::Kind>(kind, kBounds);
      const bool has_offset =
          known == FrameBound::Kind::kPreceding || known == FrameBound::Kind::kFollowing;
      return {known, has_offset ? in_scope(offset) : nullptr};
    };
    return {"",
            args[0]->aggregate->Map(in_scope),
            {EnumOf<WindowFrame::Unit>(args[1], kUnits), bound(args[2], args[3]),
             bound(args[4], args[5]), EnumOf<WindowFrame::Exclusion>(args[6], kExclusions)},
            IsTrue(args[7])};
  }

  // Drops a conversion that does nothing for its argument's type, so that equal aggregates are
  // recognized and computed once.
  ExprPtr WithoutNoOpConversion(const ExprPtr& expr) const {
    if (!IsConversion(*expr)) return expr;
    const ExprPtr& value = expr->args[0];
    if (!Covers(*input_->schema, value) || AnyNode(value, IsAggregateOrOver)) return expr;
    const Type type = TypeOf(value, *input_->schema);
    if (type.is(TypeId::kUnknown)) return expr;
    const bool is_no_op = expr->is_call(kSigned) ? type.is_float() : !type.is_float();
    return is_no_op ? value : expr;
  }

  ExprPtr AddFunction(WindowFunction function, const Scope& scope) {
    const ExprPtr whole = WindowCall(function, scope.partition, scope.order);
    const auto same = [&](const auto& entry) { return *entry.first == *whole; };
    if (const auto known = std::ranges::find_if(known_, same); known != known_.end()) {
      return known->second;
    }
    int level = 0;
    for (const std::string& name : ColumnsOf(whole)) {
      if (levels_.contains(name)) level = std::max(level, levels_.at(name) + 1);
    }
    const ExprPtr window = Call("window", {whole->args[1], whole->args[2]});
    auto pending = std::ranges::find_if(pending_, [&](const PendingWindow& it) {
      return it.level == level && *it.window == *window;
    });
    if (pending == pending_.end()) {
      pending = pending_.insert(pending, {level, window, {scope.partition, scope.order}});
    }
    function.name = PrivateName(function.call.function);
    levels_[function.name] = level;
    known_.emplace_back(whole, ColumnRef(function.name));
    pending->options.functions.push_back(std::move(function));
    return known_.back().second;
  }

  // Checks and completes the frame, which needs the types and the order of the function's input.
  static void ResolveFrame(WindowFunction& function, const std::vector<SortKey>& order,
                           const Plan& input) {
    WindowFrame& frame = function.frame;
    if (frame.unit == WindowFrame::Unit::kRows && order.empty() && !OrderOf(input)) {
      Fail(Fault::kQuery,
           "a function that goes by earlier or later rows, such as shift or cum_sum, ",
           "needs them in an order; sort the stream, or give over() an order_by");
    }
    ExprPtr& offset = frame.start.offset;
    if (!offset || !offset->is_call("within") || order.size() != 1) return;
    const Type type = TypeOf(order[0].expr, *input.schema);
    offset = LargestLengthBelow(offset->args[0], type);
    if (!offset) {
      Fail(Fault::kQuery, "a rolling window goes by integers, dates, times or timestamps, and ",
           ToSql(order[0].expr),
           type.is(TypeId::kUnknown) ? " needs a type in your code's new_schema"
                                     : Cat(" is ", type));
    }
  }

  PlanPtr input_;
  std::vector<PendingWindow> pending_;
  std::vector<std::pair<ExprPtr, ExprPtr>> known_;
  std::map<std::string, int> levels_;
  bool reads_order_ = false;
};

PlanPtr Extracted(const PlanPtr& input, const WindowExtractor::Scope& scope,
                  std::vector<NamedExpr>& exprs) {
  WindowExtractor extractor(input);
  for (NamedExpr& column : exprs) column.expr = extractor.Extract(column.expr, scope);
  return extractor.Build();
}

}  // namespace

ExprPtr WindowCall(const WindowFunction& function, const Exprs& partition,
                   const std::vector<SortKey>& order) {
  const auto& [unit, start, end, exclusion] = function.frame;
  const auto offset = [](const FrameBound& it) { return it.offset ? it.offset : Literal(Value()); };
  const ExprPtr frame =
      Call("frame", {AggregateRef(function.call), TextOf(unit, kUnits), TextOf(start.kind, kBounds),
                     offset(start), TextOf(end.kind, kBounds), offset(end),
                     TextOf(exclusion, kExclusions), Flag(function.ignore_nulls)});
  Exprs keys;
  for (const SortKey& key : order) {
    keys.push_back(Call("sort_key", {key.expr, Flag(key.descending), Flag(key.nulls_first)}));
  }
  return Call("over", {frame, Call("partition_by", partition), Call("order_by", std::move(keys))});
}

bool IsSummary(const ExprPtr& expr) {
  if (expr->aggregate) return true;
  if (IsOver(*expr) || IsFrame(*expr) || expr->is(Expr::Kind::kColumn)) return false;
  return std::ranges::all_of(expr->args, IsSummary);
}

PlanPtr WithWindowColumns(const PlanPtr& input, std::vector<NamedExpr>& exprs) {
  return Extracted(input, {}, exprs);
}

PlanPtr WithWindowColumnsOfGroups(const PlanPtr& input, const Names& keys,
                                  std::vector<NamedExpr>& exprs) {
  WindowExtractor::Scope scope{.keeps_aggregates = true};
  for (const std::string& key : keys) scope.partition.push_back(ColumnRef(key));
  return Extracted(input, scope, exprs);
}

}  // namespace tammar::internal
