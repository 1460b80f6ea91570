#include "plan/estimate.h"

#include <algorithm>
#include <cmath>

#include "expr/evaluator.h"
#include "expr/properties.h"

namespace tammar::internal {
namespace {

// Products of many tables must stay finite.
constexpr double kMaxRows = 1e30;

ColumnEstimate NewColumn(const Plan& origin, double rows, double distinct) {
  return {.distinct = distinct, .domain = distinct, .origin = &origin, .origin_rows = rows};
}

// Scales the estimate to `rows`. A value that occurs n times survives a random sample of a share s
// of the rows with probability 1 - (1 - s)^n.
void Resize(Estimate& estimate, double rows) {
  rows = std::clamp(rows, 1.0, kMaxRows);
  const double share = std::min(1.0, rows / estimate.rows);
  for (auto& [name, column] : estimate.columns) {
    const double kept = 1 - std::pow(1 - share, estimate.rows / column.distinct);
    column.distinct = std::clamp(column.distinct * kept, 1.0, rows);
  }
  estimate.rows = rows;
}

Estimate Filter(Estimate input, const Exprs& conjuncts) {
  const double rows = input.rows * Selectivity(conjuncts, input);
  std::map<std::string, Exprs> by_column;
  for (const ExprPtr& conjunct : conjuncts) {
    const NameSet names = ColumnsOf(conjunct);
    if (names.size() == 1) by_column[*names.begin()].push_back(conjunct);
  }
  for (const auto& [name, own] : by_column) {
    ColumnEstimate& column = input.columns.at(name);
    column.distinct = std::max(1.0, column.distinct * Selectivity(own, input));
    column.null_share = 0;
  }
  Resize(input, rows);
  return input;
}

Estimate Project(const Estimate& input, const std::vector<NamedExpr>& columns) {
  Estimate output{input.rows, {}};
  for (const auto& [name, expr] : columns) output.columns[name] = input.Of(expr);
  return output;
}

// Estimates one node from the estimates of its inputs.
struct NodeEstimator {
  Estimator& estimator;
  const Plan& plan;

  const Estimate& input(size_t index = 0) const { return estimator.Of(plan.inputs[index]); }

  // Adds the columns of the plan that `estimate` lacks, and takes their values to be unique.
  Estimate WithNewColumns(Estimate estimate) const {
    for (const Field& field : plan.schema->fields()) {
      estimate.columns.try_emplace(field.name, NewColumn(plan, estimate.rows, estimate.rows));
    }
    return estimate;
  }

  Estimate operator()(const ScanNode& scan) const {
    Estimate table{std::max(1.0, scan.table->EstimateRows()), {}};
    NameSet used;
    for (const NamedExpr& column : scan.columns) used.insert(column.expr->name);
    for (const ExprPtr& filter : scan.filters) CollectColumns(filter, used);
    const Schema& schema = *scan.table->scannable_schema();
    for (const std::string& name : used) {
      const ColumnStatistics known = scan.table->Statistics(schema.IndexOf(name));
      ColumnEstimate& column = table.columns[name];
      column = NewColumn(plan, table.rows, std::max(1.0, known.distinct.value_or(table.rows)));
      column.null_share = known.null_share;
      if (known.min.type().layout() == Layout::kString) continue;
      column.min = known.min;
      column.max = known.max;
    }
    return Project(Filter(std::move(table), scan.filters), scan.columns);
  }

  Estimate operator()(const FilterNode& filter) const {
    return Filter(input(), Conjuncts(filter.condition));
  }

  Estimate operator()(const ProjectNode& project) const {
    return Project(input(), project.columns);
  }

