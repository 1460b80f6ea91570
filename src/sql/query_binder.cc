#include "sql/query_binder.h"

#include <algorithm>

#include "core/ascii.h"
#include "expr/evaluator.h"
#include "ops/aggregate/aggregate.h"
#include "ops/window/functions.h"
#include "plan/rewrite.h"
#include "sql/select_list.h"

namespace tammar::internal::sql {
namespace {

ExprPtr MapLeaves(const ExprPtr& value, const std::function<ExprPtr(const ExprPtr&)>& change) {
  std::unordered_map<const Expr*, ExprPtr> done;
  const std::function<ExprPtr(const ExprPtr&)> visit = [&](const ExprPtr& node) {
    if (node->depth == 1) return change(node);
    ExprPtr& result = done[node.get()];
    if (!result) result = MapChildren(node, visit);
    return result;
  };
  return visit(value);
}

// Whether `node` is a boolean whatever its operands are, so that it need not be typed.
bool IsTest(const ast::Expr& node) {
  using enum ast::Expr::Kind;
  static const NameSet kTests = {
      "=", "<>", "<", "<=", ">", ">=", "or", "not", "like", "is_null", "is_not_null"};
  if (node.is(kOperator)) return kTests.contains(node.text);
  return node.is(kBetween) || node.is(kIn) || node.is(kExists) || node.is(kAny) || node.is(kAll);
}

void SplitAnd(const ast::ExprPtr& node, ast::Exprs& operands) {
  if (!node->is_operator("and")) return operands.push_back(node);
  for (const ast::ExprPtr& operand : node->args) SplitAnd(operand, operands);
}

}  // namespace

ExprPtr AsOuter(Statement& statement, const ExprPtr& value,
                const std::function<bool(const std::string&)>& is_outer) {
  return MapLeaves(value, [&](const ExprPtr& leaf) {
    if (!leaf->is(Expr::Kind::kColumn) || !is_outer(leaf->name)) return leaf;
    statement.has_outer_columns = true;
    return OuterColumnRef(leaf->name, statement.TypeOf(leaf));
  });
}

QueryBinder::QueryBinder(Environment env, Relation from, Clause clause)
    : ExpressionBinder(env),
      own_env_(std::move(env)),
      relation_(std::move(from)),
      scope_(relation_),
      clause_(clause),
      plan_(relation_.plan) {}

// Names

void QueryBinder::SetItems(std::vector<Item> items) {
  items_ = std::move(items);
  for (size_t i = 0; i < items_.size(); ++i) {
    if (items_[i].is_aliased) aliases_[AsciiLower(items_[i].name)].push_back(i);
  }
}

ExprPtr QueryBinder::ItemValue(size_t index) {
  Item& item = items_[index];
  if (item.value) return item.value;
  const Scoped own(mutable_env(), own_env_);
  const Scoped current(current_item_, index);
  item.value = ValueOf(item);
  return item.value;
}

ExprPtr QueryBinder::ValueOf(const Item& item) {
  if (item.value) return item.value;
  const Scoped column(current_column_, item.column.get());
  return Bind(*item.source);
}

std::optional<size_t> QueryBinder::FindAlias(const std::string& name) const {
  if (aliases_.empty()) return std::nullopt;
  const auto found = aliases_.find(AsciiLower(name));
  if (found == aliases_.end()) return std::nullopt;
  const auto after = std::ranges::lower_bound(found->second, current_item_);
  return after == found->second.begin() ? std::nullopt : std::optional(*(after - 1));
}

ExprPtr QueryBinder::AliasValue(const ast::Name& name) {
  const std::optional<size_t> index = FindAlias(name.text);
  if (!index) return nullptr;
  ExprPtr value = ItemValue(*index);
  if (IsVolatile(value) && !grouping_.KeyOfItem(*index)) {
    env().Refuse(name.span, "an alias of a value that differs each time it is computed");
  }
  if (!clause_.has_aggregates && IsAfterGrouping(value)) {
    env().Fail(name.span, "an aggregate or window function is not allowed in ", clause_.name);
  }
  return value;
}

ExprPtr QueryBinder::Reference(const Attribute& column, ast::Span span) {
  if (!Owns(column.id)) {
    owned_.insert(column.id);
    statement().Declare(column.id, relation_.TypeOf(column));
  }
  if (clause_.has_aggregates) ungrouped_uses_.try_emplace(column.id, env().Site(span));
  return statement().collations.WithCollation(ColumnRef(column.id), column.collation);
}

ExprPtr QueryBinder::TableAsStruct(Scope::Path path) {
  std::vector<ExprPtr> fields;
  for (const Attribute* column : scope_.ColumnsOf(path)) {
    fields.push_back(TextLiteral(column->name));
    fields.push_back(Reference(*column, path[0].span));
  }
  return fields.empty() ? nullptr : Call("struct_pack", std::move(fields));
}

// Resolves `path` in this query alone: as a column, else as an alias, else as a whole table.
ExprPtr QueryBinder::FindHere(Scope::Path path) {
  const ast::Span span = SpanOf(path);
  const auto [columns, fields] = scope_.FindForExpression(path);
  // After the select list, an alias comes before a column that grouping has taken away.
  const bool is_after_items = clause_.has_aggregates && current_item_ == SIZE_MAX;
  const bool is_usable =
      columns.size() == 1 && (!is_after_items || grouping_.Keeps(columns[0]->id));
  if (path.size() == 1 && !is_usable) {
    if (ExprPtr value = AliasValue(path[0])) return value;
  }
  if (columns.size() > 1) {
    std::vector<std::string> meanings;
    for (const Attribute* it : columns) {
      meanings.push_back(it->table.empty() ? it->name : Cat(it->table, '.', it->name));
    }
    env().Fail(span, "the name is ambiguous, since it could mean ", JoinText(meanings, " or "));
  }
  if (columns.empty()) return TableAsStruct(path);
  return WithFields(Reference(*columns[0], span), fields);
}

ExprPtr QueryBinder::FindColumn(Scope::Path path) {
  if (ExprPtr value = FindHere(path)) return value;
  for (QueryBinder* query = env().outer; query != nullptr; query = query->own_env_.outer) {
    const Scoped here(query->mutable_env(), env());
    if (const ExprPtr value = query->FindHere(path)) return query->ForSubquery(value, path[0].span);
  }
  if (path.size() == 1) return nullptr;
  if (const ExprPtr value = AliasValue(path[0])) return WithFields(value, path.subspan(1));
  return path.size() == 2 && AsciiLower(path[0].text) == "alias" ? AliasValue(path[1]) : nullptr;
}

ExprPtr QueryBinder::ForSubquery(const ExprPtr& value, ast::Span span) {
  const ExprPtr grouped = clause_.has_aggregates ? grouping_.WithKeys(value) : value;
  for (const std::string& id : ColumnsOf(grouped)) {
    if (subqueries_.Has(id) && !grouping_.HasKey(id)) {
      env().Refuse(span, "the name of a subquery's value inside another subquery");
    }
  }
  Collations& collations = statement().collations;
  const ExprPtr outer = AsOuter(statement(), grouped, [](const std::string&) { return true; });
  return collations.WithCollation(outer, collations.Of(value));
}

void QueryBinder::FailUnknownColumn(const ast::Expr& name) {
  if (name.path.size() == 1 && aliases_.contains(AsciiLower(name.path[0].text))) {
    env().Fail(name.span, "unknown column '", name.path[0].text,
               "'; an alias can be used only after its own entry");
  }
  std::vector<std::string> known;
  for (const Attribute& it : relation_.columns) {
    const bool is_qualified = name.path.size() > 1 && !it.table.empty();
    known.push_back(is_qualified ? Cat(it.table, '.', it.name) : it.name);
  }
  env().FailUnknown(name.span, "column", PathText(name.path), known);
}

ExprPtr QueryBinder::BindStar(const ast::Expr& node) {
  if (node.is(ast::Expr::Kind::kPosition)) {
    const std::vector<const Attribute*> columns = scope_.ColumnsOf({});
    const size_t position = std::strtoull(node.text.c_str(), nullptr, 10);
    if (position < 1 || position > columns.size()) {
      env().Fail(node.span, "a position in FROM must be between 1 and ", columns.size());
    }
    return Reference(*columns[position - 1], node.span);
  }
  if (current_column_ == nullptr || !node.is(ast::Expr::Kind::kColumns)) {
    return ExpressionBinder::BindStar(node);
  }
  return ValueOf(*current_column_);
}

std::vector<NamedExpr> QueryBinder::BindUnpack(const ast::Expr& node) {
  std::vector<NamedExpr> values;
  for (const Item& item : ExpandItem(*this, {node.args[0]})) {
    values.push_back({item.name, ValueOf(item)});
  }
  return values;
}

// Calls

std::string QueryBinder::NewColumn(std::string_view hint, const Type& type,
                                   bool is_after_grouping) {
  const bool is_aliased = current_item_ < items_.size() && items_[current_item_].is_aliased;
  std::string id = statement().NewColumn(is_aliased ? items_[current_item_].name : hint, type);
  owned_.insert(id);
  if (is_after_grouping) after_grouping_.insert(id);
  return id;
}

bool QueryBinder::IsAfterGrouping(const ExprPtr& value) const {
  if (after_grouping_.empty()) return false;
  return std::ranges::any_of(subqueries_.InputsOf(value),
                             [&](const std::string& id) { return after_grouping_.contains(id); });
}

void QueryBinder::CheckFunction(const ast::Expr& call) {
  if (!IsScalarFunction(call.text)) FailUnknownFunction(call, "function");
}

ExprPtr QueryBinder::BindAggregate(const ast::Expr& call) {
  ExprPtr value;
  {
    const auto inside = EnterScoped({"another aggregate function"});
    value = ExpressionBinder::BindAggregate(call);
  }
  // An aggregate belongs to the innermost query whose columns it reads.
  for (QueryBinder* query = env().outer; query != nullptr && ColumnsOf(value).empty();
       query = query->own_env_.outer) {
    value = MapLeaves(value, [&](const ExprPtr& leaf) {
      const bool is_its_own = leaf->is(Expr::Kind::kOuterColumn) && query->Owns(leaf->name);
      return is_its_own ? ColumnRef(leaf->name) : leaf;
    });
    if (ColumnsOf(value).empty()) continue;
    const Scoped here(query->mutable_env(), env());
    return query->ForSubquery(query->AddAggregate(*value->aggregate, call.span), call.span);
  }
  return AddAggregate(*value->aggregate, call.span);
}

ExprPtr QueryBinder::AddAggregate(const AggregateCall& call, ast::Span span) {
  if (!clause_.has_aggregates) {
    env().Fail(span, "an aggregate function is not allowed in ", clause_.name);
  }
  if (IsAfterGrouping(AggregateRef(call))) {
    env().Fail(span, "an aggregate function is not allowed in another aggregate function");
  }
  return grouping_.AddAggregate(*this, call);
}

ExprPtr QueryBinder::BindWindow(const ast::Expr& call) {
  if (!clause_.has_windows) {
    env().Fail(call.span, "a window function is not allowed in ", clause_.name);
  }
  if (!IsAggregate(call) && !IsWindowFunction(call.text)) {
    if (!IsScalarFunction(call.text)) FailUnknownFunction(call, "window function");
    env().Fail(call.span, "OVER needs an aggregate or a window function, which '", call.text,
               "' is not");
  }
  const auto inside = EnterScoped({"another window function", true});
  return windows_.Bind(*this, BindAggregateCall(call), call);
}

ExprPtr QueryBinder::BindFunction(const ast::Expr& call) {
  if (call.text == "grouping" || call.text == "grouping_id") {
    return grouping_.BindGrouping(*this, call);
  }
  const bool is_item = current_item_ < items_.size() && items_[current_item_].source.get() == &call;
  if (call.text == "alias" && call.args.size() == 1) {
    Bind(*call.args[0]);
    if (current_column_ != nullptr && call.args[0]->is(ast::Expr::Kind::kColumns)) {
      return TextLiteral(current_column_->name);
    }
    if (is_item && items_[current_item_].is_aliased) return TextLiteral(items_[current_item_].name);
    return TextLiteral(ExpandItem(*this, {call.args[0]})[0].name);
  }
  if (call.text != "unnest" && call.text != "unlist") return ExpressionBinder::BindFunction(call);
  if (!clause_.has_unnests || is_in_lambda()) {
    env().Fail(call.span, "UNNEST is not allowed in ", is_in_lambda() ? "a lambda" : clause_.name);
  }
  return unnests_.Bind(*this, call, is_item ? &items_[current_item_].expansion : nullptr);
}

ExprPtr QueryBinder::BindSubquery(const ast::Expr& node) {
  if (is_in_lambda()) env().Refuse(node.span, "a subquery in a lambda");
  return subqueries_.Bind(*this, node, filter_subqueries_.contains(&node));
}

// Conditions

void QueryBinder::FindFilterSubqueries(const ast::Expr& condition) {
  if (condition.is(ast::Expr::Kind::kAny)) filter_subqueries_.insert(&condition);
  if (!condition.is_operator("and") && !condition.is_operator("or")) return;
  for (const ast::ExprPtr& operand : condition.args) FindFilterSubqueries(*operand);
}

std::vector<ExprPtr> QueryBinder::BindConditions(const ast::ExprPtr& condition) {
  FindFilterSubqueries(*condition);
  ast::Exprs operands;
  SplitAnd(condition, operands);
  std::vector<ExprPtr> conditions;
  for (const ast::ExprPtr& operand : operands) {
    for (const Item& item : ExpandColumns(*this, operand)) {
      const ExprPtr value = ValueOf(item);
      const auto type = [&] { return statement().TypeOf(value); };
      const bool is_boolean =
          IsTest(*operand) || env().WithErrorPosition(operand->span, type).is(TypeId::kBool);
      conditions.push_back(is_boolean ? value : CastTo(value, TypeId::kBool));
    }
  }
  return conditions;
}

// The plan

ExprPtr QueryBinder::OverGroups(const ExprPtr& value) const {
  ExprPtr grouped = grouping_.is_built() ? grouping_.WithKeys(value) : value;
  if (!grouping_.is_built() && unnests_.empty()) return grouped;
  for (const std::string& id : ColumnsOf(grouped)) {
    if (plan_->schema->Find(id) || subqueries_.Has(id)) continue;
    const auto column = std::ranges::find(relation_.columns, id, &Attribute::id);
    if (column == relation_.columns.end()) {
      Fail(Fault::kQuery, "an UNNEST or a window function is used before it is computed");
    }
    const std::string problem =
        Cat("column '", column->name, "' must be in GROUP BY or inside an aggregate function");
    const auto site = ungrouped_uses_.find(id);
    if (site == ungrouped_uses_.end()) Fail(Fault::kQuery, problem);
    own_env_.Fail(site->second, problem);
  }
  return grouped;
}

ExprPtr QueryBinder::Evaluable(const ExprPtr& value) {
  return subqueries_.Resolve(plan_, value, [&](const ExprPtr& child) { return OverGroups(child); });
}

void QueryBinder::Filter(const std::vector<ExprPtr>& conditions) {
  std::vector<ExprPtr> plain;
  for (const ExprPtr& condition : conditions) {
    if (!subqueries_.AnyIn(condition)) plain.push_back(Evaluable(condition));
  }
  if (!plain.empty()) plan_ = MakePlan(FilterNode{Conjunction(plain)}, {plan_});
  for (const ExprPtr& condition : conditions) {
    if (!subqueries_.AnyIn(condition)) continue;
    ExprPtr value = Evaluable(condition);
    plan_ = MakePlan(FilterNode{std::move(value)}, {plan_});
  }
}

}  // namespace tammar::internal::sql
