#pragma once

#include "ops/spill/keyed_operator.h"
#include "ops/time_window/held_rows.h"
#include "ops/time_window/live_keys.h"

namespace tammar::internal {

/// `fields`, then the two columns of an ordered stream.
SchemaPtr WithMarkFields(std::vector<Field> fields);

/// An operator on an ordered stream that gathers rows, and now and then sweeps all its state for
/// what is finished. It sweeps once it has gathered as much as the last sweep left, so the cost of
/// a row stays constant, and the state stays within a multiple of what is open.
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
    /// In any order.
    std::vector<Batch> finished;
    /// No later sweep gives a row that precedes it.
    Mark bound;
    /// The state that is left: in rows or the like, and in bytes.
    size_t units = 0;
    size_t bytes = 0;
    /// Whether another sweep would finish more at once.
    bool has_more = false;
  };

  /// All three outlive it.
  SweepingOperator(const std::vector<std::string>& keys, ChannelContext& context,
                   MemoryMeter& meter);

  /// Comes first, and returns the schema of the output.
  virtual SchemaPtr Bind(const SchemaPtr& input) = 0;
  /// `batch` has rows.
  virtual void Gather(const Batch& batch) = 0;
  /// No later row precedes `frontier`. With `is_last` there is none.
  virtual Swept Sweep(Mark frontier, bool is_last) = 0;

  const RunContext& run() const { return run_; }
  /// From Bind on.
  LiveKeys& keys() { return *keys_; }
  const LiveKeys& keys() const { return *keys_; }
  const SchemaPtr& output() const { return output_; }
  /// The fewest rows that are worth a sweep.
  size_t chunk_rows() const { return 16 * run_.settings.batch_rows; }

 private:
  bool IsSweepDue() const;

  const RunContext& run_;
  const std::vector<std::string>& key_names_;
  std::optional<LiveKeys> keys_;
  HeldRows held_;
  SchemaPtr output_;
  Mark frontier_;
  Swept swept_;
  // Since the last sweep.
  size_t rows_ = 0;
  size_t bytes_ = 0;
  size_t calls_ = 0;
  bool has_ended_ = false;
  bool has_emitted_ = false;
};

}  // namespace tammar::internal
