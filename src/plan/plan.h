// Logical plans. A column is identified by its name. Nodes are immutable, and one with several
// parents is computed once.
#pragma once

#include <optional>
#include <variant>

#include "expr/expr.h"
#include "graph/partitioner.h"
#include "io/table.h"
#include "ops/join/join.h"
#include "ops/ordered/asof.h"
#include "ops/unnest.h"
#include "ops/window/window.h"

namespace tammar::internal {

struct Plan;
using PlanPtr = std::shared_ptr<const Plan>;

struct ScanNode {
  TablePtr table;
  /// What it emits, under the names that the plan uses; each is a bare column of the table.
  std::vector<NamedExpr> columns;
  /// Over the table's own names.
  std::vector<ExprPtr> filters;
  /// By the table's own names. Each comes from a join that has this scan beneath its left side.
  std::vector<ScanKeyFilter> key_filters;
};

struct FilterNode {
  ExprPtr condition;
};

struct ProjectNode {
  std::vector<NamedExpr> columns;
};

/// The inputs have no column name in common. Emits the left columns, then the right ones, as far
/// as the kind has them, then the mark.
struct JoinNode {
  JoinKind kind = JoinKind::kInner;
  /// All must be true. Equalities between the sides become hash keys.
  std::vector<ExprPtr> conditions;
  std::string mark;
  /// For scans beneath the left side: the right side's values of the key at some position.
  std::vector<std::pair<size_t, KeyFilterId>> key_filters;
};

struct AggregateNode {
  std::vector<NamedExpr> keys;
  std::vector<NamedAggregate> aggregates;
};

struct SortNode {
  std::vector<SortKey> keys;
  std::optional<size_t> limit;
};

struct LimitNode {
  size_t offset = 0;
  size_t count = SIZE_MAX;
};

/// All rows of all inputs, which have the same names in the same order.
struct UnionNode {
  /// If not empty, each input is sorted by these bare columns, and they are merged. Ties go to the
  /// earlier input.
  std::vector<SortKey> order;
};

/// Emits the left columns, then `columns`, which is set. Both inputs are in order of their times.
struct AsofNode : AsofOptions {};

/// Emits the input's columns, then one for each function.
struct WindowNode : WindowOptions {};

/// Emits the input's columns, then one for each list.
struct UnnestNode : UnnestOptions {};

/// User code. No rule moves a filter or a projection across it.
struct UserNode {
  /// For messages, such as "function 'tokenize'".
  std::string name;
  /// Takes input i on stream i, and emits `outputs`.
  OperatorSpecPtr spec;
  /// The first input's columns that it gets, in this order. Of a second input it gets all.
  std::vector<std::string> required;
  /// Types that were not declared are unknown.
  std::vector<Field> outputs;
  /// Whether it may run inside the actor before it.
  bool foldable = true;
  /// For an actor of its own. No count means one channel a thread.
  Partitioner partitioner;
  std::optional<int> channels;
  std::string tag;
  /// Whether `spec` keeps its rows and their order, and passes on, ahead of `outputs`, every input
  /// column that these do not replace. It then gets any other columns that are needed later too.
  bool appends = false;

  /// Whether each channel gets the rows of an input with an order in that order, followed by their
  /// marks (graph/order.h). The partitioner has keys, or there is one channel. Not if `foldable`.
  /// Unless it has `unchanged` columns, the positions that it gets ascend strictly by themselves.
  bool needs_order = false;
  /// With `needs_order`: it gets no marks.
  bool hides_marks = false;
  /// Whether marks follow `outputs`: ascending within a channel, and unique over all.
  bool keeps_order = false;
  /// With `keeps_order`: the output column whose ordinals the marks' times are, if any.
  std::string order_column;
  /// With `keeps_order`, instead: each row keeps its mark, and its values in these columns.
  std::vector<std::string> unchanged;
};

struct Plan {
  using Node = std::variant<ScanNode, FilterNode, ProjectNode, JoinNode, AggregateNode, SortNode,
                            LimitNode, UnionNode, WindowNode, UnnestNode, UserNode, AsofNode>;
  /// Deeper plans are refused when they are built, so code may recurse over them.
  static constexpr int kMaxDepth = 1000;

  Node node;
  std::vector<PlanPtr> inputs;
  SchemaPtr schema;
  int depth = 1;

  template <class T>
  const T* as() const {
    return std::get_if<T>(&node);
  }
};

/// Checks names and types and works out the schema, or throws a query error. The inputs of a union
/// are cast to their common types.
PlanPtr MakePlan(Plan::Node node, std::vector<PlanPtr> inputs);

/// As MakePlan, for rules: it changes nothing in what it is given, and lets a plan that was
/// accepted grow past kMaxDepth.
PlanPtr Replan(Plan::Node node, std::vector<PlanPtr> inputs);

/// All columns of `table`.
PlanPtr ScanPlan(TablePtr table);

/// One row without columns: what a SELECT without FROM reads.
PlanPtr SingleRowPlan();

/// A row for each list of expressions, which refer to no column. Each column has the common type
/// of its values.
PlanPtr ValuesPlan(const std::vector<std::string>& names,
                   const std::vector<std::vector<ExprPtr>>& rows);

/// No rows. All types of `schema` are known.
PlanPtr EmptyPlan(SchemaPtr schema);

/// A column name that no other call returns and no user would write, which ends in `hint`.
std::string PrivateName(std::string_view hint);

/// Emits `keys`, then `results`: expressions over aggregates and the keys' names.
PlanPtr AggregatePlan(const PlanPtr& input, std::vector<NamedExpr> keys,
                      const std::vector<NamedExpr>& results);

}  // namespace tammar::internal
