// Reads the expressions over one relation's rows.
//
// In a logical plan, a subquery or a window function is not an expression, but a column that a join
// or a window node adds. So Read returns a placeholder for it. Resolve later adds the node to the
// plan, and replaces the placeholder by its column. In between, the caller can apply the conditions
// that need no subquery:
//
//   a > 0 AND b = (SELECT ...)    Read     a > 0, b = placeholder
//                                 Resolve  Filter b = value
//                                            Join with the subquery, which adds `value`
//                                              Filter a > 0
//
// A placeholder is an outer column with a private name, because outer columns carry their types.
#pragma once

#include "expr/binder.h"
#include "plan/subquery.h"
#include "substrait/functions/functions.h"
#include "substrait/plan_reader.h"

namespace tammar::internal::substrait {

/// All methods throw query errors.
class Scope {
 public:
  /// `host` is the message of the relation that has the expressions.
  Scope(PlanReader& reader, const Relation& input, const Message& host);

  /// With `null_is_false`, the result may be false where it would be null.
  ExprPtr Read(const Message& expression, bool null_is_false = false);
  Exprs ReadAll(const Message& message, int field);
  /// Reads the condition of a filter or a join, and returns its conjuncts.
  Exprs ReadConditions(const Message& expression);
  std::vector<SortKey> ReadSortKeys(const Message& message, int field);
  /// Reads a FieldReference message.
  ExprPtr ReadSelection(const Message& selection);
  /// Reads a Literal message.
  ExprPtr ReadLiteral(const Message& literal);
  /// Reads a window function. Its own partition and sort keys are added to those of `window`.
  ExprPtr ReadWindowCall(const Message& call, WindowOptions window);

  /// The field numbers of a call, which differ between scalar, aggregate and window functions.
  struct CallFields {
    int type;
    int arguments;
    int options;
    /// The arguments in the form that early versions of Substrait had.
    int values;
  };
  Invocation ReadInvocation(const Message& call, const CallFields& fields, bool null_is_false);

  Type TypeOf(const ExprPtr& expr) { return binder_.Bind(expr)->type; }
  bool HasPlaceholder(const ExprPtr& expr) const;

  /// Replaces the placeholders in `exprs` by columns, and returns `plan` with those columns added.
  /// `plan` has all or some of the input's rows. The columns in `as_outer` belong to another plan,
  /// and become outer columns.
  PlanPtr Resolve(PlanPtr plan, Exprs& exprs, const Replacements& as_outer = {});
  /// Like Resolve, but the rows keep their order.
  PlanPtr ResolveInOrder(const PlanPtr& plan, Exprs& exprs);
  /// Returns the rows of `plan` that meet all `conditions`, in their order.
  PlanPtr Filter(PlanPtr plan, const Exprs& conditions);

 private:
  struct Subquery {
    Exprs operands;
    std::function<JoinedSubquery(const PlanPtr& outer, const Exprs& operands)> join;
  };

  ExprPtr ReadBranch(int kind, const Message& body, bool null_is_false);
  ExprPtr ReadCall(const Message& call, bool null_is_false);
  ExprPtr ReadChoice(const Message& choice, bool is_switch);
  ExprPtr ReadCast(const Message& cast);
  ExprPtr ReadRowList(const Message& list);
  ExprPtr ReadNested(const Message& nested);
  ExprPtr ReadLambda(const Message& lambda);
  ExprPtr ReadSubquery(const Message& subquery, bool null_is_false);
  ExprPtr ReadQuantified(const Message& comparison, bool null_is_false);
  /// Returns the columns that a reference indexes: the input's, an outer query's or a lambda's.
  const Exprs& ColumnsAtRoot(const Message& selection) const;
  ExprPtr MemberOf(const ExprPtr& value, const Message& segment);
  Invocation EmptyInvocation();

  ExprPtr AddPlaceholder(Subquery subquery, const Type& type);
  PlanPtr WithWindows(PlanPtr plan, const std::vector<std::string>& names,
                      const Replacements& as_outer);

  PlanReader& reader_;
  SchemaPtr schema_;
  Binder binder_;
  Exprs columns_;
  /// `columns_` as a subquery sees them.
  Exprs outer_columns_;
  std::array<int64_t, 2> anchors_;
  /// Placeholders for the parameters of the lambdas that are being read, the innermost last.
  std::vector<Exprs> lambdas_;
  // These are keyed by the placeholders' names. Each window has one function.
  std::map<std::string, Subquery> subqueries_;
  std::map<std::string, WindowOptions> windows_;
  Replacements resolved_;
};

/// Returns `expr` with `replacements` in place of the outer columns that they name.
ExprPtr ReplaceOuterColumns(const ExprPtr& expr, const Replacements& replacements);

/// Returns a call that has only `distinct` set, from an aggregate or window function's invocation.
/// Refuses any phase but the whole aggregation.
AggregateCall ReadClauses(const Invocation& call, int64_t phase, int64_t invocation);

}  // namespace tammar::internal::substrait
