#include "sql/grouping.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "expr/evaluator.h"
#include "ops/aggregate/aggregate.h"
#include "plan/rewrite.h"
#include "sql/query_binder.h"
#include "sql/select_list.h"

namespace tammar::internal::sql {
namespace {

constexpr size_t kMaxSets = 1024;

void CheckSetCount(const Environment& env, ast::Span span, size_t count) {
  if (count > kMaxSets) env.Fail(span, "GROUP BY can have at most ", kMaxSets, " grouping sets");
}

// The union of each of `left` with each of `right`.
std::vector<std::set<size_t>> CrossProduct(const std::vector<std::set<size_t>>& left,
                                           const std::vector<std::set<size_t>>& right) {
  std::vector<std::set<size_t>> sets;
  for (const std::set<size_t>& one : left) {
    for (const std::set<size_t>& other : right) {
      sets.push_back(one);
      sets.back().insert(other.begin(), other.end());
    }
  }
  return sets;
}

}  // namespace

void Grouping::BindKeys(QueryBinder& rows, const ast::Select& select) {
  if (select.group_by_all) {
    Set keys = AllPlainItems(rows);
    if (!keys.empty()) sets_ = {std::move(keys)};
    return;
  }
  if (select.group_by.empty()) return;
  const auto inside = rows.EnterScoped({.name = kGroupBy, .has_unnests = true});
  std::vector<Set> sets(1);
  for (const ast::Grouping& element : select.group_by) {
    const std::vector<Set> choices = SetsOf(rows, element);
    CheckSetCount(rows.env(), element.span, sets.size() * choices.size());
    sets = CrossProduct(sets, choices);
  }
  for (Set& set : sets) {
    if (!select.distinct_sets || std::ranges::count(sets_, set) == 0) {
      sets_.push_back(std::move(set));
    }
  }
  rows.unnests().BuildBeforeGrouping(rows);
}

std::vector<Grouping::Set> Grouping::SetsOf(QueryBinder& rows, const ast::Grouping& element) {
  using enum ast::Grouping::Kind;
  if (element.kind == kKeys) return {KeysOf(rows, element.keys)};
  std::vector<Set> sets(element.kind == kSets ? 0 : 1);
  for (const ast::Grouping& part : element.parts) {
    const std::vector<Set> own = SetsOf(rows, part);
    if (element.kind == kSets) {
      sets.insert(sets.end(), own.begin(), own.end());
    } else if (element.kind == kRollup) {
      sets.insert(sets.begin(), CrossProduct({sets[0]}, own)[0]);
    } else {
      sets = CrossProduct(sets, {own[0], {}});
    }
    CheckSetCount(rows.env(), element.span, sets.size());
  }
  // RollUpGroups computes each set from a larger one that comes before it.
  if (element.kind == kCube) std::ranges::stable_sort(sets, std::greater(), &Set::size);
  return sets;
}

Grouping::Set Grouping::KeysOf(QueryBinder& rows, const ast::Exprs& nodes) {
  Set keys;
  for (const ast::ExprPtr& node : nodes) {
    if (node->is_call("row") && node->is_syntax) {
      keys.merge(KeysOf(rows, node->args));
      continue;
    }
    std::optional<size_t> item;
    if (node->is(ast::Expr::Kind::kNumber)) {
      item = PositionAmong(rows.env(), *node, rows.items().size());
    }
    if (node->is(ast::Expr::Kind::kName) && node->path.size() == 1 &&
        rows.scope().Find(node->path[0].text).empty()) {
      item = rows.FindAlias(node->path[0].text);
    }
    if (item) {
      keys.insert(AddItem(rows, *item));
      continue;
    }
    for (const Item& key : ExpandColumns(rows, node)) {
      keys.insert(AddKey(rows, rows.ValueOf(key), "key"));
    }
  }
  return keys;
}

Grouping::Set Grouping::AllPlainItems(QueryBinder& rows) {
  Set keys;
  for (size_t i = 0; i < rows.items().size(); ++i) {
    const ExprPtr value = rows.ItemValue(i);
    const bool varies = !ColumnsOf(value).empty() || IsVolatile(value);
    if (varies && !rows.IsAfterGrouping(value)) keys.insert(AddItem(rows, i));
  }
  rows.unnests().BuildBeforeGrouping(rows);
  return keys;
}

size_t Grouping::AddItem(QueryBinder& rows, size_t index) {
  const ExprPtr value = rows.ItemValue(index);
  const size_t position = AddKey(rows, value, rows.items()[index].name);
  if (ColumnsOf(value).empty()) item_keys_[index] = ColumnRef(keys_[position].name);
  return position;
}

size_t Grouping::AddKey(QueryBinder& rows, const ExprPtr& value, std::string_view hint) {
  Statement& statement = rows.statement();
  const ExprPtr key = statement.collations.Key(value);
  const auto [entry, is_new] = key_positions_.try_emplace(key, keys_.size());
  if (!is_new) return entry->second;
  // A column keeps its id, by which subqueries find it after grouping too.
  const bool is_column = key->is(Expr::Kind::kColumn);
  const std::string id =
      is_column ? key->name
                : rows.NewColumn(hint, statement.TypeOf(key), /*is_after_grouping=*/false);
  keys_.push_back({id, key});
  key_ids_.insert(id);
  CollectColumns(key, key_inputs_);
  if (!is_column && (!ColumnsOf(key).empty() || IsVolatile(key))) {
    replacements_[key] = ColumnRef(id);
  }
  // Under a collation, any one of a group's spellings stands for it.
  if (key != value) replacements_[value] = AddAggregate(rows, {"first", {value}});
  return entry->second;
}

ExprPtr Grouping::AddAggregate(QueryBinder& rows, const AggregateCall& call) {
  const ExprPtr value = AggregateRef(call);
  auto known = aggregate_ids_.find(value);
  if (known == aggregate_ids_.end()) {
    const Type type = TypeOf(call, rows.statement().SchemaFor({&value, 1}));
    aggregates_.push_back({rows.NewColumn(call.function, type, /*is_after_grouping=*/true), call});
    known = aggregate_ids_.emplace(value, aggregates_.back().name).first;
  }
  return ColumnRef(known->second);
}

ExprPtr Grouping::BindGrouping(QueryBinder& rows, const ast::Expr& call) {
  constexpr size_t kMaxArguments = 63;
  const Environment& env = rows.env();
  if (!rows.clause().has_aggregates || sets_.empty()) {
    env.Fail(call.span, "GROUPING is not allowed in ",
             rows.clause().has_aggregates ? "a query without GROUP BY" : rows.clause().name);
  }
  // Without arguments it takes all keys.
  std::vector<size_t> positions(call.args.empty() ? keys_.size() : 0);
  std::iota(positions.begin(), positions.end(), 0);
  if (positions.size() + call.args.size() > kMaxArguments) {
    env.Fail(call.span, "GROUPING takes at most ", kMaxArguments, " keys");
  }
  for (const ast::ExprPtr& arg : call.args) {
    const auto key = key_positions_.find(rows.statement().collations.Key(rows.Bind(*arg)));
    if (key == key_positions_.end()) env.Fail(arg->span, "GROUPING needs a grouping key");
    positions.push_back(key->second);
  }
  std::string& id = groupings_[positions];
  if (id.empty()) id = rows.NewColumn("grouping", TypeId::kInt64, /*is_after_grouping=*/true);
  return ColumnRef(id);
}

ExprPtr Grouping::WithKeys(const ExprPtr& value) const {
  if (replacements_.empty()) return value;
  std::unordered_map<const Expr*, ExprPtr> done;
  const std::function<ExprPtr(const ExprPtr&)> visit = [&](const ExprPtr& node) {
    if (const auto key = replacements_.find(node); key != replacements_.end()) return key->second;
    ExprPtr& result = done[node.get()];
    if (!result) result = MapChildren(node, visit);
    return result;
  };
  return visit(value);
}

ExprPtr Grouping::KeyOfItem(size_t index) const {
  const auto key = item_keys_.find(index);
  return key == item_keys_.end() ? nullptr : key->second;
}

void Grouping::Build(QueryBinder& rows) {
  if (!is_needed()) return;
  if (sets_.empty()) sets_.emplace_back();
  // An aggregation needs a key or an aggregate.
  if (aggregates_.empty() && std::ranges::any_of(sets_, &Set::empty)) AddAggregate(rows, {"count"});
  const auto evaluable = [&](const ExprPtr& value) { return rows.Evaluable(value); };
  for (NamedExpr& key : keys_) key.expr = evaluable(key.expr);
  for (NamedAggregate& aggregate : aggregates_) aggregate.call = aggregate.call.Map(evaluable);
  std::vector<PlanPtr> plans;
  for (const Set& set : sets_) plans.push_back(PlanOf(rows.plan(), set, rows.statement()));
  rows.SetPlan(plans.size() == 1 ? plans[0] : MakePlan(UnionNode{}, std::move(plans)));
  rows.subqueries().ForgetJoins();
  is_built_ = true;
}

// The groups of one set, with null for the other keys.
PlanPtr Grouping::PlanOf(const PlanPtr& input, const Set& present,
                         const Statement& statement) const {
  AggregateNode node{.aggregates = aggregates_};
  for (const size_t position : present) node.keys.push_back(keys_[position]);
  PlanPtr groups = MakePlan(std::move(node), {input});
  if (present.size() == keys_.size() && groupings_.empty()) return groups;
  std::vector<NamedExpr> columns;
  for (size_t i = 0; i < keys_.size(); ++i) {
    const ExprPtr key = ColumnRef(keys_[i].name);
    const Type type = statement.TypeOf(key);
    const ExprPtr null =
        type.is(TypeId::kUnknown) ? Literal(Value()) : CastTo(Literal(Value()), type);
    columns.push_back({keys_[i].name, present.contains(i) ? key : null});
  }
  for (const NamedAggregate& it : aggregates_) columns.push_back({it.name, ColumnRef(it.name)});
  for (const auto& [positions, id] : groupings_) {
    int64_t absent = 0;
    for (const size_t position : positions) {
      absent = 2 * absent + (present.contains(position) ? 0 : 1);
    }
    columns.push_back({id, Constant(Value::Integer(TypeId::kInt64, absent))});
  }
  return MakePlan(ProjectNode{std::move(columns)}, {groups});
}

}  // namespace tammar::internal::sql
