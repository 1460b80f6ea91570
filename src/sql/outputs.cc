#include "sql/outputs.h"

#include <algorithm>
#include <ranges>

#include "core/ascii.h"
#include "plan/rewrite.h"
#include "sql/constants.h"
#include "sql/select_list.h"

namespace tammar::internal::sql {
namespace {

std::optional<int64_t> RowCount(const Environment& env, const ast::ExprPtr& node) {
  const std::optional<int64_t> count = node ? IntegerConstant(env, *node) : std::nullopt;
  if (count && *count < 0) env.Fail(node->span, "LIMIT and OFFSET must be 0 or more");
  return count;
}

PlanPtr Sorted(const PlanPtr& plan, const std::vector<SortKey>& keys) {
  return keys.empty() ? plan : MakePlan(SortNode{keys}, {plan});
}

// The rows that a limit in percent or WITH TIES keeps, before its offset takes the first away.
PlanPtr FilterByRank(const Environment& env, PlanPtr plan, const std::vector<SortKey>& keys,
                     const ast::Limit& limit, int64_t offset) {
  const ExprPtr place = ColumnRef(env.statement->NewId("place"));
  ExprPtr count;
  if (limit.is_percent) {
    const Value percent = Value::At(ConstantColumn(env, *limit.count, TypeId::kFloat64), 0);
    if (percent.is_null()) return plan;
    if (!(percent.real() >= 0 && percent.real() <= 100)) {
      env.Fail(limit.count->span, "a limit in percent must be from 0 to 100");
    }
    const std::string rows = env.statement->NewId("rows");
    plan = WithWindowColumn(plan, "count", rows, {});
    count = Call("*", {Literal(Value::Double(percent.real() / 100)), ColumnRef(rows)});
  } else {
    const std::optional<int64_t> given = RowCount(env, limit.count);
    if (!given) return plan;
    if (*given == 0) return MakePlan(LimitNode{0, 0}, {plan});
    count = IntegerLiteral(*given);
  }
  plan = WithWindowColumn(plan, limit.with_ties ? "rank" : "row_number", place->name, {}, keys);
  return Filtered(plan, {Call("<=", {Call("-", {place, IntegerLiteral(offset)}), count})});
}

PlanPtr SortedAndLimited(const Environment& env, PlanPtr plan, const std::vector<SortKey>& keys,
                         const ast::Limit& limit) {
  const int64_t offset = RowCount(env, limit.offset).value_or(0);
  std::optional<int64_t> count;
  if (limit.with_ties && keys.empty()) Fail(Fault::kQuery, "WITH TIES needs ORDER BY");
  if (limit.count && (limit.is_percent || limit.with_ties)) {
    plan = FilterByRank(env, plan, keys, limit, offset);
  } else {
    count = RowCount(env, limit.count);
  }
  plan = Sorted(plan, keys);
  if (!count && offset == 0) return plan;
  return MakePlan(
      LimitNode{static_cast<size_t>(offset), count ? static_cast<size_t>(*count) : SIZE_MAX},
      {plan});
}

}  // namespace

Outputs::Outputs(QueryBinder& rows) : rows_(rows) {
  for (size_t i = 0; i < rows.items().size(); ++i) {
    const ExprPtr key = rows.grouping().KeyOfItem(i);
    const ExprPtr value = key ? key : rows.ItemValue(i);
    const Item& item = rows.items()[i];
    if (item.expansion.levels == 0) {
      outputs_.push_back({item.name, value, item.is_aliased});
      continue;
    }
    for (const auto& [name, field] :
         ExpandStruct(value, rows.statement().TypeOf(value), item.expansion)) {
      outputs_.push_back({name, field});
    }
  }
  visible_ = outputs_.size();
}

void Outputs::BindOrder(const std::vector<ast::OrderKey>& keys) {
  for (const ast::OrderKey& key : keys) {
    for (const ExprPtr& value : ValuesOfKey(key.value, /*allows_constants=*/false)) {
      const SortKey directed = rows_.MakeSortKey(value, key);
      order_.push_back({PositionOf(directed.expr), directed.descending, directed.nulls_first});
    }
  }
}

void Outputs::BindDistinct(const ast::Select& select) {
  const Collations& collations = rows_.statement().collations;
  ast::Exprs keys = select.distinct_on;
  const auto is_collated = [&](const Output& it) { return !collations.Of(it.value).empty(); };
  if (select.distinct && keys.empty()) {
    is_distinct_ = collations.empty() || std::ranges::none_of(outputs_, is_collated);
    if (!is_distinct_) keys = {nullptr};
  }
  for (const ast::ExprPtr& key : keys) {
    for (const ExprPtr& value : ValuesOfKey(key, /*allows_constants=*/true)) {
      distinct_on_.push_back(PositionOf(collations.Key(value)));
    }
  }
}

// A key of ORDER BY or DISTINCT ON is ALL (a null `node`), the position or the name of an output,
// or else an expression.
std::vector<ExprPtr> Outputs::ValuesOfKey(const ast::ExprPtr& node, bool allows_constants) {
  using enum ast::Expr::Kind;
  const Environment& env = rows_.env();
  std::vector<ExprPtr> values;
  if (!node || (node->is(kStar) && node->path.empty() && node->args.empty())) {
    for (size_t i = 0; i < visible_; ++i) values.push_back(outputs_[i].value);
    return values;
  }
  const ast::Expr& bare = node->is(kCollate) ? *node->args[0] : *node;
  ExprPtr output;
  if (const std::optional<size_t> position = PositionAmong(env, bare, visible_)) {
    output = outputs_[*position].value;
  } else if (bare.is(kName) && bare.path.size() == 1) {
    output = FindByName(bare.path[0]);
  }
  if (output) {
    return {node->is(kCollate) ? rows_.statement().collations.WithCollation(output, node->text)
                               : output};
  }
  if (!allows_constants &&
      (node->is(kNumber) || node->is(kString) || node->is(kBool) || node->is(kParameter))) {
    env.Fail(node->span, "a constant does not order rows");
  }
  for (const Item& item : ExpandColumns(rows_, node)) values.push_back(rows_.ValueOf(item));
  return values;
}

// An alias comes before the name of a column, and an exact match before one in another letter case.
ExprPtr Outputs::FindByName(const ast::Name& name) const {
  const std::string wanted = AsciiLower(name.text);
  std::vector<const Output*> best;
  int best_score = 0;
  for (const Output& output : std::span(outputs_).first(visible_)) {
    if (output.name.size() != wanted.size() || AsciiLower(output.name) != wanted) continue;
    const int score = (output.is_aliased ? 2 : 0) + (output.name == name.text ? 1 : 0);
    if (score > best_score) best.clear();
    if (score >= best_score) best.push_back(&output);
    best_score = std::max(best_score, score);
  }
  if (best.empty()) return nullptr;
  const auto differs = [&](const Output* other) { return *other->value != *best[0]->value; };
  if (std::ranges::any_of(best, differs)) {
    rows_.env().Fail(name.span, "the name is ambiguous, since several outputs have it");
  }
  return best[0]->value;
}

size_t Outputs::PositionOf(const ExprPtr& value) {
  auto found = std::ranges::find(outputs_, value, &Output::value);
  if (found == outputs_.end()) {
    found = std::ranges::find_if(outputs_, [&](const Output& it) { return *it.value == *value; });
  }
  if (found != outputs_.end()) return found - outputs_.begin();
  outputs_.push_back({"order", value});
  return outputs_.size() - 1;
}

PlanPtr Outputs::Project() {
  std::vector<NamedExpr> columns;
  std::unordered_set<std::string> taken;
  for (Output& output : outputs_) {
    const ExprPtr value = rows_.Evaluable(output.value);
    const bool keeps_id = value->is(Expr::Kind::kColumn) && !value->name.starts_with('#') &&
                          !taken.contains(value->name);
    output.id = keeps_id ? value->name : rows_.statement().NewId(output.name);
    taken.insert(output.id);
    columns.push_back({output.id, value});
  }
  return Projected(rows_.plan(), std::move(columns));
}

PlanPtr Outputs::Distinct(const PlanPtr& plan) const {
  AggregateNode node;
  for (const Output& it : std::span(outputs_).first(visible_)) {
    node.keys.push_back({it.id, ColumnRef(it.id)});
  }
  // A sort key that is no output can differ among equal rows. The one that sorts first decides.
  for (size_t i = visible_; i < outputs_.size(); ++i) {
    const bool descends = std::ranges::find(order_, i, &Key::output)->descending;
    node.aggregates.push_back(
        {outputs_[i].id, {descends ? "max" : "min", {ColumnRef(outputs_[i].id)}}});
  }
  return MakePlan(std::move(node), {plan});
}

Relation Outputs::Build(const ast::Limit& limit) {
  Relation result{Project()};
  std::vector<SortKey> keys;
  for (const auto& [output, descending, nulls_first] : order_) {
    keys.push_back({ColumnRef(outputs_[output].id), descending, nulls_first});
  }
  if (is_distinct_) result.plan = Distinct(result.plan);
  if (!distinct_on_.empty()) {
    std::vector<ExprPtr> partition;
    for (const size_t output : distinct_on_) partition.push_back(ColumnRef(outputs_[output].id));
    const std::string rank = rows_.statement().NewId("rank");
    result.plan = Filtered(WithWindowColumn(result.plan, "row_number", rank, partition, keys),
                           {Call("=", {ColumnRef(rank), IntegerLiteral(1)})});
  }
  for (const Output& it : std::span(outputs_).first(visible_)) {
    result.columns.push_back(
        {.name = it.name, .id = it.id, .collation = rows_.statement().collations.Of(it.value)});
  }
  result.plan = Selected(SortedAndLimited(rows_.env(), result.plan, keys, limit), result.ids());
  return result;
}

}  // namespace tammar::internal::sql
