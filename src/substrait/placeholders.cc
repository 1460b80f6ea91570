// Subqueries and window functions: how they are read, and how they become columns.
#include "plan/order.h"
#include "plan/windows.h"
#include "substrait/scope.h"

namespace tammar::internal::substrait {
namespace {

// Returns the condition that compares the `operands` with the columns of `rows`, one by one.
ExprPtr ComparedWith(const Relation& rows, const std::string& comparison, const Exprs& operands) {
  Exprs tests = rows.Refs();
  for (size_t i = 0; i < tests.size(); ++i) tests[i] = Call(comparison, {operands[i], tests[i]});
  return Conjunction(std::move(tests));
}

void CheckWidth(const Relation& rows, size_t width) {
  if (rows.columns.size() == width && width > 0) return;
  Refuse("a subquery gives ", rows.columns.size(), " columns instead of ", width);
}

// Returns the rows that occur more than once. As in SQL, a row with a null equals no other.
PlanPtr Duplicates(const Relation& rows) {
  AggregateNode groups;
  Exprs known;
  for (const ExprPtr& column : rows.Refs()) {
    AddColumn(groups.keys, column);
    known.push_back(Call("is_not_null", {column}));
  }
  const std::string count = PrivateName("count");
  groups.aggregates.push_back({count, {"count"}});
  return Filtered(MakePlan(std::move(groups), {Filtered(rows.plan, known)}),
                  {Call(">", {ColumnRef(count), IntLiteral(1)})});
}

FrameBound ReadBound(Scope& scope, const Message& bound) {
  using Kind = FrameBound::Kind;
  const int kind = bound.kind();
  if (kind == 0 || kind == proto::Bound::kUnbounded) return {Kind::kUnbounded};
  if (kind == proto::Bound::kCurrentRow) return {Kind::kCurrentRow};
  bound.CheckFields("a frame's bound", {proto::Bound::kPreceding, proto::Bound::kFollowing});
  const Message distance = bound.Child(kind);
  const ExprPtr offset = distance.Has(proto::Bound::kOffsetExpression)
                             ? scope.Read(distance.Child(proto::Bound::kOffsetExpression))
                             : IntLiteral(distance.Number(proto::Bound::kOffset), TypeId::kInt64);
  return {kind == proto::Bound::kPreceding ? Kind::kPreceding : Kind::kFollowing, offset};
}

bool HaveSameKeys(const WindowOptions& a, const WindowOptions& b) {
  // AggregateCall's equality compares exactly these two kinds of list.
  return AggregateCall{.args = a.partition, .order = a.order} ==
         AggregateCall{.args = b.partition, .order = b.order};
}

std::vector<std::string> OuterNamesIn(const Exprs& exprs) {
  std::vector<std::string> names;
  NameSet seen;
  for (const ExprPtr& expr : exprs) {
    AnyNode(expr, [&](const Expr& node) {
      if (!node.is(Expr::Kind::kOuterColumn)) return false;
      const bool is_new = seen.insert(node.name).second;
      if (is_new) names.push_back(node.name);
      return false;
    });
  }
  return names;
}

// Returns the operator of a comparison with a subquery, and that of its negation.
std::pair<const char*, const char*> SymbolsOf(int64_t comparison) {
  using Operation = proto::SetComparison;
  switch (comparison) {
    case Operation::kEq:
      return {"=", "<>"};
    case Operation::kNe:
      return {"<>", "="};
    case Operation::kLt:
      return {"<", ">="};
    case Operation::kGt:
      return {">", "<="};
    case Operation::kLe:
      return {"<=", ">"};
    case Operation::kGe:
      return {">=", "<"};
    default:
      Refuse("a comparison with a subquery is of an unknown kind");
  }
}

}  // namespace

ExprPtr ReplaceOuterColumns(const ExprPtr& expr, const Replacements& replacements) {
  if (!expr->is(Expr::Kind::kOuterColumn)) {
    return MapChildren(expr,
                       [&](const ExprPtr& arg) { return ReplaceOuterColumns(arg, replacements); });
  }
  const auto found = replacements.find(expr->name);
  return found == replacements.end() ? expr : found->second;
}

AggregateCall ReadClauses(const Invocation& call, int64_t phase, int64_t invocation) {
  using Fields = proto::AggregateCall;
  // By the standard, no phase means the final merge. The tools that state none mean the whole
  // aggregation.
  if (phase != 0 && phase != Fields::kInitialToResult) {
    call.RefuseWith("a phase other than INITIAL_TO_RESULT");
  }
  if (invocation < 0 || invocation > Fields::kDistinct) call.RefuseWith("an unknown invocation");
  return {.distinct = invocation == Fields::kDistinct};
}

ExprPtr Scope::AddPlaceholder(Subquery subquery, const Type& type) {
  const std::string name = PrivateName("subquery");
  subqueries_.emplace(name, std::move(subquery));
  return OuterColumnRef(name, type);
}

ExprPtr Scope::ReadSubquery(const Message& subquery, bool null_is_false) {
  using Kind = proto::Subquery;
  const int kind = subquery.kind();
  const Message body = subquery.Child(kind);
  if (kind == Kind::kComparison) return ReadQuantified(body, null_is_false);
  if (kind == Kind::kScalar) {
    const Relation rows = reader_.ReadWithin(*this, body.Child(proto::kOnly));
    CheckWidth(rows, 1);
    const auto join = [rows](const PlanPtr& outer, const Exprs& /*operands*/) {
      return JoinScalarSubquery(outer, Selected(rows.plan, rows.columns));
    };
    return AddPlaceholder({{}, join}, rows.plan->schema->TypeOf(rows.columns[0]));
  }
  if (kind == Kind::kIn) {
    Exprs needles = ReadAll(body, proto::InSubquery::kNeedles);
    const Relation rows = reader_.ReadWithin(*this, body.Child(proto::InSubquery::kHaystack));
    CheckWidth(rows, needles.size());
    const auto join = [=](const PlanPtr& outer, const Exprs& operands) {
      return JoinAny(outer, rows.plan, ComparedWith(rows, "=", operands), null_is_false);
    };
    return AddPlaceholder({std::move(needles), join}, TypeId::kBool);
  }
  const int64_t operation = body.Number(proto::SetPredicate::kOperation);
  const bool is_unique = operation == proto::SetPredicate::kUnique;
  if (kind != Kind::kPredicate || (operation != proto::SetPredicate::kExists && !is_unique)) {
    Refuse("a subquery is of an unknown kind");
  }
  const Relation rows = reader_.ReadWithin(*this, body.Child(proto::SetPredicate::kRows));
  const auto join = [=](const PlanPtr& outer, const Exprs& /*operands*/) {
    return JoinExists(outer, is_unique ? Duplicates(rows) : rows.plan);
  };
  const ExprPtr exists = AddPlaceholder({{}, join}, TypeId::kBool);
  return is_unique ? Not(exists) : exists;
}

// `x < ALL (rows)` is read as `NOT (x >= ANY (rows))`.
ExprPtr Scope::ReadQuantified(const Message& comparison, bool null_is_false) {
  using Fields = proto::SetComparison;
  const int64_t reduction = comparison.Number(Fields::kReduction);
  if (reduction != Fields::kAny && reduction != Fields::kAll) {
    Refuse("a comparison with a subquery is of an unknown kind");
  }
  const bool is_all = reduction == Fields::kAll;
  const auto [plain, negated] = SymbolsOf(comparison.Number(Fields::kOperation));
  const std::string symbol = is_all ? negated : plain;
  const ExprPtr left = Read(comparison.Child(Fields::kLeft));
  const Relation rows = reader_.ReadWithin(*this, comparison.Child(Fields::kRight));
  CheckWidth(rows, 1);
  const auto join = [=](const PlanPtr& outer, const Exprs& operands) {
    return JoinAny(outer, rows.plan, ComparedWith(rows, symbol, operands),
                   null_is_false && !is_all);
  };
  const ExprPtr any = AddPlaceholder({{left}, join}, TypeId::kBool);
  return is_all ? Not(any) : any;
}

ExprPtr Scope::ReadWindowCall(const Message& call, WindowOptions window) {
  using Fields = proto::WindowCall;
  call.CheckFields(
      "a window function",
      {Fields::kFunction, Fields::kPartitions, Fields::kSorts, Fields::kUpper, Fields::kLower,
       Fields::kPhase, Fields::kType, Fields::kValues, Fields::kArguments, Fields::kInvocation,
       Fields::kOptions, Fields::kBoundsType});
  Invocation invocation = ReadInvocation(
      call, {Fields::kType, Fields::kArguments, Fields::kOptions, Fields::kValues}, false);
  std::ranges::move(ReadAll(call, Fields::kPartitions), std::back_inserter(window.partition));
  std::ranges::move(ReadSortKeys(call, Fields::kSorts), std::back_inserter(window.order));
  // Plans from before Substrait had a type of bounds count rows.
  const int64_t unit = call.Number(Fields::kBoundsType);
  if (unit < 0 || unit > Fields::kRange) invocation.RefuseWith("an unknown type of bounds");
  const WindowFrame frame{
      unit == Fields::kRange ? WindowFrame::Unit::kRange : WindowFrame::Unit::kRows,
      ReadBound(*this, call.Child(Fields::kLower)), ReadBound(*this, call.Child(Fields::kUpper))};
  const AggregateCall clauses =
      ReadClauses(invocation, call.Number(Fields::kPhase), call.Number(Fields::kInvocation));
  const AggregateTyper type_of = [&](const AggregateCall& function) {
    return internal::TypeOf(WindowFunction{"", function, frame}, window.order, *schema_);
  };
  const Measure measure = TranslateAggregateCall(std::move(invocation), clauses, true, type_of);
  Replacements placeholders;
  for (const auto& [name, function] : measure.calls) {
    window.functions = {{name, function, frame}};
    windows_.emplace(name, window);
    placeholders[name] = OuterColumnRef(name, type_of(function));
  }
  return Substitute(measure.value, placeholders);
}

bool Scope::HasPlaceholder(const ExprPtr& expr) const {
  return (!subqueries_.empty() || !windows_.empty()) && AnyNode(expr, [&](const Expr& node) {
           return subqueries_.contains(node.name) || windows_.contains(node.name);
         });
}

PlanPtr Scope::WithWindows(PlanPtr plan, const std::vector<std::string>& names,
                           const Replacements& as_outer) {
  std::vector<WindowOptions> merged;
  for (const std::string& name : names) {
    const auto resolve = [&](const ExprPtr& expr) {
      Exprs one = {expr};
      plan = Resolve(plan, one, as_outer);
      return one[0];
    };
    const Plan::Node node = MapExprs(WindowNode{windows_.at(name)}, resolve);
    const WindowOptions& window = std::get<WindowNode>(node);
    const auto alike = std::ranges::find_if(
        merged, [&](const WindowOptions& other) { return HaveSameKeys(other, window); });
    if (alike == merged.end()) {
      merged.push_back(window);
    } else {
      alike->functions.push_back(window.functions[0]);
    }
    resolved_[name] = ColumnRef(name);
  }
  // A correlated subquery runs for all outer rows at once, which leaves its rows in no order.
  const bool may_stream = reader_.outer_scopes().empty();
  for (WindowOptions& window : merged) {
    plan = may_stream ? WindowPlan(plan, std::move(window))
                      : MakePlan(WindowNode{std::move(window)}, {plan});
  }
  return plan;
}

PlanPtr Scope::Resolve(PlanPtr plan, Exprs& exprs, const Replacements& as_outer) {
  if (subqueries_.empty() && windows_.empty()) return plan;
  std::vector<std::string> due_windows;
  for (const std::string& name : OuterNamesIn(exprs)) {
    if (resolved_.contains(name)) continue;
    if (windows_.contains(name)) due_windows.push_back(name);
    const auto subquery = subqueries_.find(name);
    if (subquery == subqueries_.end()) continue;
    Exprs operands = subquery->second.operands;
    plan = Resolve(plan, operands, as_outer);
    const JoinedSubquery joined = subquery->second.join(plan, operands);
    plan = joined.plan;
    resolved_[name] = joined.value;
  }
  plan = WithWindows(std::move(plan), due_windows, as_outer);
  for (ExprPtr& expr : exprs) expr = ReplaceOuterColumns(Substitute(expr, as_outer), resolved_);
  return plan;
}

PlanPtr Scope::ResolveInOrder(const PlanPtr& plan, Exprs& exprs) {
  const auto is_pending = [&](const ExprPtr& expr) { return HasPlaceholder(expr); };
  if (std::ranges::none_of(exprs, is_pending)) return plan;
  if (!OrderOf(*plan) || !reader_.outer_scopes().empty()) return Resolve(plan, exprs);
  const std::string number = PrivateName("row");
  return BackInOrder(Resolve(MakePlan(RowNumberNode{number}, {plan}), exprs), *plan, number);
}

PlanPtr Scope::Filter(PlanPtr plan, const Exprs& conditions) {
  Exprs early;
  Exprs late;
  // A window must see the rows that the other conditions drop.
  for (const ExprPtr& condition : conditions) {
    if (HasPlaceholder(condition) || !windows_.empty()) {
      late.push_back(condition);
    } else {
      early.push_back(condition);
    }
  }
  plan = ResolveInOrder(Filtered(std::move(plan), early), late);
  return Filtered(std::move(plan), Conjuncts(Conjunction(late)));
}

}  // namespace tammar::internal::substrait
