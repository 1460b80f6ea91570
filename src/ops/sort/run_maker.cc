#include "ops/sort/run_maker.h"

#include "core/comparable.h"
#include "ops/common/column_access.h"
#include "ops/common/memory_pressure.h"
#include "ops/common/row_order.h"

namespace tammar::internal {
namespace {

constexpr size_t kMaxRunRows = size_t{1} << 30;
// Runs that are merged with other channels' are small enough to be sorted in the cache.
constexpr size_t kSharedRunRows = size_t{1} << 16;
constexpr size_t kSharedRunBytes = size_t{16} << 20;
constexpr size_t kMaxMergedRuns = 64;
constexpr size_t kMinTopRows = 32;

// Returns the rows of `keys` that sort before the single row of `bound`. A tight loop over the
// first key rules out most rows, and only the rest are compared in full.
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
  const auto kept_end = std::remove_if(before->begin(), before->end(), is_late);
  before->Truncate(kept_end - before->begin());
  return before;
}

}  // namespace

RunMaker::RunMaker(const SortOptions& options, const Schema& input, int sharers,
                   ChannelContext& context, MemoryMeter& meter)
    : options_(options),
      limit_(options.limit.value_or(SIZE_MAX)),
      sharers_(sharers),
      is_shared_(sharers > 1),
      context_(context),
      reservation_(*context.run().memory, meter),
      bound_(options.bound ? TopBound::Of(options.bound, context) : nullptr) {
  std::vector<Field> stored = input.fields();
  if (options.takes_origin_column) stored.pop_back();
  std::vector<Field> emitted = stored;
  if (!options.origin_column.empty()) emitted.push_back({options.origin_column, TypeId::kInt64});
  output_ = MakeSchema(std::move(emitted));
  std::vector<Field> wide;
  const auto add = [&](const Type& type) {
    wide.push_back({Cat(wide.size()), type});
    return wide.size() - 1;
  };
  for (const Field& field : stored) add(field.type);
  std::vector<ExprPtr> computed;
  for (const SortKey& key : options.keys) {
    const Type type = TypeOf(key.expr, input);
    if (key.expr->is(Expr::Kind::kColumn) && !NeedsComparableForm(type)) {
      order_.columns.push_back(input.IndexOf(key.expr->name));
    } else {
      order_.columns.push_back(add(ComparableType(type)));
      computed.push_back(key.expr);
    }
  }
  order_.columns.push_back(add(TypeId::kInt64));
  order_.orders = OrdersOf(options.keys);
  order_.orders.emplace_back();
  evaluator_.emplace(computed, input);
  held_.emplace(MakeSchema(std::move(wide)));
}

void RunMaker::Push(Batch batch) {
  origin_ = OriginAsInteger(context_);
  input_.Set(std::move(batch));
}

bool RunMaker::Work() {
  if (rewrite_) {
    ContinueRewrite();
    return true;
  }
  if (input_.has_rows()) {
    Hold(input_.Take());
    return true;
  }
  if (!has_ended_) return false;
  if (held_->rows() > 0) {
    SealRun();
  } else if (disk_runs_ > 0 && disk_runs_ < runs_.size()) {
    Spill();  // Memory was short once, so the rest is better left to the next operator.
  } else if (disk_runs_ > MaxDiskRuns()) {
    ReduceRuns();
  } else {
    file_.reset();
    return false;
  }
  return true;
}

Batch RunMaker::Widen(Batch batch) {
  const std::vector<Column> keys = evaluator_->Evaluate(batch);
  if (!options_.takes_origin_column) {
    batch.columns.push_back(Value::Integer(TypeId::kInt64, origin_).Repeat(batch.rows));
  }
  for (const Column& key : keys) batch.columns.insert(batch.columns.end() - 1, ComparableForm(key));
  batch.schema = held_->schema();
  return batch;
}

Batch RunMaker::Narrow(Batch wide) const {
  if (!options_.origin_column.empty()) wide.columns[output_->size() - 1] = wide.columns.back();
  wide.columns.resize(output_->size());
  wide.schema = output_;
  return wide;
}

void RunMaker::Hold(Batch batch) {
  batch = Widen(std::move(batch));
  if (threshold_.empty()) {
    held_->Append(batch);
  } else {
    held_->Append(batch, *RowsBefore(order_.KeysOf(batch), threshold_, order_.orders));
  }
  if (held_->rows() / 2 >= limit_ && held_->rows() >= kMinTopRows) held_->Append(SortHeld());
  const size_t rows = held_->rows();
  const size_t bytes = bytes_of_memory_runs_ + held_->bytes() + rows * kSortBytesPerRow;
  if (MustRelease(context_, reservation_, bytes)) {
    SealRun();
    Spill();
  } else if (IsRunFull()) {
    SealRun();
    if (is_shared_) held_->Reserve(rows);
  }
}

