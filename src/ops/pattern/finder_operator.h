// The operator that both kinds of pattern run in.
#pragma once

#include "ops/pattern/row_store.h"
#include "ops/spill/keyed_operator.h"

namespace tammar::internal::pattern {

/// Makes a Finder at the first batch, and hands out what it finds in batches of the usual size. A
/// Finder is constructed from (options, input schema, run), and has these members:
///
///   void Add(const Batch&)        takes rows; called only after Next gave nothing
///   void End()                    says that no rows follow
///   std::optional<Batch> Next()   does a bounded amount of work; nothing if none is left
///   SchemaPtr schema()            the schema of its output
///   size_t bytes()                the size of its state
///   KeysOf(batch), HeldKeys()     as in KeyedOperator
///   kIsOrdered                    as in KeyedSetup
template <class Finder, class Options>
class FinderOperator : public KeyedOperator {
 public:
  static constexpr int kStreams = 1;
  static constexpr bool kIsOrdered = Finder::kIsOrdered;

  FinderOperator(const Options& options, ChannelContext& context, MemoryMeter& /*meter*/)
      : options_(options), run_(context.run()) {}

  void Push(Batch batch, int /*stream*/) override {
    if (!finder_) finder_.emplace(options_, batch.schema, run_);
    if (batch.rows > 0) finder_->Add(batch);
    CheckRoom(*run_.memory, finder_->bytes());
  }

  // The store is copied when it drops the rows that are no longer needed.
  size_t state_bytes() const override { return finder_ ? 2 * finder_->bytes() : 0; }
  std::vector<Column> KeysOf(const Batch& batch, int /*stream*/) const override {
    return finder_->KeysOf(batch);
  }
  std::vector<std::vector<Column>> HeldKeys() const override { return finder_->HeldKeys(); }

  void Finish(int /*stream*/) override {
    has_ended_ = true;
    if (finder_) finder_->End();
  }

  Poll Pull(Batch& out) override {
    if (!finder_) return has_ended_ ? Poll::kFinished : Poll::kNeedsInput;
    if (emitted_rows_ == found_.rows) {
      std::optional<Batch> next = finder_->Next();
      if (!next && !has_ended_) return Poll::kNeedsInput;
      if (!next && has_emitted_) return Poll::kFinished;
      if (next && next->rows == 0) return Poll::kYield;
      found_ = next ? *std::move(next) : Batch::Empty(finder_->schema());
      emitted_rows_ = 0;
    }
    const size_t rows = std::min(found_.rows - emitted_rows_, run_.settings.batch_rows);
    out = rows == found_.rows ? found_ : found_.Slice(emitted_rows_, rows);
    emitted_rows_ += rows;
    has_emitted_ = true;
    return Poll::kOutput;
  }

 protected:
  /// Null until the first batch.
  Finder* finder() { return finder_ ? &*finder_ : nullptr; }
  const Finder* finder() const { return finder_ ? &*finder_ : nullptr; }

 private:
  const Options& options_;
  RunContext& run_;
  std::optional<Finder> finder_;
  Batch found_;
  size_t emitted_rows_ = 0;
  bool has_ended_ = false;
  bool has_emitted_ = false;
};

}  // namespace tammar::internal::pattern
