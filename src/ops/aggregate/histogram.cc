// histogram and histogram_exact over bins that the call gives.
#include "ops/aggregate/histogram.h"

#include <map>
#include <ranges>

#include "core/builder.h"
#include "core/comparable.h"
#include "expr/nested.h"
#include "expr/other_bin.h"
#include "ops/aggregate/function.h"
#include "ops/common/column_access.h"
#include "ops/sort/row_compare.h"

namespace tammar::internal {
namespace {

// The type in which values are compared with the bounds of their bins.
Type BinType(const Type& value, const Type& bins) {
  if (!bins.is(TypeId::kNested) || !IsList(bins)) {
    Fail(Fault::kQuery, "the bins of a histogram must be a list, not ", bins);
  }
  const std::optional<Type> common = CommonType(value, ElementType(bins));
  if (!common) Fail(Fault::kQuery, "a histogram of ", value, " cannot have bins of type ", bins);
  return common->is(TypeId::kDecimal) ? TypeId::kFloat64 : *common;
}

// The state has three columns: nulls that carry the bins' type, each group's bins, and its counts.
// A group has a count for each bin and one for all other values, or no counts if it has had no
// value.
template <bool kIsExact>
class Bins final : public Accumulator {
 public:
  explicit Bins(std::span<const Type> types) : type_(BinType(types[0], types[1])) {}

  void Resize(size_t groups) override { groups_.Resize(groups); }

  void Update(std::span<const Column> args, const GroupAssignment& rows) override {
    const VectorPtr keys = ComparableForm(Cast(Column(args[0].Flat()), type_)).Flat();
    const Column list_keys = ListKeys(args[1]);
    VisitLayout(keys->type().layout(), [&]<class T>() {
      std::optional<size_t> position;
      uint32_t set = 0;
      for (size_t row = 0; row < rows.ids.size(); ++row) {
        if (!keys->IsValid(row)) continue;
        if (position != args[1].Position(row)) set = SetAt(args[1], list_keys, row);
        position = args[1].Position(row);
        const std::span bounds(sets_[set].keys->template values<T>(), sets_[set].keys->size());
        const T& key = keys->values<T>()[row];
        auto bin = std::ranges::lower_bound(bounds, key, SqlLess<T>);
        if (kIsExact && bin != bounds.end() && !SqlEqual(*bin, key)) bin = bounds.end();
        ++CountsOf(rows.ids[row], set)[bin - bounds.begin()];
      }
    });
  }

  void Merge(std::span<const Column> state, const GroupAssignment& rows) override {
    const Column list_keys = ListKeys(state[1]);
    const FlatLists counts = FlatLists::Of(state[2]);
    for (size_t row = 0; row < rows.ids.size(); ++row) {
      if (counts.offsets[row] == counts.offsets[row + 1]) continue;
      int64_t* total = CountsOf(rows.ids[row], SetAt(state[1], list_keys, row));
      for (size_t i = counts.offsets[row]; i < counts.offsets[row + 1]; ++i) {
        total[i - counts.offsets[row]] += counts.values.At<int64_t>(i);
      }
    }
  }

  void Export(size_t first, size_t count, std::vector<Column>& out) override {
    ColumnBuilder all_sets(type_);
    std::map<uint32_t, uint32_t> set_starts;
    std::vector<uint32_t> bin_rows;
    std::vector<int64_t> totals;
    FlatLists bins{.offsets = {0}};
    FlatLists counts{.offsets = {0}};
    for (const Group& group : std::span(groups_.data() + first, count)) {
      if (group.set != kNoRow) {
        const Column& bounds = sets_[group.set].bounds;
        const auto [start, is_new] = set_starts.emplace(group.set, all_sets.size());
        if (is_new) all_sets.Append(bounds);
        for (size_t i = 0; i < bounds.size(); ++i) bin_rows.push_back(start->second + i);
        std::copy_n(&counts_[group.first_count], bounds.size() + 1, std::back_inserter(totals));
      }
      bins.offsets.push_back(bin_rows.size());
      counts.offsets.push_back(ListEnd(totals.size()));
    }
    bins.values = Column(all_sets.Finish(), Indices::Copy(bin_rows));
    counts.values =
        GenerateColumn<int64_t>(TypeId::kInt64, totals.size(), [&](size_t i) { return totals[i]; });
    out.insert(out.end(), {Column::Nulls(type_, count), bins.ToColumn(), counts.ToColumn()});
  }

  size_t bytes() const override { return groups_.bytes() + counts_.bytes() + set_bytes_; }

 private:
  // The bounds of some bins, ascending and without repeats. Most often all groups share one set.
  struct Set {
    Column bounds;
    VectorPtr keys;  // Their comparable form.
  };
  struct Group {
    uint32_t set = kNoRow;
    size_t first_count = 0;
  };

  // Returns bytes for each list that are equal exactly if the lists are.
  static Column ListKeys(const Column& lists) {
    if (!lists.is_constant()) return ComparableForm(lists);
    return Column::Constant(ComparableForm(Column(lists.vector())).Flat(), lists.size());
  }

