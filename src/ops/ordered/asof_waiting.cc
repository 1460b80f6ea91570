#include "ops/ordered/asof_waiting.h"

#include <algorithm>
#include <numeric>

#include "ops/common/batch_columns.h"
#include "ops/common/column_access.h"
#include "ops/common/memory_pressure.h"

namespace tammar::internal {

AsofWaiting::AsofWaiting(const SchemaPtr& right, const AsofAxis& axis, ChannelContext& context,
                         MemoryMeter& meter)
    : axis_(axis),
      context_(context),
      reservation_(*context.run().memory, meter),
      file_(context.run().NewSpillFile()),
      right_(right),
      answer_schema_(WithAddedFields(*right, {{"#0:opener", TypeId::kInt32}})),
      store_(right) {}

void AsofWaiting::SetKeyCount(size_t keys) {
  requests_.resize(keys);
  next_.resize(keys, RowStore::kNulls);
  next_times_.resize(keys);
}

AsofWaiting::Held& AsofWaiting::HeldAt(uint64_t number) {
  return number - first_ == held_.size() ? noted_ : held_[number - first_];
}

void AsofWaiting::AppendTo(SpillableRows& store, const Batch& batch,
                           std::span<const uint32_t> rows) {
  bytes_ -= store.bytes();
  store.Append(batch, rows);
  bytes_ += store.bytes();
}

Batch AsofWaiting::TakeAll(SpillableRows& store) {
  bytes_ -= store.bytes();
  return store.TakeAll();
}

void AsofWaiting::EndRight(const Batch& right) {
  if (answered_.empty()) return;
  std::ranges::sort(answered_, {}, [](const Answered& answer) { return answer.request.batch; });
  std::vector<uint32_t> openers;
  const auto rows = Indices::Make(answered_.size());
  for (const Answered& answer : answered_) {
    rows->data()[openers.size()] = answer.row;
    openers.push_back(answer.request.row);
  }
  Batch answers = right.Select(rows);
  size_t begin = 0;
  if (answered_[0].request.batch < first_) {
    const RowStore::Ref stored = store_.Add(answers.Compact());
    for (; begin < answered_.size() && answered_[begin].request.batch < first_; ++begin) {
      --orphans_;
      next_[answered_[begin].key] = stored + begin;
      next_times_[answered_[begin].key] = answers.columns.back().At<int64_t>(begin);
    }
  }
  answers.schema = answer_schema_;
  answers.columns.push_back(BorrowColumn(TypeId::kInt32, openers));
  const auto all = Indices::Sequence(0, answers.rows);
  for (size_t end = begin; begin < answered_.size(); begin = end) {
    const uint64_t batch = answered_[begin].request.batch;
    while (end < answered_.size() && answered_[end].request.batch == batch) ++end;
    Held& held = HeldAt(batch);
    AppendTo(held.answers, answers, {all->data() + begin, end - begin});
    held.open_requests -= static_cast<int64_t>(end - begin);
  }
  answered_.clear();
}

void AsofWaiting::EndLeft(const Batch& left, const Batch& earlier, Mark first_mark) {
  if (!left_schema_) {
    bare_left_schema_ = left.schema;
    left_schema_ =
        WithAddedFields(*left.schema, {{"#0:key", TypeId::kInt32}, {"#0:opens", TypeId::kBool}});
  }
  Batch rows{left_schema_, left.columns, left.rows};
  rows.columns.push_back(BorrowColumn(TypeId::kInt32, keys_));
  rows.columns.push_back(BorrowColumn(TypeId::kBool, opens_));
  const auto all = Indices::Sequence(0, left.rows);
  AppendTo(noted_.left, rows, *all);
  if (earlier.schema) AppendTo(noted_.earlier, earlier, *all);
  noted_.open_requests += std::accumulate(opens_.begin(), opens_.end(), int64_t{0});
  noted_.last_time = left.columns.back().At<int64_t>(left.rows - 1);
  noted_.first_mark = first_mark;
  held_.push_back(std::exchange(noted_, {}));
  keys_.clear();
  opens_.clear();
}

Batch AsofWaiting::Match(Held& held, const Batch& left) {
  // These two are indexed by the row that opened a request.
  std::vector<RowStore::Ref> refs(left.rows, RowStore::kNulls);
  std::vector<int64_t> answer_times(left.rows);
  if (Batch answers = TakeAll(held.answers); answers.schema) {
    const Column openers = std::move(answers.columns.back());
    answers.columns.pop_back();
    answers.schema = right_;
    const RowStore::Ref stored = store_.Add(answers);
    for (size_t i = 0; i < answers.rows; ++i) {
      refs[openers.At<int32_t>(i)] = stored + i;
      answer_times[openers.At<int32_t>(i)] = answers.columns.back().At<int64_t>(i);
    }
  }
  const Batch earlier = TakeAll(held.earlier);
  RowStore::Ref first_earlier = RowStore::kNulls;
  if (earlier.schema) first_earlier = store_.Add(earlier);
  const auto column = left.columns.rbegin();
  const auto* opens = column[0].vector()->values<uint8_t>();
  const auto* keys = column[1].vector()->values<uint32_t>();
  const auto* times = column[2].vector()->values<int64_t>();
  for (size_t row = 0; row < left.rows; ++row) {
    const uint32_t key = keys[row];
    if (opens[row] != 0) {
      next_[key] = refs[row];
      next_times_[key] = answer_times[row];
    }
    refs[row] = axis_.Tolerates(times[row], next_times_[key]) ? next_[key] : RowStore::kNulls;
    if (!earlier.schema || !earlier.columns.back().IsValid(row)) continue;
    if (refs[row] == RowStore::kNulls ||
        axis_.Distance(earlier.columns.back().At<int64_t>(row), times[row]) <=
            axis_.Distance(times[row], next_times_[key])) {
      refs[row] = first_earlier + row;
    }
  }
  return store_.Gather(refs);
}

bool AsofWaiting::Next(std::optional<int64_t> progress, Batch& left, Batch& matches) {
  if (held_.empty()) return false;
  Held& held = held_.front();
  const bool is_past_tolerance =
      !progress || (*progress > held.last_time && !axis_.Tolerates(held.last_time, *progress));
  if (!is_past_tolerance && held.open_requests + orphans_ > 0) return false;
  left = TakeAll(held.left);
  matches = Match(held, left);
  left.columns.resize(bare_left_schema_->size());
  left.schema = bare_left_schema_;
  orphans_ += held.open_requests;
  held_.pop_front();
  ++first_;
  if (store_.IsWasteful(next_.size(), context_.settings().batch_rows)) store_.Keep(next_);
  return true;
}

void AsofWaiting::SpillIfNeeded() {
  if (!MustRelease(context_, reservation_, bytes_)) return;
  for (Held& held : held_) {
    for (SpillableRows* store : {&held.left, &held.earlier, &held.answers}) {
      bytes_ -= store->bytes();
      store->Spill(file_);
    }
  }
  reservation_.Resize(bytes_);
}

}  // namespace tammar::internal
