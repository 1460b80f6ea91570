#pragma once

#include <unordered_map>

#include "core/schema.h"
#include "expr/expr.h"
#include "expr/node.h"

namespace tammar::internal {

/// Turns expressions into nodes. Equal subtrees become one node, across expressions too.
class Binder {
 public:
  /// `schema` must outlive the binder.
  explicit Binder(const Schema& schema) : schema_(schema) {}

  NodePtr Bind(const ExprPtr& expr);

 private:
  NodePtr BindNew(const Expr& expr);
  Nodes BindConnected(const Expr& expr);

  const Schema& schema_;
  std::unordered_multimap<size_t, std::pair<ExprPtr, NodePtr>> by_hash_;
};

}  // namespace tammar::internal
