#include "sql/windows.h"

#include "core/ascii.h"
#include "ops/window/functions.h"
#include "plan/rewrite.h"
#include "plan/window_calls.h"
#include "plan/windows.h"
#include "sql/query_binder.h"

namespace tammar::internal::sql {
namespace {

// The syntax tree's enumerations of frames list the same values as the engine's.
WindowFrame BindFrame(ExpressionBinder& rows, const ast::Frame& frame) {
  const auto bound = [&](const ast::Frame::Bound& written) {
    return FrameBound{static_cast<FrameBound::Kind>(written.kind),
                      written.offset ? rows.Bind(*written.offset) : nullptr};
  };
  return {static_cast<WindowFrame::Unit>(frame.unit), bound(frame.start), bound(frame.end),
          static_cast<WindowFrame::Exclusion>(frame.exclusion)};
}

ExprPtr Signature(const WindowNode& node) {
  std::vector<ExprPtr> parts = node.partition;
  for (const SortKey& key : node.order) {
    parts.push_back(Call(Cat("key ", int{key.descending}, int{key.nulls_first}), {key.expr}));
  }
  return Call("window", std::move(parts));
}

ExprPtr Signature(const WindowFunction& function, const ExprPtr& ordering) {
  const WindowFrame& frame = function.frame;
  std::vector<ExprPtr> parts = {ordering, AggregateRef(function.call)};
  for (const FrameBound& bound : {frame.start, frame.end}) {
    if (bound.offset) parts.push_back(bound.offset);
  }
  return Call(Cat(static_cast<int>(frame.unit), static_cast<int>(frame.start.kind),
                  static_cast<int>(frame.end.kind), static_cast<int>(frame.exclusion),
                  int{function.ignore_nulls}),
              std::move(parts));
}

}  // namespace

void Windows::Define(const Environment& env, const ast::Name& name, const ast::Window& window) {
  const std::string key = AsciiLower(name.text);
  if (named_.contains(key)) env.Fail(name.span, "the window is defined twice");
  named_.emplace(key, WithBase(env, window));
}

ast::Window Windows::WithBase(const Environment& env, const ast::Window& window) const {
  if (!window.base) return window;
  const auto found = named_.find(AsciiLower(window.base.text));
  if (found == named_.end()) env.FailUnknown(window.base.span, "window", window.base.text, {});
  ast::Window whole = found->second;
  if ((!window.partition.empty() && !whole.partition.empty()) ||
      (!window.order.empty() && !whole.order.empty()) ||
      (whole.frame && (window.frame || !window.order.empty() || !window.partition.empty()))) {
    env.Fail(window.span, "a window cannot change what '", window.base.text, "' has settled");
  }
  if (!window.partition.empty()) whole.partition = window.partition;
  if (!window.order.empty()) whole.order = window.order;
  if (window.frame) whole.frame = window.frame;
  return whole;
}

ExprPtr Windows::Bind(QueryBinder& rows, AggregateCall call, const ast::Expr& node) {
  const ast::Window window = WithBase(rows.env(), *node.clauses->window);
  WindowNode own{{rows.BindAll(window.partition), rows.BindOrder(window.order)}};
  for (ExprPtr& key : own.partition) key = rows.statement().collations.Key(key);
  WindowFunction function{.call = std::move(call),
                          .frame = window.frame ? BindFrame(rows, *window.frame) : WindowFrame(),
                          .ignore_nulls = node.clauses->ignore_nulls.value_or(false)};
  if (IgnoresWindowOrder(function.call)) own.order = std::exchange(function.call.order, {});
  const ExprPtr ordering = Signature(own);
  const ExprPtr signature = Signature(function, ordering);
  if (const auto known = functions_.find(signature); known != functions_.end()) {
    return ColumnRef(known->second);
  }
  for (const std::string& id : rows.subqueries().InputsOf(signature)) {
    if (ids_.contains(id)) {
      rows.env().Fail(node.span, "a window function is not allowed in another window function");
    }
  }
  const Type type = TypeOf(function, own.order, rows.statement().SchemaFor({&signature, 1}));
  if (node.clauses->ignore_nulls && !TakesNullTreatment(function.call)) {
    rows.env().Fail(node.span, function.call.function,
                    " takes neither IGNORE NULLS nor RESPECT NULLS");
  }
  function.name = rows.NewColumn("window", type, /*is_after_grouping=*/true);
  ids_.insert(function.name);
  functions_[signature] = function.name;
  const size_t position = orderings_.try_emplace(ordering, nodes_.size()).first->second;
  if (position == nodes_.size()) nodes_.push_back(std::move(own));
  nodes_[position].functions.push_back(function);
  return ColumnRef(function.name);
}

void Windows::Build(QueryBinder& rows) const {
  for (const WindowNode& node : nodes_) {
    Plan::Node ready = MapExprs(node, [&](const ExprPtr& value) { return rows.Evaluable(value); });
    // A correlated subquery runs for all outer rows at once, which leaves its rows in no order.
    const bool may_stream = rows.env().outer == nullptr;
    rows.SetPlan(may_stream ? WindowPlan(rows.plan(), static_cast<const WindowOptions&>(
                                                          std::get<WindowNode>(ready)))
                            : MakePlan(std::move(ready), {rows.plan()}));
  }
}

ExprPtr BindWindowCall(ExpressionBinder& rows, AggregateCall call, const ast::Expr& node) {
  const ast::Window& window = *node.clauses->window;
  if (window.base) rows.env().FailUnknown(window.base.span, "window", window.base.text, {});
  std::vector<ExprPtr> partition = rows.BindAll(window.partition);
  for (ExprPtr& key : partition) key = rows.statement().collations.Key(key);
  std::vector<SortKey> order = rows.BindOrder(window.order);
  if (IgnoresWindowOrder(call)) order = std::exchange(call.order, {});
  const WindowFrame frame = window.frame ? BindFrame(rows, *window.frame) : WindowFrame();
  return WindowCall({"", std::move(call), frame, node.clauses->ignore_nulls.value_or(false)},
                    partition, order);
}

PlanPtr WithWindowColumn(const PlanPtr& plan, const std::string& function, const std::string& id,
                         std::vector<ExprPtr> partition, std::vector<SortKey> order) {
  return MakePlan(WindowNode{{std::move(partition), std::move(order), {{id, {function}}}}}, {plan});
}

}  // namespace tammar::internal::sql
