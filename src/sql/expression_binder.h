// Turns the syntax of an expression into the engine's expression.
#pragma once

#include "sql/environment.h"

namespace tammar::internal::sql {

ExprPtr IntegerLiteral(int64_t value);
ExprPtr TextLiteral(std::string text);

/// What depends on a surrounding query is left to subclasses. Types are checked only where the
/// meaning depends on them; the plan that takes an expression checks the rest.
class ExpressionBinder {
 public:
  explicit ExpressionBinder(Environment env) : env_(std::move(env)) {}
  ExpressionBinder(const ExpressionBinder&) = delete;
  ExpressionBinder& operator=(const ExpressionBinder&) = delete;
  virtual ~ExpressionBinder() = default;

  /// Inside a lambda or a macro, it is theirs.
  const Environment& env() const { return env_; }
  Statement& statement() const { return *env_.statement; }

  ExprPtr Bind(const ast::Expr& node);
  /// A `*COLUMNS` among them gives several.
  std::vector<ExprPtr> BindAll(const ast::Exprs& nodes);
  std::vector<SortKey> BindOrder(const std::vector<ast::OrderKey>& keys);
  /// `value` as a sort key in the direction of `key`.
  SortKey Directed(const ExprPtr& value, const ast::OrderKey& key) const;
  /// A call that honours collations and the session's time zone.
  ExprPtr Apply(const std::string& function, std::vector<ExprPtr> args);
  /// The values that a call's arguments give a macro's parameters, in the overload that suits them.
  std::pair<const ast::Macro*, Environment> EnterMacro(const MacroEntry& macro,
                                                       const ast::Expr& call, bool gives_table);

  /// `value`, which reads this binder's columns, for a query inside this one.
  virtual ExprPtr ForSubquery(const ExprPtr& value, ast::Span span);

 protected:
  /// The value of a dotted name, or null if it means nothing.
  virtual ExprPtr FindColumn(Scope::Path path) = 0;
  [[noreturn]] virtual void FailUnknownColumn(const ast::Expr& name);
  virtual bool IsAggregate(const ast::Expr& call) const;
  /// Without it, the stream that takes the expression finds a function that does not exist.
  virtual void CheckFunction(const ast::Expr& /*call*/) {}
  virtual ExprPtr BindAggregate(const ast::Expr& call);
  virtual ExprPtr BindWindow(const ast::Expr& call);
  /// A call that is no macro, aggregate or window function.
  virtual ExprPtr BindFunction(const ast::Expr& call);
  /// A node that has a query.
  virtual ExprPtr BindSubquery(const ast::Expr& node);
  /// `*`, COLUMNS or a position.
  virtual ExprPtr BindStar(const ast::Expr& node);
  /// Each value has the name of its column.
  virtual std::vector<NamedExpr> BindUnpack(const ast::Expr& node);

  /// The call of an aggregate or window function, without its window.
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
std::string Negated(const std::string& comparison);

}  // namespace tammar::internal::sql
