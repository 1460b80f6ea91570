#include "ops/time_window/sorted_slide.h"

#include "expr/cast.h"
#include "ops/sort/sort.h"
#include "ops/window/window.h"

namespace tammar::internal {
namespace {

// The window's input has the keys, the ticks and the passed columns, and then the arguments.
std::string SlideColumn(size_t number) { return Cat("#0:slide ", number); }

OperatorSpecPtr RangeWindowOf(const TimeWindowOptions& options, int64_t size) {
  WindowOptions window;
  for (size_t key = 0; key < options.keys.size(); ++key) {
    window.partition.push_back(ColumnRef(SlideColumn(key)));
  }
  window.order.push_back({ColumnRef(SlideColumn(options.keys.size()))});
  const WindowFrame frame{
      .start = {FrameBound::Kind::kPreceding, Literal(Value::Integer(TypeId::kInt64, size - 1))}};
  for (const AggregateCall& call : options.Calls()) {
    window.functions.push_back({Cat("#0:result ", window.functions.size()), call, frame});
  }
  return WindowSpec(window);
}

}  // namespace

SortedSlide::SortedSlide(const TimeWindowOptions& options, int64_t size, SchemaPtr output,
                         ChannelContext& context, MemoryMeter& meter)
    : aggregates_(options.aggregates.size()),
      keys_(options.keys.size()),
      output_(std::move(output)),
      window_spec_(RangeWindowOf(options, size)),
      sort_spec_(SortSpec({.keys = {{ColumnRef(kTimeColumn)}, {ColumnRef(kPositionColumn)}}})),
      window_(window_spec_->Open(context, meter)),
      sort_(sort_spec_->Open(context, meter)) {}

void SortedSlide::Add(Rows rows) {
  Batch batch{input_, std::move(rows.keys), rows.arguments.rows};
  batch.columns.push_back(std::move(rows.ticks));
  for (size_t i = 0; i < output_->size() - aggregates_; ++i) {
    const Type& type = (*output_)[i <= keys_ ? i : i + aggregates_].type;
    batch.columns.push_back(rows.passed.empty() ? Column::Nulls(type, batch.rows) : rows.passed[i]);
  }
  if (!input_) {
    std::vector<Field> fields;
    for (const Column& column : batch.columns) {
      fields.push_back({SlideColumn(fields.size()), column.type()});
    }
    std::ranges::copy(rows.arguments.schema->fields(), std::back_inserter(fields));
    input_ = MakeSchema(std::move(fields));
    batch.schema = input_;
  }
  std::ranges::copy(rows.arguments.columns, std::back_inserter(batch.columns));
  added_.emplace_back().Set(std::move(batch));
}

Batch SortedSlide::Answers(const Batch& windowed) const {
  const std::span passed = std::span(windowed.columns).subspan(keys_ + 1, keys_ + 3);
  Batch answers{output_, {passed.begin(), passed.end() - 2}, windowed.rows};
  for (const Column& result : std::span(windowed.columns).last(aggregates_)) {
    answers.columns.push_back(Cast(result, (*output_)[answers.columns.size()].type));
  }
  answers.columns.insert(answers.columns.end(), passed.end() - 2, passed.end());
  const VectorPtr positions = passed.back().Flat();
  if (positions->validity() == nullptr) return answers;
  return answers.Select(Indices::FromMask(positions->validity(), answers.rows));
}

Poll SortedSlide::Pull(Batch& out) {
  const Poll sorting = sort_->Pull(out);
  if (sorting != Poll::kNeedsInput) return sorting;
  Batch windowed;
  const Poll poll = window_->Pull(windowed);
  if (poll == Poll::kOutput) sort_->Push(Answers(windowed), 0);
  if (poll == Poll::kFinished) sort_->Finish(0);
  if (poll != Poll::kNeedsInput) return Poll::kYield;
  if (added_.empty() && !has_ended_) return Poll::kNeedsInput;
  if (added_.empty()) {
    window_->Finish(0);
  } else {
    window_->Push(added_.front().Take(), 0);
    if (!added_.front().has_rows()) added_.pop_front();
  }
  return Poll::kYield;
}

}  // namespace tammar::internal
