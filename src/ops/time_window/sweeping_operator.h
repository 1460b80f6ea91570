// The base class of the time windows and the shift.
#pragma once

#include "ops/aggregate/live_keys.h"
#include "ops/spill/keyed_operator.h"
#include "ops/time_window/reorder_buffer.h"

namespace tammar::internal {

/// An operator on an ordered stream that gathers rows, and now and then *sweeps* all its state for
/// what is finished. It sweeps once it has gathered as much as the last sweep left. So the cost of
/// a row stays constant, and the state stays within a multiple of what is open. The finished rows
/// are put back in order before they are emitted.
class SweepingOperator : public KeyedOperator {
 public:
  static constexpr int kStreams = 1;
  static constexpr bool kIsOrdered = true;

  void Push(Batch batch, int stream) final;
  void AdvanceWatermark(Mark mark, int stream) final;
  void Finish(int stream) final;
  Poll Pull(Batch& out) final;
  Mark Watermark() const final { return swept_.bound; }
  size_t state_bytes() const final;
  std::vector<Column> KeysOf(const Batch& batch, int /*stream*/) const final {
    return keys_->Of(batch);
  }
  std::vector<std::vector<Column>> HeldKeys() const override { return keys_->Tables(); }

 protected:
  struct Swept {
    /// The rows that are finished, in any order.
    std::vector<Batch> finished;
    /// No later sweep gives a row that precedes this.
    Mark bound;
    /// The size of the state that is left: in rows or a like unit, and in bytes.
    size_t units = 0;
    size_t bytes = 0;
    /// Whether another sweep would finish more without new input.
    bool has_more = false;
  };

  /// All arguments must outlive it.
  SweepingOperator(const std::vector<std::string>& keys, ChannelContext& context,
                   MemoryMeter& meter);

  /// Called first. Returns the schema of the output.
  virtual SchemaPtr Bind(const SchemaPtr& input) = 0;
  /// Takes a batch, which is not empty.
  virtual void Gather(const Batch& batch) = 0;
  /// No later row precedes `frontier`. With `is_last`, there is no later row.
  virtual Swept Sweep(Mark frontier, bool is_last) = 0;

  const RunContext& run() const { return run_; }
  /// These three are valid from Bind on.
  LiveKeys& keys() { return *keys_; }
  const LiveKeys& keys() const { return *keys_; }
  const SchemaPtr& output() const { return output_; }
  /// The fewest rows that are worth a sweep.
  size_t chunk_rows() const { return kBatchesInSweep * run_.settings.batch_rows; }

 private:
  static constexpr size_t kBatchesInSweep = 16;

  bool IsSweepDue() const;

  const RunContext& run_;
  const std::vector<std::string>& key_names_;
  std::optional<LiveKeys> keys_;
  ReorderBuffer held_;
  SchemaPtr output_;
  Mark frontier_;
  Swept swept_;
  // These count what has arrived since the last sweep.
  size_t rows_ = 0;
  size_t bytes_ = 0;
  size_t calls_ = 0;
  bool has_ended_ = false;
  bool has_emitted_ = false;
};

}  // namespace tammar::internal
