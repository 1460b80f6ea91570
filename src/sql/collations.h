// COLLATE. The engine's text has no collation, so the binder tracks which expressions have one, and
// compares their collation keys in their place.
#pragma once

#include <unordered_map>

#include "expr/expr.h"

namespace tammar::internal::sql {

class Collations {
 public:
  bool empty() const { return by_node_.empty(); }
  /// Returns a copy of `value` that has `collation`, or `value` itself if that is empty.
  ExprPtr WithCollation(const ExprPtr& value, const std::string& collation);
  /// The collation of `value`, which is empty if it has none.
  std::string Of(const ExprPtr& value) const;
  /// The collation that any of `values` has. Throws a query error if they have different ones.
  std::string Of(std::span<const ExprPtr> values) const;
  /// An expression that sorts and groups as `value` does under its collation.
  ExprPtr Key(const ExprPtr& value) const { return KeyUnder(value, Of(value)); }
  static ExprPtr KeyUnder(const ExprPtr& value, const std::string& collation);

  /// `function` of `args`, under their collation if it compares them.
  ExprPtr Apply(const std::string& function, std::vector<ExprPtr> args) const;
  AggregateCall Apply(AggregateCall call) const;

 private:
  // The key is a node's address, since equal expressions can have different collations.
  std::unordered_map<ExprPtr, std::string> by_node_;
};

}  // namespace tammar::internal::sql
