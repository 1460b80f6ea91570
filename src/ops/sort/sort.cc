#include "ops/sort/sort.h"

#include "core/builder.h"
#include "core/comparable.h"
#include "expr/evaluator.h"
#include "expr/print.h"
#include "ops/aggregate/column_access.h"
#include "ops/sort/holding.h"
#include "ops/sort/run_merger.h"

namespace tammar::internal {
namespace {

// The rows of `keys` that sort before the single row `bound`.
IndicesPtr RowsBefore(std::span<const Column> keys, std::span<const Column> bound,
                      std::span<const SortOrder> orders) {
  const Column& first = keys[0];
  const size_t rows = first.size();
  std::vector<uint8_t> mask(rows, 1);
  if (bound[0].IsValid(0)) {
    VisitLayout(first.type().layout(), [&]<class T>() {
      WithValues<T>(first, [&, kept = mask.data(), edge = bound[0].At<T>(0)](auto at) {
        if (orders[0].descending) {
          for (size_t row = 0; row < rows; ++row) kept[row] = !SqlLess(at(row), edge);
        } else {
          for (size_t row = 0; row < rows; ++row) kept[row] = !SqlLess(edge, at(row));
        }
      });
    });
    if (first.vector()->validity() != nullptr) {
      for (size_t row = 0; row < rows; ++row) {
        if (!first.IsValid(row)) mask[row] = orders[0].nulls_first;
      }
    }
  }
  const auto before = Indices::FromMask(mask.data(), rows);
  const auto is_late = [&](uint32_t row) { return CompareRows(keys, row, bound, 0, orders) >= 0; };
  before->Truncate(std::remove_if(before->data(), before->data() + before->size(), is_late) -
                   before->data());
  return before;
}

// Works on wide rows: the input's columns, then the keys that are not among them, then the origin.
class Sort final : public Operator {
 public:
  Sort(const SortOptions& options, ChannelContext& context, MemoryMeter& meter)
      : options_(options),
        limit_(options.limit.value_or(SIZE_MAX)),
        context_(context),
        reservation_(*context.run().memory, meter) {}

  void Push(Batch batch, int /*stream*/) override {
    if (!schema_) Bind(batch.schema);
    origin_ = static_cast<int64_t>(std::min<size_t>(context_.origin(), INT64_MAX));
    input_.Set(std::move(batch));
  }
  void Finish(int /*stream*/) override { has_ended_ = true; }

  Poll Pull(Batch& out) override {
    if (!schema_) return has_ended_ ? Poll::kFinished : Poll::kNeedsInput;
    if (emitted_ == limit_) return End(out);
    if (sorted_.has_rows()) return is_last_pass_ ? Emit(out) : WriteBlock();
    if (input_.has_rows()) {
      Hold(input_.Take());
    } else if (!has_ended_) {
      return Poll::kNeedsInput;
    } else if (held_->rows() > 0) {
      is_last_pass_ = runs_.empty();
      is_last_pass_ ? sorted_.Set(SortHeld()) : StartRun();
    } else if (merger_ && !merger_->is_done()) {
      sorted_.Set(merger_->Next());
    } else if (!runs_.empty()) {
      StartMerge();
    } else {
      return End(out);
    }
    return Poll::kYield;
  }

 private:
  static constexpr size_t kMaxRunRows = size_t{1} << 30;
  static constexpr size_t kMaxMergedRuns = 64;
  static constexpr size_t kMinTopRows = 1024;

  bool emits_origin() const { return !options_.origin_column.empty(); }

  void Bind(const SchemaPtr& schema) {
    std::vector<Field> emitted = schema->fields();
    if (emits_origin()) emitted.push_back({options_.origin_column, TypeId::kInt64});
    schema_ = MakeSchema(std::move(emitted));
    std::vector<Type> types;
    for (const Field& field : schema->fields()) types.push_back(field.type);
    std::vector<ExprPtr> computed;
    for (const SortKey& key : options_.keys) {
      const Type type = TypeOf(key.expr, *schema);
      if (key.expr->is(Expr::Kind::kColumn) && !NeedsComparableForm(type)) {
        order_.columns.push_back(schema->IndexOf(key.expr->name));
      } else {
        order_.columns.push_back(types.size());
        types.push_back(ComparableType(type));
        computed.push_back(key.expr);
      }
    }
    order_.columns.push_back(types.size());
    types.emplace_back(TypeId::kInt64);
    order_.orders = OrdersOf(options_.keys);
    order_.orders.emplace_back();
    evaluator_.emplace(computed, *schema);
    std::vector<Field> fields;
    for (const Type& type : types) fields.push_back({Cat(fields.size()), type});
    held_.emplace(MakeSchema(std::move(fields)));
  }

