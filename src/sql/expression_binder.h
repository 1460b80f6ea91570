// Turns the syntax of an expression into the engine's expression.
#pragma once

#include "sql/environment.h"

namespace tammar::internal::sql {

ExprPtr IntegerLiteral(int64_t value);
ExprPtr TextLiteral(std::string text);

/// Binds what means the same everywhere, and leaves columns, aggregates, windows and subqueries to
/// subclasses. It checks types only where the meaning depends on them; the plan node that takes the
/// expression checks the rest.
class ExpressionBinder {
 public:
  explicit ExpressionBinder(Environment env) : env_(std::move(env)) {}
  ExpressionBinder(const ExpressionBinder&) = delete;
  ExpressionBinder& operator=(const ExpressionBinder&) = delete;
  virtual ~ExpressionBinder() = default;

  /// While the body of a lambda or a macro is being bound, this is the body's environment.
  const Environment& env() const { return env_; }
  Statement& statement() const { return *env_.statement; }

  ExprPtr Bind(const ast::Expr& node);
  /// Binds each node. A `*COLUMNS(...)` among them gives several values.
  std::vector<ExprPtr> BindAll(const ast::Exprs& nodes);
  std::vector<SortKey> BindOrder(const std::vector<ast::OrderKey>& keys);
  /// `value` as a sort key in the direction of `key`.
  SortKey MakeSortKey(const ExprPtr& value, const ast::OrderKey& key) const;
  /// A call that honours collations and the session's time zone.
  ExprPtr Apply(const std::string& function, std::vector<ExprPtr> args);
  /// Chooses the overload of `macro` that suits `call`, and returns it with the environment for its
  /// body, in which the parameters stand for the arguments.
  std::pair<const ast::Macro*, Environment> EnterMacro(const MacroEntry& macro,
                                                       const ast::Expr& call, bool gives_table);

  /// Turns the columns of this binder's query in `value` into outer references, for use in a
  /// subquery.
  virtual ExprPtr ForSubquery(const ExprPtr& value, ast::Span span);

 protected:
  /// Resolves a dotted name, or returns null if it is unknown.
  virtual ExprPtr FindColumn(Scope::Path path) = 0;
  [[noreturn]] virtual void FailUnknownColumn(const ast::Expr& name);
  virtual bool IsAggregate(const ast::Expr& call) const;
  /// May throw for an unknown function. By default that is left to the stream that takes the
  /// expression.
  virtual void CheckFunction(const ast::Expr& /*call*/) {}
  virtual ExprPtr BindAggregate(const ast::Expr& call);
  virtual ExprPtr BindWindow(const ast::Expr& call);
  /// Binds a call that is no macro, aggregate or window function.
  virtual ExprPtr BindFunction(const ast::Expr& call);
  /// Binds a node that has a query.
  virtual ExprPtr BindSubquery(const ast::Expr& node);
  /// Binds `*`, COLUMNS or a position such as `#2`.
  virtual ExprPtr BindStar(const ast::Expr& node);
  /// Binds `*COLUMNS(...)` to the columns that it stands for, with their names.
  virtual std::vector<NamedExpr> BindUnpack(const ast::Expr& node);

  /// Binds the call of an aggregate or window function, without its window.
  AggregateCall BindAggregateCall(const ast::Expr& call);
  ExprPtr WithFields(ExprPtr value, Scope::Path fields);
  /// Unknown if it depends on a lambda's parameter, or on a type that is not known yet.
  virtual Type TypeIfKnown(const ExprPtr& value) const;
  bool is_in_lambda() const { return lambdas_ > 0; }
  [[noreturn]] void FailUnknownFunction(const ast::Expr& call, std::string_view kind) const;
  Environment& mutable_env() { return env_; }

 private:
  ExprPtr BindNode(const ast::Expr& node);
  ExprPtr BindName(const ast::Expr& node);
  ExprPtr FindLocal(const ast::Name& name);
  ExprPtr BindOperator(const ast::Expr& node);
  ExprPtr BindCast(const ast::Expr& node);
  ExprPtr BindCollate(const ast::Expr& node);
  ExprPtr BindSlice(const ast::Expr& node);
  ExprPtr BindLambda(const ast::Expr& node);
  ExprPtr BindElementTest(const ast::Expr& node);
  ExprPtr BindCall(const ast::Expr& call);
  ExprPtr BindMacro(const MacroEntry& macro, const ast::Expr& call);
  ExprPtr BindSessionFunction(const ast::Expr& call);
  std::vector<ExprPtr> BindFields(const ast::Expr& call, size_t first);
  void PlaceSortedValue(const ast::Expr& node, AggregateCall& call) const;

  Environment env_;
  int lambdas_ = 0;
};

/// The function that a word such as current_date calls, where no column has that name.
std::optional<std::string> BareFunction(const ast::Name& name);
bool IsScalarFunction(const std::string& name);
/// The comparison that is true where `comparison` is false.
std::string NegatedComparison(const std::string& comparison);

}  // namespace tammar::internal::sql
