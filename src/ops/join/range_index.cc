#include "ops/join/range_index.h"

#include <algorithm>

#include "core/comparable.h"
#include "graph/order.h"
#include "ops/common/column_access.h"
#include "ops/sort/sort_rows.h"

namespace tammar::internal {
namespace {

constexpr size_t kBlockBits = 3;
constexpr size_t kBlockSize = size_t{1} << kBlockBits;
// The chains are cut into about this many groups for threads to share, of a bounded size.
constexpr size_t kChainGroups = 64;
constexpr size_t kMaxChainsInGroup = 8192;

bool HasSecondAxis(const std::vector<JoinBound>& bounds) {
  return *bounds.back().right != *bounds.front().right;
}

// Returns nothing if some row makes an expression fail.
std::optional<std::vector<Column>> TryToEvaluate(Evaluator& evaluator, const Batch& rows) {
  try {
    std::vector<Column> columns = evaluator.Evaluate(rows);
    for (Column& column : columns) column = ComparableForm(column);
    return columns;
  } catch (const Error& error) {
    if (error.fault() != Fault::kData) throw;
    return std::nullopt;
  }
}

std::vector<ExprPtr> LeftSides(const std::vector<JoinBound>& bounds) {
  std::vector<ExprPtr> sides;
  sides.reserve(bounds.size());
  for (const JoinBound& bound : bounds) sides.push_back(bound.left);
  return sides;
}

// The outermost ordinal that `bound` allows, given that of its left side. At the ends of the 64-bit
// range it allows one too many, which the join's condition then rejects.
int64_t EdgeOf(const JoinBound& bound, int64_t ordinal) {
  if (!bound.is_strict) return ordinal;
  return bound.is_lower ? ordinal + (ordinal < INT64_MAX ? 1 : 0)
                        : ordinal - (ordinal > INT64_MIN ? 1 : 0);
}

// A reach must be at least some value, so the ordinals under an upper bound are inverted.
int64_t AsReach(const JoinBound& bound, int64_t ordinal) {
  return bound.is_lower ? ordinal : ~ordinal;
}

// A binary search for how many of `size` ascending ordinals are at most `edge`.
struct Search {
  const int64_t* base;
  uint32_t size;
  int64_t edge;
};

// Leaves each `base` just after those ordinals. A single search must wait for each load before it
// can begin the next, so the searches are interleaved, one step of each at a time.
void SearchTogether(std::span<Search> searches) {
  uint32_t longest = 0;
  for (const Search& search : searches) longest = std::max(longest, search.size);
  for (int steps = std::bit_width(longest); steps > 0; --steps) {
    for (Search& search : searches) {
      if (search.size == 0) continue;
      const uint32_t half = search.size / 2;
      const uint32_t passed = (search.size - half) * (search.base[half] <= search.edge ? 1 : 0);
      search = {search.base + passed, half, search.edge};
    }
  }
}

}  // namespace

RangeIndex::Axis::Axis(const Column& given, const RunContext& run) : values(given) {
  if (!HasExactOrdinals(values.type())) {
    const auto order = SortRows({&values, 1}, std::array{SortOrder{}}, values.size(), run);
    const auto is_valid = [&](uint32_t row) { return values.IsValid(row); };
    order->Truncate(std::ranges::partition_point(*order, is_valid) - order->begin());
    sorted_ = values.Select(order).Flat();
  }
  ordinals = OrdinalsOf(values);
}

std::vector<int64_t> RangeIndex::Axis::OrdinalsOf(const Column& column) const {
  if (!sorted_) {
    const VectorPtr exact = Ordinals(column);
    return {exact->values<int64_t>(), exact->values<int64_t>() + column.size()};
  }
  std::vector<int64_t> ranks(column.size());
  VisitLayout(column.type().layout(), [&]<class T>() {
    const std::span known(sorted_->values<T>(), sorted_->size());
    for (size_t row = 0; row < column.size(); ++row) {
      const T& value = column.At<T>(row);
      const auto at = std::ranges::lower_bound(known, value, SqlLess<T>);
      // The table's values get odd numbers, which leaves the even ones for the values between them.
      ranks[row] = 2 * (at - known.begin()) + (at != known.end() && SqlEqual(*at, value) ? 1 : 0);
    }
  });
  return ranks;
}

std::unique_ptr<RangeIndex> RangeIndex::Make(const std::vector<JoinBound>& bounds,
                                             const Batch& rows, JoinIndex& index,
                                             const RunContext& run) {
  // The threshold shrinks with the batch size, so that tests reach the index with few rows.
  constexpr size_t kLongChain = 16;
  const size_t long_chain = std::clamp<size_t>(run.settings.batch_rows, 2, kLongChain);
  if (bounds.empty() || !index.HasChainsOf(long_chain, rows.rows)) return nullptr;
  std::vector<ExprPtr> sides = {bounds.front().right};
  if (HasSecondAxis(bounds)) sides.push_back(bounds.back().right);
  Evaluator evaluator(sides, *rows.schema);
  const std::optional<std::vector<Column>> values = TryToEvaluate(evaluator, rows);
  return values ? std::make_unique<RangeIndex>(bounds, *values, index, run) : nullptr;
}

RangeIndex::RangeIndex(const std::vector<JoinBound>& bounds, const std::vector<Column>& values,
                       JoinIndex& index, const RunContext& run)
    : bounds_(bounds),
      index_(index),
      run_(run),
      chains_in_group_(std::clamp<size_t>(index.chains() / kChainGroups, 1, kMaxChainsInGroup)),
      groups_((index.chains() + chains_in_group_ - 1) / chains_in_group_),
      chain_ranges_(values[0].size() * sizeof(ChainRange)) {
  for (const Column& column : values) axes_.emplace_back(column, run);
}

bool RangeIndex::SortSomeChains() {
  const size_t number = next_group_.fetch_add(1);
  if (number >= groups_.size()) return false;
  const size_t first = number * chains_in_group_;
  const size_t count = std::min(chains_in_group_, index_.chains() - first);
  // This gives rows with equal values an order that does not depend on the threads' timing.
  index_.SortChains(first, count);
  std::vector<uint32_t> rows;
  std::vector<uint32_t> starts = {0};
  const uint32_t* links = index_.links();
  for (size_t chain = first; chain < first + count; ++chain) {
    const uint32_t head = index_.HeadOf(chain);
    if (head == JoinIndex::kNoRow) continue;
    for (uint32_t row = head; row != JoinIndex::kNoRow; row = links[row]) {
      if (axes_.front().values.IsValid(row) && axes_.back().values.IsValid(row)) {
        rows.push_back(row);
      }
    }
    const auto end = static_cast<uint32_t>(rows.size());
    chain_ranges_.as<ChainRange>()[head] = {static_cast<uint32_t>(number), starts.back(), end};
    if (end > starts.back()) starts.push_back(end);
  }
  if (rows.empty()) return true;
  const Column all = BorrowColumn(TypeId::kInt64, axes_.front().ordinals);
  const Column own(Gather(all.vector(), rows.data(), rows.size()));
  const IndicesPtr order = SortSegments({&own, 1}, std::array{SortOrder{}}, starts, run_);
  ChainGroup& group = groups_[number];
  for (const uint32_t at : *order) {
    group.rows.push_back(rows[at]);
    group.ordinals.push_back(own.At<int64_t>(at));
  }
  if (axes_.size() == 2) AddReaches(group, starts);
  return true;
}

void RangeIndex::AddReaches(ChainGroup& group, std::span<const uint32_t> starts) const {
  std::vector<int64_t> level;
  level.reserve(group.rows.size());
  for (const uint32_t row : group.rows) {
    level.push_back(AsReach(bounds_.back(), axes_.back().ordinals[row]));
  }
  group.reach_so_far = level;
  for (size_t chain = 0; chain + 1 < starts.size(); ++chain) {
    for (size_t at = starts[chain] + 1; at < starts[chain + 1]; ++at) {
      group.reach_so_far[at] = std::max(group.reach_so_far[at], group.reach_so_far[at - 1]);
    }
  }
  while (!level.empty()) {
    std::vector<int64_t> maxima(level.size() / kBlockSize);
    for (size_t block = 0; block < maxima.size(); ++block) {
      maxima[block] = std::ranges::max(std::span(level).subspan(block * kBlockSize, kBlockSize));
    }
    group.reaches.push_back(std::move(level));
    level = std::move(maxima);
  }
}

size_t RangeIndex::ChainGroup::LastReaching(size_t begin, size_t end, int64_t least) const {
  if (end <= begin || reach_so_far[end - 1] < least) return begin;
  // The search walks backward. It climbs a level whenever it is at the start of a block, and
  // descends into a block that reaches far enough. The entries of `level` before `at` are yet to be
  // looked at.
  size_t level = 0;
  size_t at = end;
  while (at << (kBlockBits * level) > begin) {
    if (reaches[level][at - 1] < least) {
      --at;
      while (at > 0 && at % kBlockSize == 0) {
        at /= kBlockSize;
        ++level;
      }
    } else if (level == 0) {
      return at;
    } else {
      --level;
      at *= kBlockSize;
    }
  }
  return begin;
}

RangeProbe::RangeProbe(const std::vector<JoinBound>& bounds, const Schema& probe)
    : bounds_(bounds), evaluator_(LeftSides(bounds), probe) {}

bool RangeProbe::Start(const Batch& probe, const RowPairs& chains, const RangeIndex& index) {
  cursors_.clear();
  next_ = 0;
  const std::optional<std::vector<Column>> values = TryToEvaluate(evaluator_, probe);
  if (!values) return false;
  const size_t on_first_axis = bounds_.size() - (index.axes_.size() - 1);
  std::vector<std::vector<int64_t>> ordinals;
  for (size_t b = 0; b < bounds_.size(); ++b) {
    ordinals.push_back(index.axes_[b < on_first_axis ? 0 : 1].OrdinalsOf((*values)[b]));
  }
  for (size_t i = 0; i < chains.size(); ++i) {
    const uint32_t row = (*chains.probe)[i];
    if (!std::ranges::all_of(*values, [&](const Column& side) { return side.IsValid(row); })) {
      continue;
    }
    auto [group, begin, end] = index.chain_ranges_.as<RangeIndex::ChainRange>()[(*chains.build)[i]];
    cursors_.push_back({&index.groups_[group], 0, row, begin, end});
  }
  for (size_t b = 0; b < on_first_axis; ++b) Narrow(bounds_[b], ordinals[b]);
  for (size_t i = 0; on_first_axis < bounds_.size() && i < cursors_.size(); ++i) {
    Cursor& cursor = cursors_[i];
    cursor.least_reach =
        AsReach(bounds_.back(), EdgeOf(bounds_.back(), ordinals.back()[cursor.row]));
    cursor.end = cursor.group->LastReaching(cursor.begin, cursor.end, cursor.least_reach);
  }
  std::erase_if(cursors_, [](const Cursor& cursor) { return cursor.begin >= cursor.end; });
  return true;
}

void RangeProbe::Narrow(const JoinBound& bound, const std::vector<int64_t>& ordinals) {
  constexpr size_t kSearchesAtOnce = 16;
  std::array<Search, kSearchesAtOnce> searches{};
  for (size_t first = 0; first < cursors_.size(); first += searches.size()) {
    const size_t count = std::min(searches.size(), cursors_.size() - first);
    for (size_t i = 0; i < count; ++i) {
      const Cursor& cursor = cursors_[first + i];
      const int64_t edge = EdgeOf(bound, ordinals[cursor.row]);
      const bool allows_all = bound.is_lower && edge == INT64_MIN;
      searches[i] = {cursor.group->ordinals.data() + cursor.begin,
                     allows_all ? 0 : cursor.end - cursor.begin,
                     bound.is_lower && !allows_all ? edge - 1 : edge};
    }
    SearchTogether(std::span(searches).first(count));
    for (size_t i = 0; i < count; ++i) {
      Cursor& cursor = cursors_[first + i];
      uint32_t& edge = bound.is_lower ? cursor.begin : cursor.end;
      edge = searches[i].base - cursor.group->ordinals.data();
    }
  }
}

// Fills `pairs` from `from` on, but not past `to`, and returns where it stopped.
size_t RangeProbe::Advance(Cursor& cursor, const RowPairs& pairs, size_t from, size_t to) {
  const RangeIndex::ChainGroup& group = *cursor.group;
  uint32_t* probe = pairs.probe->data();
  uint32_t* build = pairs.build->data();
  for (; from < to && cursor.begin < cursor.end; ++from) {
    --cursor.end;
    probe[from] = cursor.row;
    build[from] = group.rows[cursor.end];
    if (group.reaches.empty()) continue;
    cursor.end = group.LastReaching(cursor.begin, cursor.end, cursor.least_reach);
  }
  return from;
}

RowPairs RangeProbe::Take(size_t count) {
  const RowPairs pairs = RowPairs::Make(count);
  size_t taken = 0;
  while (taken < count && has_candidates()) {
    Cursor& cursor = cursors_[next_];
    taken = Advance(cursor, pairs, taken, count);
    if (cursor.begin == cursor.end) ++next_;
  }
  pairs.Truncate(taken);
  return pairs;
}

RowPairs RangeProbe::TakeFromUnsettled(size_t count, const uint8_t* settled) {
  std::erase_if(cursors_, [&](const Cursor& cursor) {
    return cursor.begin == cursor.end || settled[cursor.row] != 0;
  });
  const size_t depth = std::max<size_t>(1, count / (cursors_.size() + 1));
  const RowPairs pairs = RowPairs::Make(depth * cursors_.size());
  size_t taken = 0;
  for (Cursor& cursor : cursors_) taken = Advance(cursor, pairs, taken, taken + depth);
  pairs.Truncate(taken);
  return pairs;
}

}  // namespace tammar::internal
