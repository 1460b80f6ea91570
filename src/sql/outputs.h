// The end of a query: its columns, DISTINCT, ORDER BY, LIMIT and OFFSET.
#pragma once

#include "sql/query_binder.h"

namespace tammar::internal::sql {

/// The columns of a query, followed by those that it needs only to sort or to tell rows apart.
class Outputs {
 public:
  /// Binds the items of `rows`, which must outlive it.
  explicit Outputs(QueryBinder& rows);

  void BindOrder(const std::vector<ast::OrderKey>& keys);
  void BindDistinct(const ast::Select& select);
  /// Projects, deduplicates, sorts and limits. REQUIRES: the plan has all that the outputs read.
  Relation Build(const ast::Limit& limit);

 private:
  struct Output {
    std::string name;
    ExprPtr value;
    bool is_aliased = false;
    std::string id;
  };
  struct Key {
    size_t output;
    bool descending;
    bool nulls_first;
  };

  std::vector<ExprPtr> ValuesOfKey(const ast::ExprPtr& node, bool allows_constants);
  ExprPtr FindByName(const ast::Name& name) const;
  size_t PositionOf(const ExprPtr& value);
  PlanPtr Project();
  PlanPtr Distinct(const PlanPtr& plan) const;

  QueryBinder& rows_;
  std::vector<Output> outputs_;
  size_t visible_ = 0;
  std::vector<Key> order_;
  std::vector<size_t> distinct_on_;
  bool is_distinct_ = false;
};

}  // namespace tammar::internal::sql
