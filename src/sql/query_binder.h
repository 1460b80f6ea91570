// Binds the expressions of one query, over the columns of its FROM clause.
//
// Binding adds nothing to the plan. An aggregate, a window function, an UNNEST or a subquery is
// recorded under a new id, and the expression reads that column. So the clauses can be bound in any
// order, and a subquery can give the enclosing query an aggregate. The nodes that compute those
// columns are added later, in SQL's order of evaluation; see BindSelect.
#pragma once

#include "sql/expression_binder.h"
#include "sql/grouping.h"
#include "sql/subqueries.h"
#include "sql/unnests.h"
#include "sql/windows.h"

namespace tammar::internal::sql {

/// The clause that is being bound, and which kinds of call it may contain.
struct Clause {
  std::string_view name;
  bool has_aggregates = false;
  bool has_windows = false;
  bool has_unnests = false;
};

inline constexpr Clause kSelectList{"the select list", true, true, true};

/// An entry of a select list, after `*` and COLUMNS have been expanded.
struct Item {
  std::string name;
  /// Null for a column that came from `*`.
  ast::ExprPtr source;
  /// Null until it is bound.
  ExprPtr value;
  bool is_aliased = false;
  /// What COLUMNS stands for in `source`.
  std::shared_ptr<const Item> column;
  /// How UNNEST of a struct turns the value into several columns.
  StructExpansion expansion;
};

class QueryBinder : public ExpressionBinder {
 public:
  QueryBinder(Environment env, Relation from, Clause clause);

  const Relation& relation() const { return relation_; }
  const Scope& scope() const { return scope_; }
  const Clause& clause() const { return clause_; }
  void Enter(Clause clause) { clause_ = clause; }
  /// Enters `clause` for as long as the result lives.
  Scoped<Clause> EnterScoped(Clause clause) { return {clause_, clause}; }
  Grouping& grouping() { return grouping_; }
  Windows& windows() { return windows_; }
  Unnests& unnests() { return unnests_; }
  Subqueries& subqueries() { return subqueries_; }

  /// Sets the select list, whose aliases become names that expressions can use.
  void SetItems(std::vector<Item> items);
  const std::vector<Item>& items() const { return items_; }
  /// Binds an item once, however often it is named.
  ExprPtr ItemValue(size_t index);
  std::optional<size_t> FindAlias(const std::string& name) const;
  ExprPtr ValueOf(const Item& item);
  ExprPtr Reference(const Attribute& column, ast::Span span);
  /// Splits `condition` at its ANDs, and binds each operand as a boolean.
  std::vector<ExprPtr> BindConditions(const ast::ExprPtr& condition);

  /// Returns an id for a column that is yet to be computed. `is_after_grouping` says that it is, or
  /// depends on, the result of an aggregate or a window function.
  std::string NewColumn(std::string_view hint, const Type& type, bool is_after_grouping);
  bool IsAfterGrouping(const ExprPtr& value) const;
  bool Owns(const std::string& id) const { return owned_.contains(id); }
  ExprPtr ForSubquery(const ExprPtr& value, ast::Span span) override;

  /// The plan of the clauses that have been built so far.
  const PlanPtr& plan() const { return plan_; }
  void SetPlan(PlanPtr plan) { plan_ = std::move(plan); }
  /// Restates `value` over the columns of plan(), after joining to that the subqueries that it
  /// needs.
  ExprPtr Evaluable(const ExprPtr& value);
  /// Adds filters to the plan. Those without subqueries come first, so that subqueries see fewer
  /// rows.
  void Filter(const std::vector<ExprPtr>& conditions);

 protected:
  ExprPtr FindColumn(Scope::Path path) override;
  [[noreturn]] void FailUnknownColumn(const ast::Expr& name) override;
  void CheckFunction(const ast::Expr& call) override;
  ExprPtr BindAggregate(const ast::Expr& call) override;
  ExprPtr BindWindow(const ast::Expr& call) override;
  ExprPtr BindFunction(const ast::Expr& call) override;
  ExprPtr BindSubquery(const ast::Expr& node) override;
  ExprPtr BindStar(const ast::Expr& node) override;
  std::vector<NamedExpr> BindUnpack(const ast::Expr& node) override;

 private:
  ExprPtr FindHere(Scope::Path path);
  ExprPtr AliasValue(const ast::Name& name);
  ExprPtr TableAsStruct(Scope::Path path);
  ExprPtr AddAggregate(const AggregateCall& call, ast::Span span);
  void FindFilterSubqueries(const ast::Expr& condition);
  ExprPtr OverGroups(const ExprPtr& value) const;

  const Environment own_env_;
  const Relation relation_;
  const Scope scope_;
  Clause clause_;
  PlanPtr plan_;
  Grouping grouping_;
  Windows windows_;
  Unnests unnests_;
  Subqueries subqueries_;

  std::vector<Item> items_;
  std::unordered_map<std::string, std::vector<size_t>> aliases_;
  // The item that is being bound, which sees only the aliases before it.
  size_t current_item_ = SIZE_MAX;
  const Item* current_column_ = nullptr;
  std::unordered_set<std::string> owned_;
  NameSet after_grouping_;
  // Where each column is first read outside an aggregate, in a clause that follows grouping. The
  // error for a column that is not in GROUP BY points there.
  std::unordered_map<std::string, ast::Span> ungrouped_uses_;
  // The ANY subqueries that only filter rows, so that a null result may count as false.
  std::unordered_set<const ast::Expr*> filter_subqueries_;
};

/// `value` with each column that `is_outer` accepts read from an enclosing query.
ExprPtr AsOuter(Statement& statement, const ExprPtr& value,
                const std::function<bool(const std::string&)>& is_outer);

}  // namespace tammar::internal::sql
