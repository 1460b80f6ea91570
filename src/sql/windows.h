// Binds window functions: calls with OVER.
#pragma once

#include "sql/expression_binder.h"

namespace tammar::internal::sql {

/// Gathers the window functions of one query, so that those with one ordering share a sort.
class Windows {
 public:
  /// Takes an entry of the WINDOW clause.
  void Define(const Environment& env, const ast::Name& name, const ast::Window& window);
  /// `call` is `node` without its window.
  ExprPtr Bind(QueryBinder& rows, AggregateCall call, const ast::Expr& node);
  /// Adds the functions to the plan.
  void Build(QueryBinder& rows) const;

 private:
  ast::Window WithBase(const Environment& env, const ast::Window& window) const;

  std::map<std::string, ast::Window> named_;
  std::vector<WindowNode> nodes_;
  // These two find what was bound before, by an expression that holds all its parts.
  ExprMap<size_t> orderings_;
  ExprMap<std::string> functions_;
  NameSet ids_;
};

/// Binds a window function in a snippet, which has no query to hold it, to the expression that
/// plan/window_calls.h describes. `call` is `node` without its window.
ExprPtr BindWindowCall(ExpressionBinder& rows, AggregateCall call, const ast::Expr& node);

/// `plan` with a column `id` that holds a function without arguments, such as row_number.
PlanPtr WithWindowColumn(const PlanPtr& plan, const std::string& function, const std::string& id,
                         std::vector<ExprPtr> partition, std::vector<SortKey> order = {});

}  // namespace tammar::internal::sql
