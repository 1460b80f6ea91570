// Subqueries in expressions: scalar ones, ARRAY, EXISTS, IN, ANY and ALL.
#pragma once

#include "sql/environment.h"

namespace tammar::internal::sql {

/// The subqueries of one query. Each is represented by a column id until an expression that reads
/// it is added to the plan, and only then is it joined.
class Subqueries {
 public:
  using Rewrite = std::function<ExprPtr(const ExprPtr&)>;

  /// With `null_is_false`, the value of an ANY may be false in place of null.
  ExprPtr Bind(QueryBinder& rows, const ast::Expr& node, bool null_is_false);

  bool Has(const std::string& id) const { return positions_.contains(id); }
  bool AnyIn(const ExprPtr& value) const;
  /// The columns of the query itself that `value` depends on, through its subqueries too.
  NameSet InputsOf(const ExprPtr& value) const;

  /// Joins to `plan` the subqueries in `value` that are not joined yet, and puts their values in
  /// their places. All that is to be computed over `plan` goes through `rewrite` first.
  ExprPtr Resolve(PlanPtr& plan, const ExprPtr& value, const Rewrite& rewrite);
  /// Call this when the plan has lost the columns of the joined subqueries, as it does in a
  /// grouping.
  void ForgetJoins();

 private:
  struct Subquery {
    enum class Kind : uint8_t { kScalar, kExists, kAny };

    std::string id;
    Kind kind;
    Relation rows;
    /// The columns of the enclosing query that `rows` refers to.
    NameSet correlated;
    /// For kAny: what is compared with the columns of `rows`, and how.
    std::vector<ExprPtr> operands;
    std::function<ExprPtr(const std::vector<ExprPtr>& operands)> test;
    bool null_is_false = false;
    /// Set once it is joined.
    ExprPtr value;
  };

  void Join(PlanPtr& plan, Subquery& subquery, const Rewrite& rewrite);
  static void SetTest(QueryBinder& rows, const ast::Expr& node, Subquery& subquery);

  std::vector<Subquery> all_;
  std::unordered_map<std::string, size_t> positions_;
  // The subqueries of GROUP BY, by their text, so that later clauses can repeat them.
  std::map<std::string, ExprPtr> keys_by_text_;
};

}  // namespace tammar::internal::sql
