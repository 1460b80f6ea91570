#include "plan/lower_ordered.h"

#include <algorithm>

#include "ops/basic.h"
#include "ops/ordered/value_merge.h"
#include "plan/order.h"

namespace tammar::internal {
namespace {

std::vector<std::string> NamesOfColumns(const Exprs& columns) {
  std::vector<std::string> names;
  for (const ExprPtr& column : columns) names.push_back(column->name);
  return names;
}

}  // namespace

Pipe OrderedLowering::Unmarked(const PlanPtr& plan) {
  Pipe pipe = lower_(plan);
  if (!pipe.has_marks) return pipe;
  pipe = pipes_.Append(std::move(pipe), KeepColumnsSpec(plan->schema->names()));
  pipe.has_marks = false;
  pipe.grouped_by.clear();
  return pipe;
}

Pipe OrderedLowering::InSequence(const PlanPtr& plan) { return Sequenced(lower_(plan)); }

Pipe OrderedLowering::Sequenced(const Pipe& pipe) {
  if (!pipe.has_marks) return pipe;
  Pipe merged = Meet({pipe}, {{}}, Edge::Order::kBare, 1, ForwardSpec(1));
  merged.is_sorted = true;
  return merged;
}

Pipe OrderedLowering::Marked(const PlanPtr& plan, bool needs_positions) {
  Pipe pipe = lower_(plan);
  if (needs_positions && HasBorrowedPositions(*plan)) pipe = Sequenced(pipe);
  if (pipe.has_marks) return pipe;
  TAMMAR_CHECK(pipe.actor.channels == 1);
  const std::vector<SortKey> keys = OrderOf(*plan).value_or(std::vector<SortKey>());
  pipe = pipes_.Append(std::move(pipe),
                       MarkSpec(keys.empty() ? std::nullopt : std::optional(keys[0])));
  pipe.has_marks = true;
  return pipe;
}

Pipe OrderedLowering::Meet(const std::vector<Pipe>& inputs,
                           const std::vector<Partitioner>& partitioners, Edge::Order order,
                           int channels, OperatorSpecPtr first) {
  Pipe pipe{.actor = {.operators = {std::move(first)}, .channels = channels}};
  for (size_t i = 0; i < inputs.size(); ++i) {
    Edge& edge = pipe.actor.inputs.emplace_back(pipes_.EdgeFrom(inputs[i]));
    edge.stream = static_cast<int>(i);
    edge.partitioner = partitioners[i];
    if (edge.is_ordered()) edge.order = order;
  }
  return pipe;
}

Pipe OrderedLowering::Asof(const PlanPtr& plan) {
  AsofNode asof = *plan->as<AsofNode>();
  const std::vector<std::string> keys = NamesOfColumns(asof.left.keys);
  const Partitioner::Kind kind = AgreeingKind(*plan, asof.left.keys, asof.right.keys);
  asof.is_routed_untyped = kind == Partitioner::Kind::kModulo;
  Pipe pipe = Meet({Marked(plan->inputs[0]), Marked(plan->inputs[1])},
                   {{kind, keys}, {kind, NamesOfColumns(asof.right.keys)}}, Edge::Order::kMarked,
                   keys.empty() ? 1 : pipes_.width(), AsofSpec(asof));
  pipe.has_marks = true;
  pipe.grouped_by = keys;
  return pipe;
}

Pipe OrderedLowering::Merge(const PlanPtr& plan) {
  std::vector<Pipe> inputs;
  for (const PlanPtr& input : plan->inputs) inputs.push_back(Marked(input));
  Pipe pipe = Meet(inputs, std::vector<Partitioner>(inputs.size()), Edge::Order::kBare, 1,
                   MergeSpec(static_cast<int>(inputs.size()), plan->as<UnionNode>()->order));
  pipe.is_sorted = true;
  return pipe;
}

Pipe OrderedLowering::ByKey(const PlanPtr& plan) {
  const UserNode& user = *plan->as<UserNode>();
  const std::vector<std::string>& keys = user.partitioner.keys;
  const bool makes_marks = !user.hides_marks && user.unchanged.empty();
  std::vector<Pipe> inputs;
  for (const PlanPtr& input : plan->inputs) {
    const bool is_marked = !user.hides_marks || OrderOf(*input);
    const auto columns = ColumnRefs(inputs.empty() ? user.required : input->schema->names());
    inputs.push_back(pipes_.Project(is_marked ? Marked(input, makes_marks) : Unmarked(input),
                                    columns, *input->schema));
  }
  const Pipe& first = inputs[0];
  const auto is_key = [&](const std::string& name) { return std::ranges::count(keys, name) > 0; };
  const bool can_fuse = !user.hides_marks && inputs.size() == 1 && !first.id &&
                        !first.grouped_by.empty() && std::ranges::all_of(first.grouped_by, is_key);
  Exprs key_columns;
  for (const std::string& key : keys) key_columns.push_back(ColumnRef(key));
  const Partitioner by_key{AgreeingKind(*plan, key_columns, key_columns), keys};
  Pipe pipe = can_fuse ? pipes_.Append(first, user.spec)
                       : Meet(inputs, std::vector(inputs.size(), by_key),
                              user.hides_marks ? Edge::Order::kBare : Edge::Order::kMarked,
                              keys.empty() ? 1 : user.channels.value_or(pipes_.width()), user.spec);
  pipe.actor.tag = user.tag;
  pipe.is_sorted = false;
  pipe.has_marks = user.keeps_order;
  // An output column of a key's name need not be that key.
  pipe.grouped_by.clear();
  // Operators fused behind an executor would keep it from taking checkpoints.
  return user.hides_marks ? pipes_.Complete(std::move(pipe)) : pipe;
}

}  // namespace tammar::internal
