#pragma once

#include <unordered_map>

#include "core/schema.h"
#include "expr/expr.h"
#include "expr/node.h"

namespace tammar::internal {

/// Binds expressions to a schema: resolves their columns and functions, and so turns them into
/// typed nodes. Equal subtrees become one node, even in different expressions. Not thread-safe.
class Binder {
 public:
  /// `schema` must outlive the binder.
  explicit Binder(const Schema& schema) : schema_(schema) {}

  NodePtr Bind(const ExprPtr& expr);

 private:
  // Makes the binder for the body of `lambda`, which occurs in an expression that `outer` binds.
  Binder(Binder& outer, const Expr& lambda, std::span<const Type> types);

  NodePtr BindNew(const ExprPtr& expr);
  NodePtr BindReference(const ExprPtr& reference);
  NodePtr BindCall(const Expr& call);
  NodePtr BindHigherOrder(const Expr& call, size_t position);
  Nodes BindConnected(const Expr& expr);

  const Schema& schema_;
  // A lambda's body has its own binder, because it runs on other rows than the expression around
  // it.
  Binder* outer_ = nullptr;
  int lambda_depth_ = 0;
  std::vector<Field> parameters_;
  Nodes captures_;
  std::unordered_multimap<size_t, std::pair<ExprPtr, NodePtr>> by_hash_;
};

}  // namespace tammar::internal
