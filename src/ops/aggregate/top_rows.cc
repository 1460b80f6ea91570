// The functions that keep the n least or greatest rows of each group, such as max(x, n).
#include "core/builder.h"
#include "core/comparable.h"
#include "expr/cast.h"
#include "ops/aggregate/function.h"
#include "ops/common/flat_lists.h"
#include "ops/sort/row_compare.h"

namespace tammar::internal {
namespace {

// The arguments are some columns, the last of which is the key, and then n. Rows that may be among
// the best are appended to a store, which is sorted and pruned whenever it has doubled. Ties go to
// earlier rows.
//
// The state is a column of nulls for each of those columns, to carry its type, then n, and then a
// list for each of the columns.
class TopRows final : public Accumulator {
 public:
  TopRows(std::span<const Type> types, bool descending, bool keeps_nulls)
      : order_{.descending = descending}, keeps_nulls_(keeps_nulls), width_(types.size() - 1) {
    if (!types.back().is_integer() && !types.back().is(TypeId::kNull)) {
      Fail(Fault::kQuery, "the number of values to keep must be an integer, not ", types.back());
    }
    for (const Type& type : types.first(width_)) store_.emplace_back(type);
    const Type& key = types[width_ - 1];
    if (NeedsComparableForm(key)) store_.emplace_back(ComparableType(key));
  }

  void Resize(size_t groups) override { groups_.Resize(groups); }

  void Update(std::span<const Column> args, const GroupAssignment& rows) override {
    const Column limits = Cast(args.back(), TypeId::kInt64);
    for (size_t row = 0; row < rows.ids.size(); ++row) {
      if (!limits.IsValid(row)) Fail(Fault::kData, "the number of values to keep cannot be null");
      SetLimit(rows.ids[row], limits.At<int64_t>(row));
    }
    Add(args.first(width_), rows.ids);
  }

  void Merge(std::span<const Column> state, const GroupAssignment& rows) override {
    for (size_t row = 0; row < rows.ids.size(); ++row) {
      const int64_t limit = state[width_].At<int64_t>(row);
      if (limit != 0) SetLimit(rows.ids[row], limit);
    }
    std::vector<Column> columns;
    FlatLists lists;
    for (const Column& column : state.last(width_)) {
      lists = FlatLists::Of(column);
      columns.push_back(lists.values);
    }
    Add(columns, *Indices::Copy(rows.ids)->Take(*lists.ParentIndices()));
  }

  void Export(size_t first, size_t count, std::vector<Column>& out) override {
    if (finished_.empty()) {
      Prune();
      while (finished_.size() < width_) finished_.emplace_back(store_[finished_.size()].Finish());
    }
    for (const Column& column : finished_) out.push_back(Column::Nulls(column.type(), count));
    out.push_back(GenerateColumn<int64_t>(TypeId::kInt64, count,
                                          [&](size_t i) { return groups_[first + i].limit; }));
    const size_t begin = std::ranges::lower_bound(group_ids_, first) - group_ids_.begin();
    FlatLists lists{.offsets = {0}};
    size_t end = begin;
    for (size_t group = first; group < first + count; ++group) {
      while (end < group_ids_.size() && group_ids_[end] == group) ++end;
      lists.offsets.push_back(ListEnd(end - begin));
    }
    for (const Column& column : finished_) {
      lists.values = column.Slice(begin, end - begin);
      out.push_back(lists.ToColumn());
    }
  }

  size_t bytes() const override {
    size_t bytes = groups_.bytes() + group_ids_.size() * sizeof(uint32_t);
    for (const ColumnBuilder& column : store_) bytes += column.bytes();
    return bytes;
  }

 private:
  static constexpr int64_t kMaxValues = 999'999;
  static constexpr size_t kSpareRows = 1024;

  struct Group {
    uint32_t limit = 0;
    uint32_t worst = kNoRow;  // The group's last row in `pruned_keys_`, once it has `limit` rows.
  };

  void SetLimit(uint32_t group, int64_t limit) {
    if (limit < 1 || limit > kMaxValues) {
      Fail(Fault::kData, "the number of values to keep must be from 1 to ", kMaxValues, ", not ",
           limit);
    }
    uint32_t& known = groups_[group].limit;
    if (known != 0 && known != limit) {
      Fail(Fault::kData, "the number of values to keep differs within a group");
    }
    known = limit;
  }

  void Add(std::span<const Column> given, std::span<const uint32_t> ids) {
    std::vector<Column> columns(given.begin(), given.end());
    if (store_.size() > width_) columns.push_back(ComparableForm(given.back()));
    const VectorPtr keys = columns.back().Flat();
    std::vector<uint32_t> rows;
    VisitLayout(keys->type().layout(), [&]<class T>() {
      for (uint32_t row = 0; row < ids.size(); ++row) {
        const uint32_t worst = groups_[ids[row]].worst;
        if (worst != kNoRow && CompareValues<T>(*keys, row, *pruned_keys_, worst, order_) >= 0) {
          continue;
        }
        if (!keeps_nulls_ && (!keys->IsValid(row) || !columns[0].IsValid(row))) continue;
        rows.push_back(row);
        group_ids_.push_back(ids[row]);
      }
    });
    for (size_t i = 0; i < store_.size(); ++i) store_[i].Append(columns[i], rows);
    if (group_ids_.size() > 2 * (pruned_keys_ ? pruned_keys_->size() : 0) + kSpareRows) Prune();
  }

