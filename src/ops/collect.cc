#include "ops/collect.h"

#include <arrow/record_batch.h>
#include <arrow/table.h>

#include <algorithm>

#include "core/arrow_bridge.h"
#include "core/arrow_status.h"

namespace tammar::internal {
namespace {

class Collect : public Operator {
 public:
  Collect(const std::shared_ptr<Collected>& into, ChannelContext& context, MemoryMeter& /*meter*/)
      : into_(*into), context_(context) {}

  void Push(Batch batch, int /*stream*/) override {
    into_.Add(batch, context_.origin(), context_.channel());
  }
  void Finish(int /*stream*/) override { finished_ = true; }
  Poll Pull(Batch& /*out*/) override { return finished_ ? Poll::kFinished : Poll::kNeedsInput; }

 private:
  Collected& into_;
  ChannelContext& context_;
  bool finished_ = false;
};

}  // namespace

void Collected::Add(const Batch& batch, size_t origin, int channel) {
  arrow::RecordBatchVector exported;
  ExportBatch(batch, exported);
  const std::scoped_lock lock(mutex_);
  for (auto& rows : exported) entries_.push_back({origin, channel, std::move(rows)});
}

void Collected::Clear() {
  const std::scoped_lock lock(mutex_);
  entries_.clear();
}

std::shared_ptr<arrow::Table> Collected::ToTable() const {
  std::unique_lock lock(mutex_);
  std::vector<Entry> entries = entries_;
  lock.unlock();
  if (entries.empty()) return nullptr;
  std::ranges::stable_sort(
      entries, {}, [](const Entry& entry) { return std::pair(entry.origin, entry.channel); });
  arrow::RecordBatchVector batches;
  for (const Entry& entry : entries) {
    if (entry.rows->num_rows() > 0) batches.push_back(entry.rows);
  }
  if (batches.empty()) batches.push_back(entries[0].rows);
  return Unwrap(arrow::Table::FromRecordBatches(batches));
}

OperatorSpecPtr CollectSpec(std::shared_ptr<Collected> into) {
  return MakeOperatorSpec<Collect>("Collect", std::move(into));
}

}  // namespace tammar::internal
