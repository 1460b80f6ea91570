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

// Sends equal keys to one channel. Only the slower kind copes with types that may differ.
std::vector<Partitioner> AgreeingPartitioners(const Plan& plan,
                                              const std::vector<std::vector<std::string>>& keys) {
  using enum Partitioner::Kind;
  bool are_alike = true;
  for (size_t key = 0; keys.size() == 2 && key < keys[0].size(); ++key) {
    const Type& type = plan.inputs[0]->schema->TypeOf(keys[0][key]);
    are_alike &= !type.is(TypeId::kUnknown) && type == plan.inputs[1]->schema->TypeOf(keys[1][key]);
  }
  std::vector<Partitioner> partitioners;
  for (const std::vector<std::string>& names : keys) {
    partitioners.push_back({names.empty() ? kPassThrough : are_alike ? kHash : kModulo, names});
  }
  return partitioners;
}

}  // namespace

Pipe OrderedLowering::Unmarked(const PlanPtr& plan) {
  Pipe pipe = lower_(plan);
  if (!pipe.has_marks) return pipe;
  pipe = pipes_.Append(std::move(pipe), KeepColumnsSpec(plan->schema->names()));
  pipe.has_marks = pipe.has_borrowed_positions = false;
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
  if (needs_positions && pipe.has_borrowed_positions) pipe = Sequenced(pipe);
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
  const AsofNode& asof = *plan->as<AsofNode>();
  const std::vector<std::string> keys = NamesOfColumns(asof.left.keys);
  const Pipe left = Marked(plan->inputs[0]);
  Pipe pipe = Meet({left, Marked(plan->inputs[1])},
                   AgreeingPartitioners(*plan, {keys, NamesOfColumns(asof.right.keys)}),
                   Edge::Order::kMarked, keys.empty() ? 1 : pipes_.width(), AsofSpec(asof));
  pipe.has_marks = true;
  pipe.has_borrowed_positions = left.has_borrowed_positions;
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
  Pipe pipe = can_fuse ? pipes_.Append(first, user.spec)
                       : Meet(inputs, AgreeingPartitioners(*plan, {inputs.size(), keys}),
                              user.hides_marks ? Edge::Order::kBare : Edge::Order::kMarked,
                              keys.empty() ? 1 : user.channels.value_or(pipes_.width()), user.spec);
  pipe.actor.tag = user.tag;
  pipe.is_sorted = false;
  pipe.has_marks = user.keeps_order;
  pipe.has_borrowed_positions = user.keeps_order && (makes_marks || first.has_borrowed_positions);
  // An output column of a key's name need not be that key.
  pipe.grouped_by.clear();
  // Operators fused behind an executor would keep it from taking checkpoints.
  return user.hides_marks ? pipes_.Complete(std::move(pipe)) : pipe;
}

}  // namespace tammar::internal