  // Keeps only the best rows of each group, sorted by group and then by key.
  void Prune() {
    std::vector<VectorPtr> columns;
    for (ColumnBuilder& column : store_) columns.push_back(column.Finish());
    const Vector& keys = *columns.back();
    const auto order = Indices::Sequence(0, group_ids_.size());
    VisitLayout(keys.type().layout(), [&]<class T>() {
      std::stable_sort(order->begin(), order->end(), [&](uint32_t a, uint32_t b) {
        if (group_ids_[a] != group_ids_[b]) return group_ids_[a] < group_ids_[b];
        return CompareValues<T>(keys, a, keys, b, order_) < 0;
      });
    });
    std::vector<uint32_t> kept;
    std::vector<uint32_t> group_ids;
    size_t rank = 0;
    for (const uint32_t row : *order) {
      rank = !group_ids.empty() && group_ids.back() == group_ids_[row] ? rank + 1 : 1;
      Group& group = groups_[group_ids_[row]];
      if (rank > group.limit) continue;
      if (rank == group.limit) group.worst = kept.size();
      kept.push_back(row);
      group_ids.push_back(group_ids_[row]);
    }
    group_ids_ = std::move(group_ids);
    for (size_t i = 0; i < store_.size(); ++i) store_[i].Append(Column(columns[i]), kept);
    pruned_keys_ = Gather(columns.back(), kept.data(), kept.size());
  }

  SortOrder order_;
  bool keeps_nulls_;
  size_t width_;
  std::vector<ColumnBuilder> store_;  // The columns, then the key's comparable form.
  std::vector<uint32_t> group_ids_;   // The group of each stored row.
  StateArray<Group> groups_;
  VectorPtr pruned_keys_;  // The keys of the rows that the last Prune left.
  std::vector<Column> finished_;
};

template <bool kDescending, bool kKeepsNulls = false>
constexpr AccumulatorKind kTopRows{[](std::span<const Type> types) -> AccumulatorPtr {
                                     return std::make_unique<TopRows>(types, kDescending,
                                                                      kKeepsNulls);
                                   },
                                   SkipNulls::kNever};

FlatLists TopValues(const FinalState& state) {
  return FlatLists::Of(state.columns[state.columns.size() / 2 + 1]);
}

Column FinishTopList(const FinalState& state) { return TopValues(state).ToColumn(true); }

Column FinishTopValue(const FinalState& state) {
  const auto [values, offsets] = TopValues(state);
  std::vector<uint32_t> rows;
  for (size_t group = 0; group < state.groups; ++group) {
    rows.push_back(offsets[group] < offsets[group + 1] ? offsets[group] : kNoRow);
  }
  return TakeOrNull(values, rows);
}

AggregateFunction TopList(std::string_view name, const AccumulatorKind& kind,
                          std::string_view by_key) {
  return {.names = {name},
          .accumulators = {&kind},
          .finish = FinishTopList,
          .min_args = 2,
          .max_args = 2,
          .row_args = 2,
          .by_key = by_key};
}

AggregateFunction TopListByKey(std::vector<std::string_view> names, const AccumulatorKind& kind) {
  return {.names = std::move(names),
          .accumulators = {&kind},
          .finish = FinishTopList,
          .min_args = 3,
          .max_args = 3,
          .row_args = 3,
          .depends_on_order = true,
          .compared_argument = 1};
}

AggregateFunction TopValue(std::string_view name, const AccumulatorKind& kind) {
  return {.names = {name},
          .accumulators = {&kind},
          .finish = FinishTopValue,
          .min_args = 2,
          .max_args = 2,
          .row_args = 2,
          .constant_input = Value::Integer(TypeId::kInt64, 1),
          .depends_on_order = true,
          .depends_on_duplicates = false,
          .compared_argument = 1};
}

}  // namespace

std::vector<AggregateFunction> TopRowFunctions() {
  return {
      TopList("min", kTopRows<false>, "arg_min"),
      TopList("max", kTopRows<true>, "arg_max"),
      TopListByKey({"arg_min", "argmin", "min_by"}, kTopRows<false>),
      TopListByKey({"arg_max", "argmax", "max_by"}, kTopRows<true>),
      TopListByKey({"arg_min_nulls_last"}, kTopRows<false, true>),
      TopListByKey({"arg_max_nulls_last"}, kTopRows<true, true>),
      TopValue("arg_min_nulls_last", kTopRows<false, true>),
      TopValue("arg_max_nulls_last", kTopRows<true, true>),
  };
}

}  // namespace tammar::internal
