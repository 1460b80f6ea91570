// COLLATE. The engine's text has no collation, so the binder follows which values have one, and
// compares their keys in place of them.
#pragma once

#include <unordered_map>

#include "expr/expr.h"

namespace tammar::internal::sql {

class Collations {
 public:
  bool empty() const { return by_node_.empty(); }
  /// The same value, which now has `collation`, unless that is empty.
  ExprPtr Mark(const ExprPtr& value, const std::string& collation);
  /// Empty if it has none.
  std::string Of(const ExprPtr& value) const;
  /// The one that any of `values` has. Throws a query error if they have several.
  std::string Of(std::span<const ExprPtr> values) const;
  /// What sorts and groups as `value` does.
  ExprPtr Key(const ExprPtr& value) const { return KeyUnder(value, Of(value)); }
  static ExprPtr KeyUnder(const ExprPtr& value, const std::string& collation);

  /// `function` of `args`, under their collation if it compares them.
  ExprPtr Apply(const std::string& function, std::vector<ExprPtr> args) const;
  AggregateCall Apply(AggregateCall call) const;

 private:
  // By the address of a node, and not by its tree.
  std::unordered_map<ExprPtr, std::string> by_node_;
};

}  // namespace tammar::internal::sql