  // Returns the number of the set that the list in `row` stands for, and adds the set if it is new.
  uint32_t SetAt(const Column& lists, const Column& list_keys, size_t row) {
    if (!lists.IsValid(row)) Fail(Fault::kData, "the bins of a histogram cannot be null");
    // Lists of different types may have the same bytes, so those that need a cast are kept apart.
    const bool is_cast = ElementType(lists.type()) != type_;
    const std::string_view list_key = list_keys.At<StringView>(row).view();
    auto& known = is_cast ? set_of_other_type_ : set_of_;
    if (const auto found = known.find(list_key); found != known.end()) return found->second;
    Set set = Sorted(Cast(FlatLists::Of(lists.Slice(row, 1)).values, type_));
    const auto size = static_cast<uint32_t>(set.bounds.size());
    const Column sorted = ComparableForm(FlatLists{set.bounds, {0, size}}.ToColumn());
    const auto [same, is_new] = set_of_.emplace(sorted.At<StringView>(0).view(), sets_.size());
    set_bytes_ += list_key.size() + (is_new ? 3 * set.bounds.Bytes() : 0);
    if (is_new) sets_.push_back(std::move(set));
    known.emplace(list_key, same->second);
    return same->second;
  }

  static Set Sorted(const Column& bounds) {
    const VectorPtr keys = ComparableForm(bounds).Flat();
    if (HasNulls(*keys)) Fail(Fault::kData, "a bin of a histogram cannot be null");
    const auto order = Indices::Sequence(0, keys->size());
    VisitLayout(keys->type().layout(), [&]<class T>() {
      const auto key_of = [&](uint32_t row) { return keys->values<T>()[row]; };
      std::ranges::stable_sort(*order, SqlLess<T>, key_of);
      order->Truncate(std::ranges::unique(*order, SqlEqual<T>, key_of).begin() - order->begin());
    });
    ColumnBuilder copy(bounds.type());
    copy.Append(bounds, *order);
    const Column sorted(copy.Finish());
    return {sorted, ComparableForm(sorted).Flat()};
  }

  int64_t* CountsOf(uint32_t number, uint32_t set) {
    Group& group = groups_[number];
    if (group.set == kNoRow) {
      group = {set, counts_.size()};
      counts_.Resize(counts_.size() + sets_[set].bounds.size() + 1);
    }
    if (group.set != set) Fail(Fault::kData, "the bins of a histogram differ within a group");
    return &counts_[group.first_count];
  }

  Type type_;
  std::vector<Set> sets_;
  std::map<std::string, uint32_t, std::less<>> set_of_;
  std::map<std::string, uint32_t, std::less<>> set_of_other_type_;
  size_t set_bytes_ = 0;
  StateArray<Group> groups_;
  StateArray<int64_t> counts_;
};

template <bool kIsExact>
constexpr AccumulatorKind kBins{[](std::span<const Type> types) -> AccumulatorPtr {
                                  return std::make_unique<Bins<kIsExact>>(types);
                                },
                                SkipNulls::kNever};

Column FinishBins(const FinalState& state) {
  const FlatLists bins = FlatLists::Of(state.columns[1]);
  const FlatLists totals = FlatLists::Of(state.columns[2]);
  const std::optional<Column> other = OtherBin(bins.values.type());
  ColumnBuilder builder(bins.values.type());
  builder.Append(bins.values);
  if (other) builder.Append(*other);
  const Column all_bins(builder.Finish());
  const Column keys = ComparableForm(all_bins);
  const uint32_t other_row = bins.values.size();
  const SortOrder ascending;
  // A map cannot have a key twice.
  const auto is_other = [&](uint32_t row) {
    return CompareRows({&keys, 1}, row, {&keys, 1}, other_row, {&ascending, 1}) == 0;
  };
  std::vector<uint32_t> rows;
  std::vector<size_t> counts;
  std::vector<uint32_t> offsets = {0};
  std::vector<bool> is_filled;
  for (size_t group = 0; group < state.groups; ++group) {
    const auto own = std::views::iota(bins.offsets[group], bins.offsets[group + 1]);
    size_t next = totals.offsets[group];
    is_filled.push_back(next < totals.offsets[group + 1]);
    for (const uint32_t row : own) {
      rows.push_back(row);
      counts.push_back(totals.values.At<int64_t>(next));
      ++next;
    }
    const size_t others = is_filled.back() ? totals.values.At<int64_t>(next) : 0;
    if (others > 0 && other && std::ranges::none_of(own, is_other)) {
      rows.push_back(other_row);
      counts.push_back(others);
    }
    offsets.push_back(rows.size());
  }
  return CountMaps({all_bins.Select(Indices::Copy(rows)), std::move(offsets)}, counts, is_filled);
}

AggregateFunction OverBins(std::string_view name, const AccumulatorKind& kind) {
  return {.names = {name},
          .accumulators = {&kind},
          .finish = FinishBins,
          .min_args = 2,
          .max_args = 2,
          .row_args = 2};
}

}  // namespace

Column CountMaps(const FlatLists& keys, std::span<const size_t> counts,
                 const std::vector<bool>& is_filled) {
  if (keys.values.type().is(TypeId::kNull)) {
    return Column::Nulls(MapType(TypeId::kInt32, TypeId::kUInt64), is_filled.size());
  }
  const Type type = MapType(keys.values.type(), TypeId::kUInt64);
  const std::array members = {
      keys.values,
      GenerateColumn<Int128>(TypeId::kUInt64, counts.size(), [&](size_t i) { return counts[i]; })};
  const Column nulls = GenerateColumn<uint8_t>(TypeId::kBool, is_filled.size(), [&](size_t i) {
    return is_filled[i] ? std::optional<uint8_t>(1) : std::nullopt;
  });
  const Lists entries{JoinStruct(*ItemType(type), members, {}),
                      {keys.offsets.begin(), keys.offsets.end()}};
  return JoinLists(type, entries, {&nulls, 1});
}

std::vector<AggregateFunction> BinFunctions() {
  return {OverBins("histogram", kBins<false>), OverBins("histogram_exact", kBins<true>)};
}

}  // namespace tammar::internal
