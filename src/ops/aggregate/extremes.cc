// The functions that keep one value or one row of each group: min, max, arg_min, first and so on.
#include <limits>

#include "core/builder.h"
#include "core/comparable.h"
#include "expr/cast.h"
#include "ops/aggregate/function.h"

namespace tammar::internal {
namespace {

enum class Rule : uint8_t { kLeast, kGreatest, kFirst, kLast };

// min or max of fixed-width values.

template <class T, Rule kRule>
class Extreme final : public Accumulator {
 public:
  explicit Extreme(Type type) : type_(std::move(type)) {}

  void Resize(size_t groups) override { best_.Resize(groups, Worst()); }

  void Update(std::span<const Column> args, const GroupAssignment& rows) override {
    seen_.Add(rows);
    WithValues<T>(args[0], [best = best_.data(), ids = rows.ids, groups = rows.groups](auto at) {
      if (groups == 1) {
        T only = best[0];
        for (size_t row = 0; row < ids.size(); ++row) only = Better(only, at(row));
        best[0] = only;
      } else {
        for (size_t row = 0; row < ids.size(); ++row) {
          best[ids[row]] = Better(best[ids[row]], at(row));
        }
      }
    });
  }

  void Export(size_t first, size_t count, std::vector<Column>& out) override {
    out.push_back(seen_.Export(type_, best_.data() + first, first, count));
  }

  size_t bytes() const override { return best_.bytes(); }

 private:
  static T Better(T held, T value) {
    return (kRule == Rule::kLeast ? SqlLess(value, held) : SqlLess(held, value)) ? value : held;
  }

  static T Worst() {
    using Limits = std::numeric_limits<T>;
    if constexpr (std::is_same_v<T, double>) {
      return kRule == Rule::kLeast ? Limits::quiet_NaN() : -Limits::infinity();
    } else if constexpr (std::is_same_v<T, uint8_t>) {
      return kRule == Rule::kLeast ? 1 : 0;
    } else {
      return kRule == Rule::kLeast ? Limits::max() : Limits::min();
    }
  }

  Type type_;
  StateArray<T> best_;
  SeenGroups seen_;
};

// Keeps the best row of each group, judged by its last column. The columns may have any types. Each
// new best row is appended to a store, which is rebuilt once many of its rows have been replaced.
class BestRow final : public Accumulator {
 public:
  BestRow(std::span<const Type> types, Rule rule) : rule_(rule), width_(types.size()) {
    for (const Type& type : types) store_.emplace_back(type);
    if (NeedsComparableForm(types.back()) && compares()) {
      store_.emplace_back(ComparableType(types.back()));
    }
    for (ColumnBuilder& column : store_) column.AppendNulls(1);
  }

  void Resize(size_t groups) override { best_rows_.Resize(groups, kNoBestRow); }

  void Update(std::span<const Column> args, const GroupAssignment& rows) override {
    std::vector<Column> columns(args.begin(), args.end());
    if (store_.size() > width_) columns.push_back(ComparableForm(args.back()));
    const size_t stored = store_[0].size();
    const std::vector<uint32_t> changed = FindBetterRows(columns.back(), rows);
    std::vector<uint32_t> new_rows;
    for (const uint32_t group : changed) {
      const auto position = static_cast<uint32_t>(stored + new_rows.size());
      new_rows.push_back(best_rows_[group] - stored);
      best_rows_[group] = position;
    }
    for (size_t i = 0; i < store_.size(); ++i) store_[i].Append(columns[i], new_rows);
    if (store_[0].size() > best_rows_.size() * 3 / 2 + kSpareRows) DropReplacedRows();
  }

  void Export(size_t first, size_t count, std::vector<Column>& out) override {
    while (finished_.size() < width_) finished_.push_back(store_[finished_.size()].Finish());
    for (const VectorPtr& column : finished_) {
      out.emplace_back(Gather(column, best_rows_.data() + first, count));
    }
  }

  size_t bytes() const override {
    size_t bytes = best_rows_.bytes();
    for (const ColumnBuilder& column : store_) bytes += column.bytes();
    return bytes;
  }

 private:
  static constexpr uint32_t kNoBestRow = 0;  // The store's first row is all nulls.
  static constexpr size_t kSpareRows = 64;

  bool compares() const { return rule_ == Rule::kLeast || rule_ == Rule::kGreatest; }

