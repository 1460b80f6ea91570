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
  /// The same lambda with its result cast to `type`.
  BoundLambda Giving(const Type& type) const;

  /// A call whose `kernel` gets the columns of `args`, and after them the captured ones.
  NodePtr Call(const Type& type, Nodes args, Kernel kernel, Effect effect = Effect::kNone) const;

  /// The result for each row of `values`, which has a column for each parameter; more are ignored.
  /// `owners` says which row of the `captured` columns goes with each.
  Column Evaluate(Args values, Args captured, const IndicesPtr& owners) const;

 private:
  size_t parameters_;
  NodePtr body_;
  Nodes captures_;
  size_t slots_;
};

struct UnboundLambda {
  /// Where it stood among the arguments.
  size_t position;
  size_t parameters;
  /// Takes a type for each parameter; more are ignored. Throws what binding the body throws.
  std::function<BoundLambda(std::span<const Type> types)> bind;
};

}  // namespace tammar::internal
