// The joins of FROM. As in DuckDB, an item sees those before it, with or without LATERAL.
#include <algorithm>

#include "plan/rewrite.h"
#include "plan/subquery.h"
#include "sql/binder.h"
#include "sql/query_binder.h"

namespace tammar::internal::sql {
namespace {

using ColumnPairs = std::vector<std::pair<Attribute, Attribute>>;

bool IsDrivenByLeft(JoinKind kind) { return kind == JoinKind::kInner || kind == JoinKind::kLeft; }

JoinKind KindOf(const ast::Join& join) {
  static constexpr std::array kKinds = {JoinKind::kInner, JoinKind::kLeft, JoinKind::kRight,
                                        JoinKind::kFull,  JoinKind::kSemi, JoinKind::kAnti};
  return kKinds[static_cast<size_t>(join.kind)];
}

bool IsUnconditional(const ast::Join& join) {
  if (join.method == ast::Join::Method::kCross) return true;
  return join.method == ast::Join::Method::kCondition && join.on &&
         join.on->is(ast::Expr::Kind::kBool) && join.on->text == "true";
}

std::vector<Attribute> Concatenated(std::vector<Attribute> left,
                                    const std::vector<Attribute>& right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

class JoinBinder {
 public:
  JoinBinder(const Environment& env, const ast::Join& join, ast::Span span, Relation left)
      : env_(env), join_(join), span_(span), kind_(KindOf(join)), left_(std::move(left)) {
    QueryBinder before(env, left_, {"FROM"});
    right_ = BindTable(env.Within(before), *join.right);
    is_lateral_ = std::ranges::any_of(env.statement->OuterColumns(right_.plan),
                                      [&](const std::string& id) { return before.Owns(id); });
  }

  JoinBinder(const Environment& env, const ast::Join& join, ast::Span span, Relation left,
             Relation right)
      : env_(env),
        join_(join),
        span_(span),
        kind_(KindOf(join)),
        left_(std::move(left)),
        right_(std::move(right)) {}

  Relation Bind() {
    using enum ast::Join::Method;
    const bool is_plain = join_.method != kAsof && join_.method != kPositional;
    if (is_lateral_ && (!is_plain || kind_ == JoinKind::kRight || kind_ == JoinKind::kFull)) {
      env_.Refuse(
          span_, "a RIGHT, FULL, ASOF or POSITIONAL JOIN whose right side refers to its left side");
    }
    if (join_.method == kNatural || !join_.using_columns.empty()) return JoinByName();
    std::vector<Attribute> columns =
        OutputsRight(kind_) ? Concatenated(left_.columns, right_.columns) : left_.columns;
    if (join_.method == kPositional) return {ByPosition(), std::move(columns)};
    return {join_.on ? JoinOnCondition() : MakeJoin({}), std::move(columns)};
  }

 private:
  PlanPtr MakeJoin(std::vector<ExprPtr> conditions) const {
    if (join_.method == ast::Join::Method::kAsof) {
      return JoinAsof(env_, left_.plan, right_.plan, kind_, conditions, span_);
    }
    if (!is_lateral_) {
      return MakePlan(JoinNode{kind_, std::move(conditions)}, {left_.plan, right_.plan});
    }
    if (IsDrivenByLeft(kind_)) {
      return JoinLateral(left_.plan, right_.plan, kind_, std::move(conditions));
    }
    for (ExprPtr& condition : conditions) condition = AsOuterReferences(left_, condition);
    return WithMatches(left_.plan, Filtered(right_.plan, std::move(conditions)));
  }

  ExprPtr AsOuterReferences(const Relation& outer, const ExprPtr& value) const {
    const auto is_outer = [&](const std::string& id) {
      return outer.plan->schema->Find(id).has_value();
    };
    return AsOuter(*env_.statement, value, is_outer);
  }

  // `matches` is a correlated subquery that gives the matches of one row of `preserved`.
  PlanPtr WithMatches(const PlanPtr& preserved, const PlanPtr& matches) const {
    if (OutputsRight(kind_)) return JoinLateral(preserved, matches, JoinKind::kLeft, {});
    const auto [plan, exists] = JoinExists(preserved, matches);
    return Filtered(plan, {kind_ == JoinKind::kSemi ? exists : Call("not", {exists})});
  }

  PlanPtr ByPosition() const {
    const std::string left = env_.statement->NewId("position");
    const std::string right = env_.statement->NewId("position");
    return MakePlan(JoinNode{JoinKind::kFull, {Call("=", {ColumnRef(left), ColumnRef(right)})}},
                    {WithWindowColumn(left_.plan, "row_number", left, {}),
                     WithWindowColumn(right_.plan, "row_number", right, {})});
  }

  PlanPtr JoinOnCondition() {
    const PlanPtr pairs = MakePlan(JoinNode{}, {left_.plan, right_.plan});
    QueryBinder rows(env_, {pairs, Concatenated(left_.columns, right_.columns)},
                     {"a join condition"});
    std::vector<ExprPtr> conditions = rows.BindConditions(join_.on);
    Subqueries& subqueries = rows.subqueries();
    const ExprPtr whole = Conjunction(conditions);
    if (!subqueries.AnyIn(whole)) return MakeJoin(std::move(conditions));
    if (kind_ == JoinKind::kInner && join_.method != ast::Join::Method::kAsof) {
      rows.SetPlan(MakeJoin({}));
      rows.Filter(conditions);
      return rows.plan();
    }
    // A subquery is joined to the side that it depends on.
    std::vector<std::pair<ExprPtr, Relation*>> places;
    for (const std::string& id : ColumnsOf(whole)) {
      if (!subqueries.Has(id)) continue;
      const NameSet inputs = subqueries.InputsOf(ColumnRef(id));
      const auto has_all = [&](const Relation& side) {
        return std::ranges::all_of(
            inputs, [&](const std::string& it) { return side.plan->schema->Find(it).has_value(); });
      };
      if (!has_all(left_) && !has_all(right_)) return JoinAsLateral(subqueries, whole);
      places.emplace_back(ColumnRef(id), has_all(right_) ? &right_ : &left_);
    }
    for (const auto& [value, side] : places) subqueries.Resolve(side->plan, value, std::identity());
    return MakeJoin(Conjuncts(subqueries.Resolve(left_.plan, whole, std::identity())));
  }

  // The general way, for a subquery that depends on both sides: the other side and the condition
  // become a correlated subquery of the preserved side.
  PlanPtr JoinAsLateral(Subqueries& subqueries, const ExprPtr& condition) const {
    if (kind_ == JoinKind::kFull || join_.method == ast::Join::Method::kAsof) {
      env_.Refuse(join_.on->span,
                  "a subquery that depends on both sides of a FULL JOIN or an ASOF JOIN");
    }
    const Relation& preserved = kind_ == JoinKind::kRight ? right_ : left_;
    PlanPtr other = kind_ == JoinKind::kRight ? left_.plan : right_.plan;
    const ExprPtr test = subqueries.Resolve(other, condition, [&](const ExprPtr& operand) {
      return AsOuterReferences(preserved, operand);
    });
    return WithMatches(preserved.plan, Filtered(other, Conjuncts(test)));
  }

  // The columns that USING or NATURAL equates.
  ColumnPairs SharedColumns() const {
    const Scope left(left_);
    const Scope right(right_);
    ast::Names names = join_.using_columns;
    if (join_.method == ast::Join::Method::kNatural) {
      for (const Attribute* column : left.ColumnsOf({})) {
        if (!right.Find(column->name).empty()) names.push_back({column->name, true, span_});
      }
      if (names.empty()) env_.Fail(span_, "the sides of a NATURAL JOIN have no column in common");
    }
    ColumnPairs pairs;
    for (const ast::Name& name : names) {
      const auto only = [&](const Scope& scope, std::string_view side) {
        const std::vector<const Attribute*> found = scope.Find(name.text);
        if (found.size() == 1) return *found[0];
        env_.Fail(name.span, "the ", side, " side of the join has ",
                  found.empty() ? "no column '" : "several columns '", name.text, "'");
      };
      const std::pair pair{only(left, "left"), only(right, "right")};
      const auto is_same = [&](const auto& other) { return other.first.id == pair.first.id; };
      if (std::ranges::none_of(pairs, is_same)) pairs.push_back(pair);
    }
    return pairs;
  }

  Relation JoinByName() const {
    const ColumnPairs pairs = SharedColumns();
    std::vector<ExprPtr> conditions;
    for (const auto& [left, right] : pairs) {
      const bool is_time =
          join_.method == ast::Join::Method::kAsof && conditions.size() + 1 == pairs.size();
      const std::string& collation = left.collation.empty() ? right.collation : left.collation;
      conditions.push_back(
          Call(is_time ? ">=" : "=", {Collations::KeyUnder(ColumnRef(left.id), collation),
                                      Collations::KeyUnder(ColumnRef(right.id), collation)}));
    }
    const PlanPtr plan = MakeJoin(std::move(conditions));
    return OutputsRight(kind_) ? MergeUsingColumns(plan, pairs) : Relation{plan, left_.columns};
  }

  // Gives the unqualified name of each USING pair to one column, in the place of the left one. It
  // is the left column, the right one in a right join, and their coalesce in a full join.
  Relation MergeUsingColumns(const PlanPtr& plan, const ColumnPairs& pairs) const {
    std::vector<Attribute> columns;
    std::vector<NamedExpr> coalesced;
    for (Attribute column : left_.columns) {
      const auto pair = std::ranges::find_if(pairs, [&](const auto& it) {
        return it.first.id == column.id && !column.is_qualified_only;
      });
      if (pair != pairs.end() && !IsDrivenByLeft(kind_)) {
        std::string id = pair->second.id;
        if (kind_ == JoinKind::kFull) {
          coalesced.push_back({env_.statement->NewId(column.name),
                               Call("coalesce", {ColumnRef(column.id), ColumnRef(id)})});
          id = coalesced.back().name;
        }
        columns.push_back({.name = column.name, .id = id, .collation = column.collation});
        column.is_qualified_only = true;
      }
      columns.push_back(std::move(column));
    }
    for (Attribute column : right_.columns) {
      column.is_qualified_only |=
          std::ranges::any_of(pairs, [&](const auto& it) { return it.second.id == column.id; });
      columns.push_back(std::move(column));
    }
    return {Extended(plan, coalesced), std::move(columns)};
  }

  const Environment& env_;
  const ast::Join& join_;
  const ast::Span span_;
  const JoinKind kind_;
  Relation left_;
  Relation right_;
  bool is_lateral_ = false;
};

bool MayReadColumns(const ast::ExprPtr& value) {
  using enum ast::Expr::Kind;
  if (!value) return false;
  return !value->path.empty() || value->query || value->is(kPosition) || value->is(kStar) ||
         value->is(kColumns) || std::ranges::any_of(value->args, MayReadColumns);
}

// An unnest with constant arguments is not lateral. It is a table like any other, in which a join
// can look rows up.
bool IsLateralUnnest(const Environment& env, const ast::TableRef& table) {
  return IsUnnest(env, table) && MayReadColumns(std::get<ast::TableFunction>(table.node).call);
}

Relation JoinTo(const Environment& env, Relation left, const ast::Join& join, ast::Span span) {
  const JoinKind kind = KindOf(join);
  if (IsLateralUnnest(env, *join.right) && !join.right->sample && IsDrivenByLeft(kind) &&
      IsUnconditional(join)) {
    const auto unnest = [&] { return BindUnnest(env, left, *join.right, kind == JoinKind::kLeft); };
    const Relation elements = env.WithErrorPosition(join.right->span, unnest);
    return {elements.plan, Concatenated(std::move(left.columns), elements.columns)};
  }
  // In `a, unnest(a.list) x JOIN b`, the elements can join `a` first, which needs no subquery.
  const auto* inner = std::get_if<ast::Join>(&join.right->node);
  if (join.method == ast::Join::Method::kCross && inner != nullptr && !join.right->alias.name &&
      !join.right->sample && inner->method != ast::Join::Method::kNatural &&
      inner->using_columns.empty() && inner->method != ast::Join::Method::kPositional &&
      IsDrivenByLeft(KindOf(*inner)) && IsLateralUnnest(env, *inner->left)) {
    ast::Join first = join;
    first.right = inner->left;
    return JoinTo(env, JoinTo(env, std::move(left), first, span), *inner, join.right->span);
  }
  return JoinBinder(env, join, span, std::move(left)).Bind();
}

}  // namespace

Relation JoinRelations(const Environment& env, const ast::Join& join, Relation left, Relation right,
                       ast::Span span) {
  return JoinBinder(env, join, span, std::move(left), std::move(right)).Bind();
}

Relation BindJoin(const Environment& env, const ast::Join& join, ast::Span span) {
  return JoinTo(env, BindTable(env, *join.left), join, span);
}

}  // namespace tammar::internal::sql