  // Updates `best_rows_`, and returns the groups whose best row is now in the batch. For the
  // moment, row i of the batch has the number that follows the store's rows by i.
  std::vector<uint32_t> FindBetterRows(const Column& key, const GroupAssignment& rows) {
    const size_t stored = store_[0].size();
    std::vector<uint32_t> changed;
    const auto find_better = [&](auto is_better) {
      for (size_t row = 0; row < rows.ids.size(); ++row) {
        uint32_t& best = best_rows_[rows.ids[row]];
        if (best != kNoBestRow && !is_better(row, best)) continue;
        if (best < stored) changed.push_back(rows.ids[row]);
        best = static_cast<uint32_t>(stored + row);
      }
    };
    if (!compares()) {
      find_better([this](size_t, size_t) { return rule_ == Rule::kLast; });
      return changed;
    }
    const VectorPtr flat = key.Flat();
    VisitLayout(key.type().layout(), [&]<class T>() {
      find_better(
          [&, old = store_.back().values<T>(), now = flat->values<T>()](size_t row, size_t best) {
            const T& held = best < stored ? old[best] : now[best - stored];
            return rule_ == Rule::kLeast ? SqlLess(now[row], held) : SqlLess(held, now[row]);
          });
    });
    return changed;
  }

  void DropReplacedRows() {
    std::vector<uint32_t> kept = {kNoBestRow};
    for (uint32_t& best : std::span(best_rows_.data(), best_rows_.size())) {
      if (best == kNoBestRow) continue;
      kept.push_back(best);
      best = kept.size() - 1;
    }
    for (ColumnBuilder& column : store_) column.Append(Column(column.Finish()), kept);
  }

  Rule rule_;
  size_t width_;
  // The columns, then the last one's comparable form if that differs.
  std::vector<ColumnBuilder> store_;
  StateArray<uint32_t> best_rows_;
  std::vector<VectorPtr> finished_;
};

template <Rule kRule>
AccumulatorPtr MakeBestRow(std::span<const Type> types) {
  return std::make_unique<BestRow>(types, kRule);
}

template <Rule kRule>
AccumulatorPtr MakeExtreme(std::span<const Type> types) {
  if (NeedsComparableForm(types[0])) return MakeBestRow<kRule>(types);
  return VisitLayout(types[0].layout(), [&]<class T>() -> AccumulatorPtr {
    if constexpr (std::is_same_v<T, StringView>) {
      return MakeBestRow<kRule>(types);
    } else {
      return std::make_unique<Extreme<T, kRule>>(types[0]);
    }
  });
}

constexpr AccumulatorKind kMin{MakeExtreme<Rule::kLeast>};
constexpr AccumulatorKind kMax{MakeExtreme<Rule::kGreatest>};
template <Rule kRule, SkipNulls kSkip = SkipNulls::kInAnyColumn>
constexpr AccumulatorKind kBestRow{MakeBestRow<kRule>, kSkip};

Column AsBoolean(const FinalState& state) { return Cast(state.columns[0], TypeId::kBool); }

AggregateFunction OfValues(AggregateFunction function, Statistic statistic = Statistic::kOther,
                           std::string_view by_key = "") {
  function.depends_on_duplicates = false;
  function.statistic = statistic;
  function.by_key = by_key;
  function.rolls_up_by = function.names[0];
  return function;
}

AggregateFunction ByKey(std::vector<std::string_view> names, const AccumulatorKind& kind) {
  return {.names = std::move(names),
          .accumulators = {&kind},
          .finish = FirstStateColumn,
          .min_args = 2,
          .max_args = 2,
          .row_args = 2,
          .depends_on_order = true,
          .depends_on_duplicates = false,
          .compared_argument = 1};
}

AggregateFunction ByPosition(std::vector<std::string_view> names, const AccumulatorKind& kind,
                             std::string_view in_windows = "") {
  return {.names = std::move(names),
          .accumulators = {&kind},
          .finish = FirstStateColumn,
          .constant_input = kind.skip == SkipNulls::kInLastColumn ? Value::Bool(true) : Value(),
          .depends_on_order = true,
          .depends_on_duplicates = false,
          .in_windows = in_windows};
}

}  // namespace

std::vector<AggregateFunction> ExtremeFunctions() {
  constexpr SkipNulls kKeepsNullValues = SkipNulls::kInLastColumn;
  return {
      OfValues({{"min"}, {&kMin}, FirstStateColumn}, Statistic::kLeast, "arg_min"),
      OfValues({{"max"}, {&kMax}, FirstStateColumn}, Statistic::kGreatest, "arg_max"),
      OfValues({{"bool_and"}, {&kMin}, AsBoolean, IsBoolean}),
      OfValues({{"bool_or"}, {&kMax}, AsBoolean, IsBoolean}),
      ByKey({"arg_min", "argmin", "min_by"}, kBestRow<Rule::kLeast>),
      ByKey({"arg_max", "argmax", "max_by"}, kBestRow<Rule::kGreatest>),
      ByKey({"arg_min_null"}, kBestRow<Rule::kLeast, kKeepsNullValues>),
      ByKey({"arg_max_null"}, kBestRow<Rule::kGreatest, kKeepsNullValues>),
      ByPosition({"any_value"}, kBestRow<Rule::kFirst>),
      ByPosition({"first", "arbitrary"}, kBestRow<Rule::kFirst, kKeepsNullValues>, "first_value"),
      ByPosition({"last"}, kBestRow<Rule::kLast, kKeepsNullValues>, "last_value"),
  };
}

}  // namespace tammar::internal
