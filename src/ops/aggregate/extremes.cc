// Functions that keep one value or one row of each group.
#include <limits>

#include "core/builder.h"
#include "core/comparable.h"
#include "expr/cast.h"
#include "ops/aggregate/function.h"

namespace tammar::internal {
namespace {

enum class Rule : uint8_t { kLeast, kGreatest, kFirst, kLast };

template <class T, Rule kRule>
class Extreme final : public Accumulator {
 public:
  explicit Extreme(Type type) : type_(std::move(type)) {}

  void Resize(size_t groups) override { best_.Resize(groups, Worst()); }

  void Update(std::span<const Column> args, const Assignment& rows) override {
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

// Keeps each group's winning row, of any types, judged by its last column. Winners are appended to
// a store, which is rebuilt when most of it has been beaten.
class Winner final : public Accumulator {
 public:
  Winner(std::span<const Type> types, Rule rule) : rule_(rule), width_(types.size()) {
    for (const Type& type : types) store_.emplace_back(type);
    if (NeedsComparableForm(types.back()) && compares()) {
      store_.emplace_back(ComparableType(types.back()));
    }
    for (ColumnBuilder& column : store_) column.AppendNulls(1);
  }

  void Resize(size_t groups) override { winners_.Resize(groups, kNoWinner); }

  void Update(std::span<const Column> args, const Assignment& rows) override {
    std::vector<Column> columns(args.begin(), args.end());
    if (store_.size() > width_) columns.push_back(ComparableForm(args.back()));
    const size_t stored = store_[0].size();
    const std::vector<uint32_t> changed = Compete(columns.back(), rows);
    std::vector<uint32_t> winning_rows;
    for (const uint32_t group : changed) {
      const auto place = static_cast<uint32_t>(stored + winning_rows.size());
      winning_rows.push_back(std::exchange(winners_[group], place) - stored);
    }
    for (size_t i = 0; i < store_.size(); ++i) store_[i].Append(columns[i], winning_rows);
    if (store_[0].size() > winners_.size() * 3 / 2 + kSpareRows) DropLosers();
  }

  void Export(size_t first, size_t count, std::vector<Column>& out) override {
    while (finished_.size() < width_) finished_.push_back(store_[finished_.size()].Finish());
    for (const VectorPtr& column : finished_) {
      out.emplace_back(Gather(column, winners_.data() + first, count));
    }
  }

  size_t bytes() const override {
    size_t bytes = winners_.bytes();
    for (const ColumnBuilder& column : store_) bytes += column.bytes();
    return bytes;
  }

 private:
  static constexpr uint32_t kNoWinner = 0;  // The store's first row is all nulls.
  static constexpr size_t kSpareRows = 64;

  bool compares() const { return rule_ == Rule::kLeast || rule_ == Rule::kGreatest; }

  // Returns the groups that a row of the batch now wins. Rows are numbered on from the store's.
  std::vector<uint32_t> Compete(const Column& key, const Assignment& rows) {
    const size_t stored = store_[0].size();
    std::vector<uint32_t> changed;
    const auto compete = [&](auto beats) {
      for (size_t row = 0; row < rows.ids.size(); ++row) {
        uint32_t& winner = winners_[rows.ids[row]];
        if (winner != kNoWinner && !beats(row, winner)) continue;
        if (winner < stored) changed.push_back(rows.ids[row]);
        winner = static_cast<uint32_t>(stored + row);
      }
    };
    if (!compares()) {
      compete([this](size_t, size_t) { return rule_ == Rule::kLast; });
      return changed;
    }
    const VectorPtr flat = key.Flat();
    VisitLayout(key.type().layout(), [&]<class T>() {
      compete(
          [&, old = store_.back().values<T>(), now = flat->values<T>()](size_t row, size_t winner) {
            const T& held = winner < stored ? old[winner] : now[winner - stored];
            return rule_ == Rule::kLeast ? SqlLess(now[row], held) : SqlLess(held, now[row]);
          });
    });
    return changed;
  }

  void DropLosers() {
    std::vector<uint32_t> kept = {kNoWinner};
    for (uint32_t& winner : std::span(winners_.data(), winners_.size())) {
      if (winner != kNoWinner) kept.push_back(std::exchange(winner, kept.size()));
    }
    for (ColumnBuilder& column : store_) column.Append(Column(column.Finish()), kept);
  }

  Rule rule_;
  size_t width_;
  std::vector<ColumnBuilder> store_;  // The columns, then the last one's comparable form.
  StateArray<uint32_t> winners_;
  std::vector<VectorPtr> finished_;
};

template <Rule kRule>
AccumulatorPtr MakeWinner(std::span<const Type> types) {
  return std::make_unique<Winner>(types, kRule);
}

template <Rule kRule>
AccumulatorPtr MakeExtreme(std::span<const Type> types) {
  if (NeedsComparableForm(types[0])) return MakeWinner<kRule>(types);
  return VisitLayout(types[0].layout(), [&]<class T>() -> AccumulatorPtr {
    if constexpr (std::is_same_v<T, StringView>) {
      return MakeWinner<kRule>(types);
    } else {
      return std::make_unique<Extreme<T, kRule>>(types[0]);
    }
  });
}

constexpr AccumulatorKind kMin{MakeExtreme<Rule::kLeast>};
constexpr AccumulatorKind kMax{MakeExtreme<Rule::kGreatest>};
template <Rule kRule, SkipNulls kSkip = SkipNulls::kInAnyColumn>
constexpr AccumulatorKind kWinner{MakeWinner<kRule>, kSkip};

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
      ByKey({"arg_min", "argmin", "min_by"}, kWinner<Rule::kLeast>),
      ByKey({"arg_max", "argmax", "max_by"}, kWinner<Rule::kGreatest>),
      ByKey({"arg_min_null"}, kWinner<Rule::kLeast, kKeepsNullValues>),
      ByKey({"arg_max_null"}, kWinner<Rule::kGreatest, kKeepsNullValues>),
      ByPosition({"any_value"}, kWinner<Rule::kFirst>),
      ByPosition({"first", "arbitrary"}, kWinner<Rule::kFirst, kKeepsNullValues>, "first_value"),
      ByPosition({"last"}, kWinner<Rule::kLast, kKeepsNullValues>, "last_value"),
  };
}

}  // namespace tammar::internal