bool RunMaker::IsRunFull() const {
  if (!is_shared_) return held_->rows() >= kMaxRunRows;
  // Sealing a run copies it twice, so the open runs may take only a small share of the budget.
  constexpr size_t kShareOfBudget = 16;
  const RunContext& run = context_.run();
  const size_t max_bytes =
      std::clamp(run.memory->limit() / kShareOfBudget / sharers_, kBatchBytes / 2, kSharedRunBytes);
  return held_->rows() >= ScaleToBatches(kSharedRunRows, run) || held_->bytes() >= max_bytes;
}

Batch RunMaker::SortHeld() {
  Batch sorted = order_.Sort(held_->Finish(), limit_, context_.run());
  if (sorted.rows != limit_) return sorted;
  threshold_ = order_.KeysOf(sorted.Slice(limit_ - 1, 1).Compact());
  if (bound_) bound_->Tighten(Value::At(threshold_[0], 0), order_.orders[0].descending);
  return sorted;
}

void RunMaker::SealRun() {
  if (held_->rows() == 0) return;
  const size_t row_bytes = held_->bytes() / held_->rows();
  max_row_bytes_ = std::max(max_row_bytes_, row_bytes);
  bytes_of_memory_runs_ += held_->bytes() + (is_shared_ ? 0 : held_->rows() * sizeof(uint32_t));
  const Batch sorted = SortHeld();
  runs_.push_back({is_shared_ ? sorted.Compact() : sorted, row_bytes});
  reservation_.Resize(bytes_of_memory_runs_);
}

void RunMaker::Spill() {
  if (disk_runs_ < runs_.size()) StartRewrite(disk_runs_, runs_.size() - disk_runs_);
}

// Returns how many runs one merge can read at once, if every sharer has a merge under way.
size_t RunMaker::RunsThatFit() const {
  constexpr size_t kMinRoom = size_t{8} << 20;
  const RunContext& run = context_.run();
  const size_t room = std::max(run.memory->limit() / 2 / sharers_, kMinRoom);
  return room / RunMerger::WorkingBytesOfRun(max_row_bytes_, run);
}

size_t RunMaker::MaxDiskRuns() const {
  return std::clamp<size_t>(std::min(2 * kMaxMergedRuns, RunsThatFit()) / sharers_, 1,
                            kMaxMergedRuns);
}

void RunMaker::ReduceRuns() {
  const size_t count = std::min(std::clamp<size_t>(RunsThatFit(), 2, kMaxMergedRuns),
                                disk_runs_ - MaxDiskRuns() + 1);
  if (next_to_reduce_ > disk_runs_ - count) {
    next_to_reduce_ = 0;
    file_.reset();  // Each pass has its own file, so that the previous one can be deleted.
  }
  disk_runs_ -= count;
  StartRewrite(next_to_reduce_, count);
  ++next_to_reduce_;
}

void RunMaker::StartRewrite(size_t first, size_t count) {
  if (!file_) file_ = context_.run().NewSpillFile();
  const auto begin = runs_.begin() + static_cast<ptrdiff_t>(first);
  const auto end = begin + static_cast<ptrdiff_t>(count);
  RunMerger merger({std::move_iterator(begin), std::move_iterator(end)}, order_, context_.run());
  runs_.erase(begin, end);
  RunWriter writer(file_, merger.row_bytes(), order_, context_.run());
  reservation_.Resize(bytes_of_memory_runs_ + merger.working_bytes());
  rewrite_ = std::make_unique<Rewrite>(Rewrite{first, std::move(merger), std::move(writer)});
}

void RunMaker::ContinueRewrite() {
  constexpr size_t kRowsPerWrite = size_t{1} << 16;
  Rewrite& rewrite = *rewrite_;
  if (rewrite.merged.has_rows()) {
    rewrite.writer.Write(rewrite.merged.Take(kRowsPerWrite));
    return;
  }
  if (rewrite.next_range < rewrite.merger.ranges()) {
    rewrite.merged.Set(rewrite.merger.Merge(rewrite.next_range));
    ++rewrite.next_range;
    return;
  }
  runs_.insert(runs_.begin() + static_cast<ptrdiff_t>(rewrite.position), rewrite.writer.Finish());
  ++disk_runs_;
  rewrite_.reset();
  bytes_of_memory_runs_ = 0;
  reservation_.Resize(0);
}

}  // namespace tammar::internal
