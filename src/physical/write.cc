#include "physical/write.h"

#include "ops/ordered/chunks.h"
#include "physical/ordered.h"
#include "physical/source_order.h"

namespace tammar::internal {
namespace {

// A chunk is encoded by itself, and so becomes at least one row group.
size_t RowsOfChunk(const Settings& settings) {
  constexpr size_t kBatchesOfChunk = 32;
  return kBatchesOfChunk * settings.batch_rows;
}

// Work items serve as the chunks if they average at least a quarter of one, which saves moving
// their rows.
PhysicalPtr EncodedInSourceOrder(const PlanPtr& input, const OperatorSpecPtr& spec,
                                 Planning& planning) {
  const PhysicalPtr rows = PlanInSourceOrder(input, std::nullopt, planning);
  const PhysicalPlan* reader = rows.get();
  while (!reader->inputs.empty()) reader = reader->inputs[0].get();
  const size_t items = std::get<SourceSpecPtr>(reader->node)->items();
  const size_t chunk = RowsOfChunk(planning.settings());
  if (4 * planning.EstimatedRows(input) >= static_cast<double>(items * chunk)) {
    return Apply(InChunksSpec(spec), {rows});
  }
  return ApplyInChunks(spec, Sequenced(rows), chunk, planning);
}

bool HasManyValues(const PlanPtr& input, const std::vector<std::string>& keys, Planning& planning) {
  constexpr double kManyValues = 64;
  return !keys.empty() && planning.EstimatedRows(
                              Replan(AggregateNode{ColumnRefs(keys), {}}, {input})) >= kManyValues;
}

}  // namespace

PhysicalPtr PlanWrite(const PlanPtr& plan, Planning& planning) {
  const WriteNode& write = *plan->as<WriteNode>();
  const PlanPtr& input = plan->inputs[0];
  const std::vector<std::string>& keys = write.partition_by;
  const int channels = planning.parallelism().channels();
  if (!write.gather_by.empty()) {
    const Partitioner by_key{Partitioner::Kind::kHash, {write.gather_by}};
    return Apply(write.spec, {Exchange(planning.Unmarked(input), by_key, channels)});
  }
  if (!write.writes_folder && write.is_ordered) {
    return ApplyInChunks(write.spec, planning.InSequence(input), RowsOfChunk(planning.settings()),
                         planning);
  }
  if (!write.writes_folder && channels > 1 && IsPlainScan(input, planning)) {
    return EncodedInSourceOrder(input, write.spec, planning);
  }
  const PhysicalPtr rows = planning.AsPlanned(input);
  // The files of each worker's range sort after those of the one before.
  if (rows->gives.distribution.kind == Distribution::Kind::kRanges && write.writes_folder) {
    PhysicalPtr files = Apply(write.spec, {rows});
    files->gives.order = RowProperties::Order::kNone;
    return files;
  }
  if (write.is_ordered) return PlanInOrderWithoutMarks(plan, write.spec, keys, channels, planning);
  const PhysicalPtr unordered = planning.Unmarked(input);
  if (!HasManyValues(input, keys, planning)) {
    PhysicalPtr written = Apply(write.spec, {unordered});
    written->task_rules.writes_files = write.writes_folder;
    return written;
  }
  // Without this exchange, each channel would write a file into each of the many partitions.
  return Apply(write.spec, {Exchange(unordered, {Partitioner::Kind::kHash, keys}, channels)});
}

}  // namespace tammar::internal
