#include "physical/user_code.h"

#include "physical/ordered.h"

namespace tammar::internal {
namespace {

PhysicalPtr FunctionInOrder(const UserNode& user, const PlanPtr& input, Planning& planning) {
  constexpr size_t kBatchesOfChunk = 16;
  const size_t usual = kBatchesOfChunk * planning.settings().batch_rows;
  // A chunk is a whole number of the batches that the user asked for.
  const size_t unit = std::max<size_t>(user.batch_rows, 1);
  const size_t chunk_rows = (usual + unit - 1) / unit * unit;
  const PhysicalPtr rows =
      Project(planning.Ordered(input), ColumnRefs(user.required), *input->schema);
  return ApplyInChunks(user.spec, Sequenced(rows), chunk_rows, planning);
}

PhysicalPtr InputOf(const UserNode& user, const PlanPtr& input, Planning& planning) {
  if (!user.appends) {
    return Project(planning.Unmarked(input), ColumnRefs(user.required), *input->schema);
  }
  // A channel that waited for a full batch would hold up those that it is merged with.
  return user.batch_rows > 0 ? planning.InSequence(input) : planning.Ordered(input);
}

PhysicalPtr PlanUnordered(const UserNode& user, const PlanPtr& input, Planning& planning) {
  const PhysicalPtr rows = InputOf(user, input, planning);
  if (user.foldable) return Apply(user.spec, {rows});
  const bool has_order = rows->gives.order != RowProperties::Order::kNone;
  const int channels =
      user.channels.value_or(has_order ? rows->gives.channels : planning.parallelism().channels());
  PhysicalPtr applied = Apply(user.spec, {Exchange(rows, user.partitioner, channels)});
  // Operators fused behind an executor would keep it from taking checkpoints.
  applied->ends_actor = planning.is_for_workers();
  return applied;
}

}  // namespace

PhysicalPtr PlanUserCode(const PlanPtr& plan, Planning& planning) {
  const UserNode& user = *plan->as<UserNode>();
  PhysicalPtr rows;
  if (user.needs_order) {
    const int channels = user.channels.value_or(planning.parallelism().channels());
    rows = PlanInOrderWithoutMarks(plan, user.spec, user.partitioner.keys, channels, planning);
  } else if (user.keeps_order) {
    rows = FunctionInOrder(user, plan->inputs[0], planning);
  } else {
    rows = PlanUnordered(user, plan->inputs[0], planning);
  }
  rows->tag = user.tag;
  rows->task_rules.runs_user_code = true;
  rows = WithSettledTypes(rows, user.outputs, user.name);
  if (!user.needs_order || !user.keeps_order) return rows;
  rows = Received(OnOneChannel(rows));
  rows->gives.order = RowProperties::Order::kSorted;
  return rows;
}

}  // namespace tammar::internal