  Estimate operator()(const JoinNode& join) const {
    const auto [keys, residual] =
        SplitConditions(join.conditions, *plan.inputs[0]->schema, *plan.inputs[1]->schema);
    const bool is_mirrored = !OutputsLeft(join.kind);
    Estimate left = input(is_mirrored ? 1 : 0);
    Estimate right = input(is_mirrored ? 0 : 1);
    Estimate both = left;
    both.columns.insert(right.columns.begin(), right.columns.end());
    KeyEstimates pairs;
    for (const JoinKey& key : keys) {
      pairs.emplace_back(both.Of(key.left), both.Of(key.right));
      if (is_mirrored) std::swap(pairs.back().first, pairs.back().second);
    }
    double rows = left.rows * JoinGrowth(join.kind, pairs, right.rows, Selectivity(residual, both));
    if (KeepsUnmatchedRight(join.kind) && !is_mirrored) rows = std::max(rows, right.rows);
    Resize(left, rows);
    for (size_t k = 0; k < keys.size() && join.kind == JoinKind::kSemi; ++k) {
      if (!keys[k].left->is(Expr::Kind::kColumn)) continue;
      ColumnEstimate& key = left.columns.at(keys[k].left->name);
      key.distinct = std::min(key.distinct, pairs[k].second.distinct);
      key.domain = std::min(key.domain, pairs[k].second.distinct);
    }
    if (is_mirrored || !OutputsRight(join.kind)) return WithNewColumns(std::move(left));
    Resize(right, rows);
    left.columns.merge(right.columns);
    for (size_t k = 0; k < keys.size() && join.kind == JoinKind::kInner; ++k) {
      for (const ExprPtr& key : {keys[k].left, keys[k].right}) {
        if (!key->is(Expr::Kind::kColumn)) continue;
        double& distinct = left.columns.at(key->name).distinct;
        distinct = std::min({distinct, pairs[k].first.distinct, pairs[k].second.distinct});
      }
    }
    return left;
  }

  Estimate operator()(const AggregateNode& node) const {
    Estimate groups = Project(input(), node.keys);
    // Columns of one table have no more combinations than it has rows.
    std::map<const Plan*, double> by_origin;
    for (const auto& [name, key] : groups.columns) {
      double& combinations = by_origin.try_emplace(key.origin, 1).first->second;
      combinations = std::min(combinations * key.distinct, key.origin_rows);
    }
    groups.rows = std::clamp(ProductOfValues(by_origin), 1.0, input().rows);
    if (by_origin.size() == 1) {
      // The keys determine the aggregates, which therefore count as further columns of the keys'
      // table.
      const ColumnEstimate key = groups.columns.begin()->second;
      for (const NamedAggregate& aggregate : node.aggregates) {
        groups.columns[aggregate.name] = {.distinct = groups.rows,
                                          .domain = groups.rows,
                                          .origin = key.origin,
                                          .origin_rows = key.origin_rows};
      }
    }
    return WithNewColumns(std::move(groups));
  }

  Estimate AtMost(size_t count) const {
    Estimate output = input();
    Resize(output, std::min(output.rows, static_cast<double>(count)));
    return output;
  }
  Estimate operator()(const SortNode& sort) const { return AtMost(sort.limit.value_or(SIZE_MAX)); }
  Estimate operator()(const LimitNode& limit) const { return AtMost(limit.count); }

  Estimate operator()(const UnionNode& /*all*/) const {
    Estimate output = input();
    for (size_t i = 1; i < plan.inputs.size(); ++i) {
      output.rows += input(i).rows;
      for (auto& [name, column] : output.columns) {
        const ColumnEstimate& other = input(i).columns.at(name);
        column.distinct = std::max(column.distinct, other.distinct);
        column.domain = std::max(column.domain, other.domain);
        column.origin = &plan;
        column.origin_rows += other.origin_rows;
      }
    }
    return output;
  }

  Estimate operator()(const AsofNode& /*asof*/) const { return WithNewColumns(input()); }
  Estimate operator()(const WindowNode& /*window*/) const { return WithNewColumns(input()); }

  Estimate operator()(const UnnestNode& /*unnest*/) const {
    constexpr double kElementsPerList = 4;
    Estimate output = input();
    Resize(output, output.rows * kElementsPerList);
    return WithNewColumns(std::move(output));
  }

  // Estimates a node that passes on the columns `keys` of its input, and computes the others.
  Estimate WithKeys(const std::vector<std::string>& keys, double rows) const {
    Estimate output = Project(input(), ColumnRefs(keys));
    std::erase_if(output.columns, [&](const auto& key) { return !plan.schema->Find(key.first); });
    Resize(output, rows);
    return WithNewColumns(std::move(output));
  }

