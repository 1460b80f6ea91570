// Small graphs over batches in memory.
#pragma once

#include <arrow/table.h>

#include "core/arrow_bridge.h"
#include "ops/collect.h"
#include "runtime/run.h"
#include "support/data.h"

namespace tammar::internal {

/// Reads one batch for each work item.
class BatchesSpec : public SourceSpec {
 public:
  explicit BatchesSpec(std::vector<Batch> batches) : batches_(std::move(batches)) {}

  std::string Describe() const override { return "Batches"; }
  SchemaPtr schema() const override { return batches_[0].schema; }
  size_t items() const override { return batches_.size(); }
  std::unique_ptr<Source> Open(ChannelContext& /*context*/) const override {
    return std::make_unique<Reader>(batches_);
  }

 private:
  struct Reader : Source {
    explicit Reader(const std::vector<Batch>& all) : batches(all) {}
    void Start(size_t item) override { next = batches[item]; }
    bool Next(Batch& out) override {
      out = std::exchange(next, {});
      return out.schema != nullptr;
    }

    const std::vector<Batch>& batches;
    Batch next;
  };

  std::vector<Batch> batches_;
};

inline Actor ReaderOf(const Batch& rows, size_t item_rows, int channels) {
  return {.source = std::make_shared<BatchesSpec>(Split(rows, item_rows)), .channels = channels};
}

inline RunOptions OptionsWith(Settings settings, size_t memory_limit = SIZE_MAX) {
  return {.settings = std::move(settings), .memory = std::make_shared<MemoryBudget>(memory_limit)};
}

struct Outcome {
  Strings rows;  ///< Sorted.
  RunStats stats;
};

/// Collects what the last actor emits.
inline Outcome Collect(Graph graph, const RunOptions& options) {
  const auto collected = std::make_shared<Collected>();
  graph.actors.back().operators.push_back(CollectSpec(collected));
  RunStats stats = Run(std::move(graph), options);
  return {SortedRowsOf(ImportTable(*collected->ToTable(), 4096)), std::move(stats)};
}

}  // namespace tammar::internal
