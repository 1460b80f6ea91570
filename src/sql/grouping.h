// GROUP BY, grouping sets and aggregates.
#pragma once

#include "sql/environment.h"

namespace tammar::internal::sql {

inline constexpr std::string_view kGroupBy = "GROUP BY";

/// The keys and aggregates of one query.
class Grouping {
 public:
  /// Binds GROUP BY. Call it before any clause that can hold aggregates is bound.
  void BindKeys(QueryBinder& rows, const ast::Select& select);
  ExprPtr AddAggregate(QueryBinder& rows, const AggregateCall& call);
  ExprPtr BindGrouping(QueryBinder& rows, const ast::Expr& call);
  /// Makes the query an aggregation, even if it has no key or aggregate.
  void Force() { is_forced_ = true; }
  /// Turns the plan's rows into groups, if the query groups or aggregates.
  void Build(QueryBinder& rows);

  bool is_built() const { return is_built_; }
  bool HasKey(const std::string& id) const { return key_ids_.contains(id); }
  /// Whether the column can still be used after grouping, as far as is known yet.
  bool Keeps(const std::string& id) const { return !is_needed() || key_inputs_.contains(id); }
  /// `value` with the keys' columns in place of their expressions.
  ExprPtr WithKeys(const ExprPtr& value) const;
  /// Returns the key's column if this entry of the select list is a constant grouping key, or else
  /// null. WithKeys cannot tell such a key from any equal constant.
  ExprPtr KeyOfItem(size_t index) const;

 private:
  /// The positions of the keys that one grouping set has.
  using Set = std::set<size_t>;

  bool is_needed() const { return is_forced_ || !sets_.empty() || !aggregates_.empty(); }
  std::vector<Set> SetsOf(QueryBinder& rows, const ast::Grouping& element);
  Set KeysOf(QueryBinder& rows, const ast::Exprs& nodes);
  Set AllPlainItems(QueryBinder& rows);
  size_t AddItem(QueryBinder& rows, size_t index);
  size_t AddKey(QueryBinder& rows, const ExprPtr& value, std::string_view hint);
  PlanPtr PlanOf(const PlanPtr& input, const Set& present, const Statement& statement) const;

  std::vector<NamedExpr> keys_;
  ExprMap<size_t> key_positions_;
  NameSet key_ids_;
  NameSet key_inputs_;
  // What stands for an expression once the rows are groups.
  ExprMap<ExprPtr> replacements_;
  std::map<size_t, ExprPtr> item_keys_;
  std::vector<Set> sets_;
  std::vector<NamedAggregate> aggregates_;
  ExprMap<std::string> aggregate_ids_;
  // The id of each call of GROUPING, by the positions of its keys.
  std::map<std::vector<size_t>, std::string> groupings_;
  bool is_forced_ = false;
  bool is_built_ = false;
};

}  // namespace tammar::internal::sql
