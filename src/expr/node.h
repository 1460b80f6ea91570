// Expressions that are bound to a schema: typed, with casts made explicit and kernels chosen.
#pragma once

#include "core/value.h"
#include "expr/cast.h"
#include "expr/kernel.h"

namespace tammar::internal {

struct Node;
using NodePtr = std::shared_ptr<Node>;
using Nodes = std::vector<NodePtr>;

/// A node of a bound expression. Equal subtrees are one node. Nodes cache results, so they belong
/// to one evaluator, and to one thread at a time.
struct Node {
  enum class Kind : uint8_t {
    kInput,
    kConstant,
    kKernel,
    kAnd,
    kOr,
    kCase,
    kCoalesce,
    kTry,     ///< Null where its argument raises a data error.
    kOpaque,  ///< Has a type, but cannot be evaluated.
  };
  static constexpr int kNoInput = -1;
  static constexpr int kManyInputs = -2;

  Kind kind;
  Type type;
  Nodes args;
  Kernel kernel;
  /// The value of a constant, as a column of one row.
  Column constant;
  /// Whether the query wrote this constant as a literal, which may adapt to another operand's type.
  bool is_literal = false;

  // These describe the whole subtree.
  int input = kNoInput;  ///< The one column that it reads, if it reads just one.
  bool can_fail = false;
  bool is_volatile = false;
  /// Whether computing it for all rows costs more than selecting the rows that need it.
  bool is_costly = false;

  /// Where an EvaluationContext caches the result, for a node with several users.
  int slot = -1;
  /// The last vector that `input` indexed, and the result for each of its entries.
  struct {
    std::weak_ptr<const Vector> source;
    VectorPtr results;
    size_t rows_seen = 0;
    bool has_failed = false;
  } entries;

  /// See DerivedNode.
  std::vector<std::pair<NodePtr (*)(const NodePtr&), std::weak_ptr<Node>>> derived;

  bool is_constant() const { return kind == Kind::kConstant; }
  /// The node must be a constant whose type is not nested.
  Value value() const { return Value::At(constant, 0); }
};

enum class Effect : uint8_t {
  kNone,
  kMayFail,
  kVolatile,  ///< Equal arguments may give different results.
};

NodePtr InputNode(size_t index, const Type& type);
NodePtr ConstantNode(const Value& value);
NodePtr OpaqueNode(const Type& type);
/// These fold constants: a node whose arguments are all constant is computed at once, unless that
/// fails.
NodePtr KernelNode(const Type& type, Nodes args, Kernel kernel, Effect effect = Effect::kNone);
NodePtr ControlNode(Node::Kind kind, const Type& type, Nodes args);
NodePtr CastNode(const NodePtr& value, const Type& to, CastMode mode = CastMode::kStrict);

/// Returns derive(source), and the same node for every caller. Different functions of one argument
/// can so share their first step, such as parsing JSON.
NodePtr DerivedNode(const NodePtr& source, NodePtr (*derive)(const NodePtr&));

/// See MapRows.
template <class Function>
NodePtr RowNode(const Type& type, Nodes args, Function function, Effect effect = Effect::kNone) {
  return KernelNode(type, std::move(args), RowKernel(type, std::move(function)), effect);
}

}  // namespace tammar::internal
