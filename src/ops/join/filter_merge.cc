#include "ops/join/filter_merge.h"

#include "graph/user_output.h"
#include "ops/common/memory_pressure.h"
#include "ops/join/key_sets.h"

namespace tammar::internal {
namespace {

class MergeFilters final : public Operator {
 public:
  MergeFilters(const MergeFiltersOptions& options, ChannelContext& context, MemoryMeter& meter)
      : options_(options), context_(context), memory_(*context.run().memory, meter) {}

  void Push(Batch batch, int /*stream*/) override {
    if (!output_) output_ = MakeSchema(FieldsOfType(batch.schema->names(), TypeId::kBinary));
    rows_ += batch.rows;
    const size_t bytes = memory_.bytes() + batch.Bytes();
    keys_.push_back(std::move(batch));
    const bool must_release = MustRelease(context_, memory_, bytes);
    gives_up_ = must_release || rows_ > options_.max_rows;
  }

  void Finish(int /*stream*/) override { has_ended_ = true; }

  Poll Pull(Batch& out) override {
    if (!has_ended_ && !gives_up_) return Poll::kNeedsInput;
    if (keys_.empty()) return Poll::kFinished;
    out = gives_up_ ? Batch::Empty(output_) : Batch{output_, {}, 1};
    for (size_t column = 0; !gives_up_ && column < output_->size(); ++column) {
      out.columns.push_back(FilterOf(column).Repeat(1));
    }
    keys_.clear();
    return Poll::kOutput;
  }

 private:
  Value FilterOf(size_t column) const {
    KeyRange range;
    for (const Batch& batch : keys_) range.Add(*batch.columns[column].Flat());
    // A Bloom filter has up to 32 bits a key. A bitmap is faster to test, which pays for sending a
    // few more bits for each tested row.
    constexpr size_t kBloomBitsPerKey = 32;
    constexpr size_t kBitsPerTestedRow = 4;
    const size_t max_bits = kBloomBitsPerKey * rows_ + kBitsPerTestedRow * options_.tested_rows;
    const bool is_bitmap = range.IsWithin(max_bits) && KeyBitmap::Suits(range, rows_);
    const auto set = KeySet::Make(keys_.front().columns[column].type(), range, rows_, is_bitmap);
    if (!set) return Value::Null(TypeId::kBinary);
    for (const Batch& batch : keys_) {
      context_.run().CheckCancelled();
      if (batch.rows > 0) set->Add(batch.columns[column].Flat());
    }
    return Value::String(set->Save(), TypeId::kBinary);
  }

  const MergeFiltersOptions& options_;
  ChannelContext& context_;
  Reservation memory_;
  SchemaPtr output_;
  std::vector<Batch> keys_;
  size_t rows_ = 0;
  bool has_ended_ = false;
  bool gives_up_ = false;
};

class InstallFilters final : public Operator {
 public:
  using Filters = std::vector<std::pair<std::string, RuntimeFilterId>>;

  InstallFilters(const Filters& filters, ChannelContext& context, MemoryMeter& /*meter*/) {
    for (const auto& [column, id] : filters) {
      slots_.emplace_back(column, RuntimeFilterSlot::Of(id, context.run()));
    }
  }

  void Push(Batch batch, int /*stream*/) override {
    if (batch.rows == 0) return;
    for (const auto& [name, slot] : slots_) {
      const Column& bytes = batch.columns[batch.schema->IndexOf(name)];
      if (bytes.IsValid(0)) slot->filter = KeySet::Load(bytes.At<StringView>(0).view());
    }
  }

  void Finish(int /*stream*/) override { has_ended_ = true; }
  Poll Pull(Batch& /*out*/) override { return has_ended_ ? Poll::kFinished : Poll::kNeedsInput; }

 private:
  std::vector<std::pair<std::string, std::shared_ptr<RuntimeFilterSlot>>> slots_;
  bool has_ended_ = false;
};

}  // namespace

OperatorSpecPtr MergeFiltersSpec(MergeFiltersOptions options) {
  return MakeOperatorSpec<MergeFilters>("Merge the keys into runtime filters", options);
}

OperatorSpecPtr InstallFiltersSpec(InstallFilters::Filters filters) {
  return MakeOperatorSpec<InstallFilters>("Install the runtime filters", std::move(filters));
}

}  // namespace tammar::internal
