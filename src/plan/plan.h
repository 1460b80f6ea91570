// Logical plans: what a query computes, whatever the channels and workers that run it.
//
// A plan is a directed acyclic graph of immutable nodes, so threads may share it. A node with
// several consumers is "shared", and is computed once. Columns are identified by their names, which
// are unique within a node's schema. A "bare column" is an expression that only names a column.
#pragma once

#include <optional>
#include <variant>

#include "expr/expr.h"
#include "graph/partitioner.h"
#include "io/scan_slice.h"
#include "io/table.h"
#include "ops/join/join.h"
#include "ops/linear/gramian.h"
#include "ops/linear/nearest.h"
#include "ops/ordered/asof.h"
#include "ops/ordered/lookup_join.h"
#include "ops/pattern/event_sequence.h"
#include "ops/pattern/match_recognize.h"
#include "ops/running/window_join.h"
#include "ops/time_window/time_window.h"
#include "ops/unnest.h"
#include "ops/window/window.h"

namespace tammar::internal {

struct Plan;
using PlanPtr = std::shared_ptr<const Plan>;

struct ScanNode {
  TablePtr table;
  /// What it emits, under the names that the plan uses; each is a bare column of the table's
  /// scannable schema.
  std::vector<NamedExpr> columns;
  /// Conditions over the table's own column names. All must be true.
  std::vector<ExprPtr> filters;
  /// These name the table's own columns. Each comes from a join that has this scan beneath its
  /// probe side.
  std::vector<ScanRuntimeFilter> runtime_filters;
  /// If set, the scan reads only these work items. No rule may run afterwards, since filters change
  /// how items are numbered.
  std::optional<ItemRange> items;
  /// Set by a top-k above this scan. It names one of the table's own columns.
  std::optional<TopKey> top;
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
  /// For a mark join, the name of the BOOLEAN column that says whether a row has a match.
  std::string mark;
  /// The runtime filters that the join builds for scans beneath its probe side, each with the
  /// position of its key.
  std::vector<std::pair<size_t, RuntimeFilterId>> runtime_filters;
};

struct AggregateNode {
  std::vector<NamedExpr> keys;
  std::vector<NamedAggregate> aggregates;
};

struct SortNode {
  std::vector<SortKey> keys;
  /// If set, the node is a top-k, and emits only this many rows.
  std::optional<size_t> limit;
  /// If set, a scan beneath it follows the bound of its first key; see graph/top_bound.h.
  RuntimeFilterId bound;
  /// Whether the sort only restores an order that an operator beneath it has lost. It is dropped if
  /// nothing depends on that order.
  bool is_implied = false;
};

/// Emits the rows of a scan, which may be filtered and projected, in the order of their source.
struct SourceOrderNode {
  /// Bare columns by which they are then sorted, as far as that is known.
  std::vector<SortKey> keys;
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
struct WindowNode : WindowOptions {
  /// If set, its only function is row_number or rank, and it may drop the rows where that is
  /// greater.
  std::optional<size_t> top;
};

/// Emits the input's columns, in its order, then one for each function.
struct RunningNode : RunningOptions {};

/// Emits the left columns, in their order, then one for each function. Both inputs are in order of
/// their times.
struct WindowJoinNode : WindowJoinOptions {};

/// As a JoinNode, in the order of its first input.
struct LookupJoinNode : LookupJoinOptions {};

/// Emits the input's columns, then one for each list.
struct UnnestNode : UnnestOptions {};

/// Emits the time, the keys and the aggregates. Its input and its output are in order of the time.
struct TimeWindowNode : TimeWindowOptions {};

/// Emits the input's columns, in its order.
struct ShiftNode : ShiftOptions {};

/// Finds sequences of events. Its input is in order of the time, and its output in order of each
/// match's last event.
struct EventSequenceNode : pattern::SequenceOptions {};

/// MATCH_RECOGNIZE. Its input has each key's rows in order.
struct MatchRecognizeNode : pattern::MatchOptions {};

/// Emits the input's columns, the probe's position and the cosine.
struct NearestNode : NearestOptions {};

/// Computes the Gram matrix of its input's columns, which are doubles.
struct GramianNode : GramianOptions {};

/// Emits the input's columns, in its order, and then one that counts the rows from 0.
struct RowNumberNode {
  std::string name;
  /// If set, the rows come from a scan, and each work item numbers its own from a separate base.
  /// The numbers are then unique, but not consecutive.
  bool by_item = false;
};

/// A recursive CTE, which runs in rounds; see plan/recursion.h. The first input gives the rows of
/// the first round. The second gives those of each further one, under the same schema. Both it and
/// any third input scan the tables below, which only stand for rows.
struct RecursiveNode {
  std::string name;
  /// True for UNION, where a round keeps only the rows that no earlier round has found.
  bool is_distinct = false;
  /// The rows of the round before. The recursion ends when there are none.
  TablePtr working;
  /// The result so far.
  TablePtr recurring;
  /// Set if the CTE has keys: all rows so far, numbered in `number`. A third input then groups
  /// these into the result.
  TablePtr history;
  std::string number;
  /// Whether the history can be replaced by the result so far, since aggregating that again gives
  /// the same values.
  bool forgets_history = false;
};

/// Encodes all the input's columns. What it emits is for the driver, which finishes the write.
struct WriteNode {
  OperatorSpecPtr spec;
  SchemaPtr output;
  /// Whether each channel writes files of its own, whose names sort by the channel's number.
  bool writes_folder = false;
  std::vector<std::string> partition_by;
  /// Whether the input has an order, which the files must keep.
  bool is_ordered = false;
  /// If not empty, rows with one value of this column go to one channel.
  std::string gather_by;
};

/// User code. No rule moves a filter or a projection across it, unless it `appends`.
struct UserNode {
  /// What messages call it, such as "function 'tokenize'".
  std::string name;
  /// Takes input i on stream i, and emits `outputs`.
  OperatorSpecPtr spec;
  /// The columns that it gets of its first input, in this order. It gets all those of a second
  /// input.
  std::vector<std::string> required;
  /// Types that were not declared are unknown.
  std::vector<Field> outputs;
  /// Whether it may run inside the actor before it.
  bool foldable = true;
  /// These three apply if it has an actor of its own. By default that has a channel for each
  /// thread.
  Partitioner partitioner;
  std::optional<int> channels;
  std::string tag;
  /// Whether `spec` keeps its rows and their order, and passes on, ahead of `outputs`, every input
  /// column that these do not replace. It then gets any other columns that are needed later too.
  bool appends = false;
  /// Whether each channel must get its rows in the input's order. If so, the partitioner has keys
  /// or there is one channel, and `foldable` is false.
  bool needs_order = false;
  /// Whether the output is ordered. A function keeps the order of its input's batches, and an
  /// executor that in which each channel emits. False if it `appends`.
  bool keeps_order = false;
  /// If not 0, `spec` cuts its input into batches of exactly this size.
  size_t batch_rows = 0;
};

struct Plan {
  using Node = std::variant<ScanNode, FilterNode, ProjectNode, JoinNode, AggregateNode, SortNode,
                            LimitNode, UnionNode, WindowNode, UnnestNode, UserNode, AsofNode,
                            TimeWindowNode, ShiftNode, EventSequenceNode, MatchRecognizeNode,
                            NearestNode, GramianNode, RowNumberNode, WriteNode, RecursiveNode,
                            SourceOrderNode, RunningNode, WindowJoinNode, LookupJoinNode>;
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

template <class... Nodes>
bool IsAnyOf(const Plan::Node& node) {
  return (std::holds_alternative<Nodes>(node) || ...);
}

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

/// Makes a row of each list of expressions, which read no column. Each column has the common type
/// of its values.
PlanPtr ValuesPlan(const std::vector<std::string>& names,
                   const std::vector<std::vector<ExprPtr>>& rows);

/// A plan without rows. REQUIRES: all types of `schema` are known.
PlanPtr EmptyPlan(SchemaPtr schema);

/// A column name that no other call returns and no user would write, which ends in `hint`.
std::string PrivateName(std::string_view hint);

/// Emits `keys`, then `results`: expressions over aggregates and the keys' names.
PlanPtr AggregatePlan(const PlanPtr& input, std::vector<NamedExpr> keys,
                      const std::vector<NamedExpr>& results);

}  // namespace tammar::internal