  Estimate operator()(const TimeWindowNode& window) const {
    constexpr double kRowsPerWindow = 10;
    return WithKeys(window.keys, input().rows / (window.per_row ? 1 : kRowsPerWindow));
  }
  Estimate operator()(const EventSequenceNode& node) const {
    return WithKeys(node.keys, input().rows);
  }
  Estimate operator()(const MatchRecognizeNode& node) const {
    return WithKeys(node.keys, input().rows);
  }
  Estimate operator()(const ShiftNode& /*shift*/) const { return input(); }
  Estimate operator()(const SourceOrderNode& /*order*/) const { return input(); }
  Estimate operator()(const RunningNode& /*node*/) const { return WithNewColumns(input()); }
  Estimate operator()(const WindowJoinNode& /*join*/) const { return WithNewColumns(input()); }
  Estimate operator()(const LookupJoinNode& /*join*/) const { return WithNewColumns(input()); }
  Estimate operator()(const RowNumberNode& /*number*/) const { return WithNewColumns(input()); }

  Estimate operator()(const NearestNode& nearest) const {
    Estimate output = input();
    const double searches =
        nearest.is_for_each_row ? output.rows : static_cast<double>(nearest.probes.rows);
    Resize(output, searches * static_cast<double>(nearest.k));
    return WithNewColumns(std::move(output));
  }

  Estimate operator()(const GramianNode& gramian) const {
    return WithKeys({}, static_cast<double>(gramian.columns.size()));
  }
  Estimate operator()(const WriteNode& /*write*/) const { return WithKeys({}, 1); }
  Estimate operator()(const RecursiveNode& /*node*/) const {
    constexpr double kTypicalRounds = 10;
    return WithNewColumns({std::min(kMaxRows, input(0).rows + kTypicalRounds * input(1).rows), {}});
  }
  Estimate operator()(const UserNode& /*user*/) const { return WithKeys({}, input().rows); }
};

}  // namespace

ColumnEstimate Estimate::Of(const ExprPtr& expr) const {
  if (expr->is(Expr::Kind::kColumn)) return columns.at(expr->name);
  if (IsVolatile(expr)) return {.distinct = rows, .domain = rows, .origin_rows = rows};
  // An expression is taken to have as many distinct values as the column in it that has the most.
  ColumnEstimate result;
  for (const std::string& name : ColumnsOf(expr)) {
    const ColumnEstimate& column = columns.at(name);
    if (result.origin == nullptr || column.distinct > result.distinct) result = column;
  }
  result.min = {};
  result.max = {};
  // Except for casts and arithmetic, functions tend to map many values to one.
  static constexpr double kTypicalResults = 25;
  if (expr->is(Expr::Kind::kCall) && !PropertiesOf(*expr).preserves_cardinality) {
    static constexpr double kValuesPerResult = 100;
    const auto coarsened = [](double n) {
      return std::min(n, std::max(kTypicalResults, n / kValuesPerResult));
    };
    result.distinct = coarsened(result.distinct);
    result.domain = coarsened(result.domain);
  }
  return result;
}

const Estimate& Estimator::Of(const PlanPtr& plan) {
  const auto known = known_.find(plan);
  if (known != known_.end()) return known->second;
  Estimate estimate = std::visit(NodeEstimator{*this, *plan}, plan->node);
  return known_.emplace(plan, std::move(estimate)).first->second;
}

double RowsPerKey(const Estimate& side, const std::vector<JoinKey>& keys, ExprPtr JoinKey::* own) {
  double rows = side.rows;
  for (const JoinKey& key : keys) rows /= side.Of(key.*own).distinct;
  return std::max(rows, 1.0);
}

double RowBytes(const Schema& schema) {
  constexpr size_t kVaryingBytes = 32;
  size_t bytes = 0;
  for (const Field& field : schema.fields()) {
    const Layout layout = field.type.layout();
    bytes += layout == Layout::kString || layout == Layout::kArrow ? kVaryingBytes : Width(layout);
  }
  return static_cast<double>(bytes);
}

}  // namespace tammar::internal
