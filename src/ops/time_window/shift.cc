// Gives each row the values of an earlier or later row of its key.
#include <algorithm>

#include "expr/cast.h"
#include "expr/evaluator.h"
#include "expr/print.h"
#include "ops/aggregate/live_keys.h"
#include "ops/common/column_access.h"
#include "ops/common/row_order.h"
#include "ops/time_window/sweeping_operator.h"
#include "ops/time_window/time_window.h"
#include "ops/time_window/unfilled_rows.h"

namespace tammar::internal {
namespace {

// Returns, as one row, the value that `column` gets where there is no row to take it from. Its type
// must be known.
Column FillOf(const ShiftOptions& options, const Field& column) {
  const Type& type = column.type;
  if (!options.fill) return Column::Nulls(type, 1);
  const Batch one_row{MakeSchema({}), {}, 1};
  Column value = Evaluator({options.fill}, *one_row.schema).Evaluate(one_row)[0];
  if (type.is(TypeId::kNull)) return value;
  // A float cannot hold a fill such as 0.1 exactly, so it may round.
  const bool may_round = type.is_float() && value.type().is_numeric();
  try {
    return Cast(value, type, may_round ? CastMode::kStrict : CastMode::kLossless);
  } catch (const Error& error) {
    if (error.fault() != Fault::kQuery && error.fault() != Fault::kData) throw;
    Fail(Fault::kQuery, "the fill value ", ToSql(options.fill), " does not fit '", column.name,
         "', which has the type ", type, "; name the columns to shift");
  }
}

// Between sweeps it holds the last rows of each key. Those are the sources of rows to come or, in a
// shift that looks ahead, the rows that wait for their own sources.
class ShiftRows final : public SweepingOperator {
 public:
  ShiftRows(const ShiftOptions& options, ChannelContext& context, MemoryMeter& meter)
      : SweepingOperator(options.keys, context, meter),
        options_(options),
        context_(context),
        meter_(meter),
        looks_back_(options.rows > 0),
        distance_(std::abs(std::clamp<int64_t>(options.rows, -int64_t{kNoRow}, kNoRow))) {}

 private:
  SchemaPtr Bind(const SchemaPtr& input) override {
    for (const size_t column : input->IndicesOf(options_.columns)) {
      fills_.emplace_back(column, FillOf(options_, (*input)[column]).Flat());
    }
    rows_.emplace(input);
    if (options_.fills_nulls && distance_ == kNoRow) {
      unfilled_.emplace(input, input->IndicesOf(options_.columns), context_.run(), meter_);
    }
    return MakeSchema(ShiftedFields(options_, *input));
  }

  void Gather(const Batch& batch) override {
    keys().Assign(batch, numbers_);
    rows_->Append(batch);
  }

  // For each row, the one whose value it takes, or kNoRow.
  using Sources = std::vector<uint32_t>;

  // These two also flag the rows that the next sweep needs, which are the last of their key.
  Sources RowsAtDistance(const RowsByKey& order, std::vector<uint8_t>& is_kept) const {
    const uint32_t* rows = order.rows->data();
    Sources sources(is_kept.size(), kNoRow);
    order.ForEachKey([&](size_t begin, size_t end) {
      for (size_t place = begin; place + distance_ < end; ++place) {
        const uint32_t earlier = rows[place];
        const uint32_t later = rows[place + distance_];
        sources[looks_back_ ? later : earlier] = looks_back_ ? earlier : later;
      }
      for (size_t place = end - std::min(distance_, end - begin); place < end; ++place) {
        is_kept[rows[place]] = 1;
      }
    });
    return sources;
  }

  Sources NextValues(const Column& values, const RowsByKey& order,
                     std::vector<uint8_t>& is_kept) const {
    const uint32_t* rows = order.rows->data();
    Sources sources(is_kept.size(), kNoRow);
    order.ForEachKey([&](size_t begin, size_t end) {
      size_t next = end;  // The place of the next value, or else of the first row still to come.
      for (size_t place = end; place-- > begin;) {
        if (values.IsValid(rows[place])) next = place;
        if (next - place > distance_) continue;
        if (next == end) {
          is_kept[rows[place]] = 1;
        } else {
          sources[rows[place]] = rows[next];
        }
      }
    });
    return sources;
  }

