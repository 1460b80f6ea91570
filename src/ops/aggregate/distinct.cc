// DISTINCT and DISTINCT ON.
#include "core/comparable.h"
#include "graph/pending_input.h"
#include "ops/aggregate/aggregate.h"
#include "ops/aggregate/group_table.h"
#include "ops/common/column_access.h"
#include "ops/common/memory_pressure.h"
#include "ops/spill/spill_rounds.h"

namespace tammar::internal {
namespace {

// Streams until memory is refused. Then it spills the keys that it has seen, followed by the rest
// of the input. A partition keeps that order, so its round first learns which keys were already
// emitted, and then goes on with the rows.
class Distinct final : public Operator {
 public:
  Distinct(const std::vector<std::string>& keys, ChannelContext& context, MemoryMeter& meter)
      : names_(keys), context_(context), reservation_(*context.run().memory, meter) {}

  void Push(Batch batch, int /*stream*/) override {
    if (!schema_) Bind(batch.schema);
    input_.Set(std::move(batch));
  }
  void Finish(int /*stream*/) override { has_ended_ = true; }

  Poll Pull(Batch& out) override {
    const bool owes_schema = schema_ && !has_emitted_ && !input_.has_rows();
    if (schema_) has_emitted_ = true;
    if (owes_schema) {
      out = Batch::Empty(schema_);
      return Poll::kOutput;
    }
    if (seen_to_spill_.has_rows()) return Spill(seen_to_spill_.Take(SpillRounds::kWriteRows));
    if (input_.has_rows()) return Consume(input_.Take(), out);
    if (!has_ended_) return Poll::kNeedsInput;
    if (spill_.has_unread()) return Consume(spill_.Read(), out);
    ClearTable();
    return spill_.OpenNext() ? Poll::kYield : Poll::kFinished;
  }

 private:
  void Bind(const SchemaPtr& schema) {
    schema_ = schema;
    indices_ = schema->IndicesOf(names_);
    std::vector<Field> fields;
    for (const Column& key : KeysOf(Batch::Empty(schema))) {
      fields.push_back({Cat("#0:seen ", fields.size()), key.type()});
      types_.push_back(key.type());
    }
    seen_schema_ = MakeSchema(std::move(fields));
    ClearTable();
  }

  void ClearTable() {
    table_.emplace(types_, context_.settings().collide_hashes);
    reservation_.Resize(0);
  }

  std::vector<Column> KeysOf(const Batch& batch) const {
    if (batch.schema == seen_schema_) return batch.columns;
    if (indices_.empty()) return {Column::Nulls(TypeId::kNull, batch.rows)};
    std::vector<Column> keys;
    for (const size_t index : indices_) keys.push_back(ComparableForm(batch.columns[index]));
    return keys;
  }

  Poll Spill(const Batch& batch) {
    spill_.Write(batch, KeysOf(batch));
    return Poll::kYield;
  }

  Poll Consume(const Batch& batch, Batch& out) {
    if (spill_.has_written()) return Spill(batch);
    table_->Assign(KeysOf(batch));
    const auto fresh = Indices::Copy(table_->fresh_rows());
    std::sort(fresh->data(), fresh->data() + fresh->size());
    const bool must_release = MustRelease(context_, reservation_, table_->bytes());
    const bool has_more_rows = !has_ended_ || spill_.has_unread();
    if (must_release && has_more_rows && table_->size() > 1 && spill_.can_split()) {
      seen_to_spill_.Set({seen_schema_, table_->TakeKeys(), table_->size()});
      ClearTable();
    }
    if (fresh->size() == 0 || batch.schema == seen_schema_) return Poll::kYield;
    out = fresh->size() == batch.rows ? batch : batch.Select(fresh);
    return Poll::kOutput;
  }

  const std::vector<std::string>& names_;
  ChannelContext& context_;
  Reservation reservation_;
  SchemaPtr schema_;
  SchemaPtr seen_schema_;  // The schema of the spilled batches that hold keys already emitted.
  std::vector<size_t> indices_;
  std::vector<Type> types_;
  std::optional<GroupTable> table_;
  PendingInput input_;
  PendingInput seen_to_spill_;
  SpillRounds spill_{context_.run()};
  bool has_ended_ = false;
  bool has_emitted_ = false;
};

}  // namespace

OperatorSpecPtr DistinctSpec(std::vector<std::string> keys) {
  std::string description = Cat("Distinct ", JoinText(keys));
  return MakeOperatorSpec<Distinct>(std::move(description), std::move(keys));
}

}  // namespace tammar::internal
