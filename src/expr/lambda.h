// Lambdas, as the functions that take one see them.
#pragma once

#include "expr/node.h"

namespace tammar::internal {

/// A lambda whose parameters have types. Like its nodes, it belongs to one thread at a time.
class BoundLambda {
 public:
  /// The inputs of `body` are the parameters, and after them the `captures`.
  BoundLambda(size_t parameters, NodePtr body, Nodes captures);

  const Type& type() const { return body_->type; }
  size_t parameters() const { return parameters_; }
  /// Returns this lambda with its result cast to `type`.
  BoundLambda WithResultType(const Type& type) const;

  /// Makes the node of a call that uses this lambda. `kernel` gets the columns of `args`, followed
  /// by the captured ones.
  NodePtr Call(const Type& type, Nodes args, Kernel kernel, Effect effect = Effect::kNone) const;

  /// Returns the result for each row of `values`, which has a column for each parameter. Further
  /// columns are ignored. Row i uses row parent_rows[i] of the `captured` columns.
  Column Evaluate(Args values, Args captured, const IndicesPtr& parent_rows) const;

 private:
  size_t parameters_;
  NodePtr body_;
  Nodes captures_;
  size_t slots_;
};

/// A lambda before its function has chosen the types of its parameters.
struct UnboundLambda {
  /// Its position among the function's arguments.
  size_t position;
  size_t parameters;
  /// Takes a type for each parameter; more are ignored. Throws what binding the body throws.
  std::function<BoundLambda(std::span<const Type> types)> bind;
};

}  // namespace tammar::internal