  // Returns the given rows of `all`, with their new values. `sources` has one list for all columns,
  // or one for each.
  Batch Moved(const Batch& all, const IndicesPtr& rows, const std::vector<Sources>& sources) const {
    Batch moved = all.Select(rows);
    moved.schema = output();
    Sources taken(rows->size());
    for (size_t i = 0; i < fills_.size(); ++i) {
      if (i < sources.size()) {
        std::ranges::transform(*rows, taken.begin(), [&](uint32_t row) { return sources[i][row]; });
      }
      const auto& [column, fill] = fills_[i];
      moved.columns[column] = TakeOr(Cast(all.columns[column], fill->type()), taken,
                                     Column::Constant(fill, rows->size()));
    }
    return moved;
  }

  // Returns the rows that are finished, and keeps the others, in memory or in `unfilled_`.
  Batch SweepGathered(Mark frontier, bool is_last) {
    const Batch all = rows_->Finish();
    if (unfilled_) unfilled_->Close(all, numbers_);
    const RowsByKey order(numbers_, keys().size());
    std::vector<uint8_t> is_kept(all.rows);
    std::vector<Sources> sources;
    if (options_.fills_nulls) {
      for (const auto& [column, fill] : fills_) {
        sources.push_back(NextValues(all.columns[column], order, is_kept));
      }
    } else {
      sources.push_back(RowsAtDistance(order, is_kept));
    }
    if (is_last) std::ranges::fill(is_kept, 0);

    const auto finished = Indices::Make(all.rows);
    size_t count = 0;
    for (uint32_t row = looks_back_ ? kept_ : 0; row < all.rows; ++row) {
      finished->data()[count] = row;
      count += looks_back_ || is_kept[row] == 0;
    }
    finished->Truncate(count);

    const IndicesPtr kept = Indices::FromMask(is_kept.data(), all.rows);
    kept_ = kept->size();
    for (size_t i = 0; i < kept_; ++i) numbers_[i] = numbers_[(*kept)[i]];
    numbers_.resize(kept_);
    rows_->Reserve(all.rows);
    rows_->Append(all, *kept);
    if (unfilled_ && kept_ > 0 && (kept_ >= chunk_rows() || rows_->bytes() >= kBatchBytes)) {
      unfilled_->Add(Moved(all, kept, sources), numbers_);
      rows_.emplace(all.schema);
      numbers_.clear();
      kept_ = 0;
    }
    bound_in_memory_ = looks_back_ || kept_ == 0 ? frontier : MarkOfRow(all, (*kept)[0]);
    return Moved(all, finished, sources);
  }

  Swept Sweep(Mark frontier, bool is_last) override {
    Swept swept{{is_releasing_ ? unfilled_->Release() : SweepGathered(frontier, is_last)}};
    const bool has_unfilled = unfilled_ && !unfilled_->is_empty();
    is_releasing_ = has_unfilled && (is_last || !unfilled_->has_open_gaps());
    swept.bound = has_unfilled ? unfilled_->bound() : bound_in_memory_;
    swept.units = kept_;
    swept.bytes = rows_->bytes() + keys().bytes() + (unfilled_ ? unfilled_->bytes() : 0);
    swept.has_more = is_releasing_;
    return swept;
  }

  const ShiftOptions& options_;
  ChannelContext& context_;
  MemoryMeter& meter_;
  bool looks_back_;
  size_t distance_;
  std::vector<std::pair<size_t, VectorPtr>> fills_;
  std::optional<BatchBuilder> rows_;
  std::vector<uint32_t> numbers_;
  size_t kept_ = 0;
  // Set only for a fill without a limit, where nothing else bounds the rows that wait.
  std::optional<UnfilledRows> unfilled_;
  bool is_releasing_ = false;
  // No row that waits outside `unfilled_`, or has yet to come, precedes this.
  Mark bound_in_memory_;
};

}  // namespace

std::vector<Field> ShiftedFields(const ShiftOptions& options, const Schema& input) {
  std::vector<Field> fields = input.fields();
  for (const size_t column : input.IndicesOf(options.columns)) {
    Field& field = fields[column];
    if (!field.type.is(TypeId::kUnknown)) field.type = FillOf(options, field).type();
  }
  return fields;
}

OperatorSpecPtr ShiftSpec(const ShiftOptions& options) {
  const std::string columns = JoinText(options.columns);
  const std::string work = options.fills_nulls ? Cat("Fill ", columns, " backward")
                                               : Cat("Shift ", columns, " ", options.rows, " rows");
  return MakeKeyedSpec<ShiftRows>(
      Cat(work, options.keys.empty() ? "" : " by ", JoinText(options.keys)), options);
}

}  // namespace tammar::internal