  Batch Widen(Batch batch) {
    for (const Column& key : evaluator_->Evaluate(batch))
      batch.columns.push_back(ComparableForm(key));
    batch.columns.push_back(Value::Integer(TypeId::kInt64, origin_).Repeat(batch.rows));
    batch.schema = held_->schema();
    return batch;
  }

  void Hold(Batch batch) {
    batch = Widen(std::move(batch));
    if (threshold_.empty()) {
      held_->Append(batch);
    } else {
      held_->Append(batch, *RowsBefore(order_.KeysOf(batch), threshold_, order_.orders));
    }
    if (held_->rows() / 2 >= limit_ && held_->rows() >= kMinTopRows) held_->Append(SortHeld());
    const size_t bytes = held_->bytes() + held_->rows() * kSortBytesPerRow;
    if (MustRelease(context_, reservation_, bytes) || held_->rows() >= kMaxRunRows) StartRun();
  }

  Batch SortHeld() {
    Batch sorted = order_.Sort(held_->Finish(), limit_, context_.run());
    if (sorted.rows == limit_) threshold_ = order_.KeysOf(sorted.Slice(limit_ - 1, 1).Compact());
    return sorted;
  }

  void StartRun() {
    if (held_->rows() == 0) return;
    if (!file_) file_ = context_.run().NewSpillFile();
    sorted_.Set(SortHeld());
    written_run_ = runs_.size();
    runs_.emplace_back();
  }

  Poll WriteBlock() {
    runs_[written_run_].push_back(file_->Write(sorted_.Take(context_.settings().batch_rows)));
    if (!sorted_.has_rows()) reservation_.Resize(0);
    return Poll::kYield;
  }

  // Only neighbouring runs are merged, and the result takes their place, so ties keep their order.
  void StartMerge() {
    is_last_pass_ = runs_.size() <= kMaxMergedRuns;
    const size_t count =
        is_last_pass_ ? runs_.size() : std::min(kMaxMergedRuns, runs_.size() - kMaxMergedRuns + 1);
    written_run_ = written_run_ + 1 + count <= runs_.size() ? written_run_ + 1 : 0;
    const auto first = runs_.begin() + static_cast<ptrdiff_t>(written_run_);
    const auto last = first + static_cast<ptrdiff_t>(count);
    merger_.emplace(std::vector(std::move_iterator(first), std::move_iterator(last)), order_,
                    *file_, context_.run());
    const auto place = runs_.erase(first, last);
    if (!is_last_pass_) runs_.emplace(place);
  }

  Poll Emit(Batch& out) {
    out = sorted_.Take(std::min(context_.settings().batch_rows, limit_ - emitted_));
    if (emits_origin()) out.columns[schema_->size() - 1] = out.columns.back();
    out.columns.resize(schema_->size());
    out.schema = schema_;
    emitted_ += out.rows;
    has_emitted_ = true;
    return Poll::kOutput;
  }

  Poll End(Batch& out) {
    reservation_.Resize(0);
    if (std::exchange(has_emitted_, true)) return Poll::kFinished;
    out = Batch::Empty(schema_);
    return Poll::kOutput;
  }

  const SortOptions& options_;
  size_t limit_;
  ChannelContext& context_;
  Reservation reservation_;
  SchemaPtr schema_;
  std::optional<Evaluator> evaluator_;
  BatchOrder order_;

  PendingInput input_;
  int64_t origin_ = 0;
  bool has_ended_ = false;
  std::optional<BatchBuilder> held_;
  std::vector<Column> threshold_;  // The keys of a row that has `limit_` - 1 rows before it.

  std::unique_ptr<SpillFile> file_;
  std::vector<SortedRun> runs_;
  size_t written_run_ = 0;
  std::optional<RunMerger> merger_;

  PendingInput sorted_;  // On its way out in the last pass, and else to the written run.
  bool is_last_pass_ = false;
  size_t emitted_ = 0;
  bool has_emitted_ = false;
};

}  // namespace

OperatorSpecPtr SortSpec(SortOptions options) {
  std::string description =
      Cat(options.limit ? Cat("Top ", *options.limit, " by ") : "Sort by ", ToSql(options.keys));
  return MakeOperatorSpec<Sort>(std::move(description), std::move(options));
}

}  // namespace tammar::internal
