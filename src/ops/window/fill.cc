// The window function fill, which interpolates each missing value on the line through the two
// nearest known ones.
#include <cmath>

#include "expr/infinity.h"
#include "expr/numeric.h"
#include "expr/print.h"
#include "ops/aggregate/function.h"
#include "ops/common/column_access.h"
#include "ops/window/kept_values.h"
#include "ops/window/positional.h"

namespace tammar::internal {
namespace {

// Calls visit<T>() with the C++ type of a number or a time.
template <class Visitor>
decltype(auto) VisitLinear(const Type& type, Visitor&& visit) {
  if (type.is_float()) return visit.template operator()<double>();
  if (type.layout() == Layout::kInt128) return visit.template operator()<Int128>();
  return VisitShortInteger(type.layout(), visit);
}

// Returns 1 for each value that is neither null nor infinite nor NaN.
std::vector<uint8_t> FiniteRows(const Column& column) {
  std::vector<uint8_t> is_finite = ValidRows(column);
  const bool has_infinity = column.type().is(TypeId::kDate) || column.type().is(TypeId::kTimestamp);
  VisitLinear(column.type(), [&]<class T>() {
    for (size_t row = 0; row < is_finite.size(); ++row) {
      const T value = column.At<T>(row);
      if constexpr (std::is_same_v<T, double>) {
        if (!std::isfinite(value)) is_finite[row] = 0;
      } else if (has_infinity && !IsFiniteTime(value)) {
        is_finite[row] = 0;
      }
    }
  });
  return is_finite;
}

template <class T>
long double Difference(T to, T from) {
  if constexpr (std::is_same_v<T, Int128>) {
    Int128 exact;
    if (!__builtin_sub_overflow(to, from, &exact)) return static_cast<long double>(exact);
  }
  return static_cast<long double>(to) - static_cast<long double>(from);
}

// Returns `from` + `step` if that is in `range`. Between the two points the sum is truncated toward
// zero, and beyond them the step is rounded.
std::optional<Int128> Stepped(Int128 from, long double step, bool is_between, const Range& range) {
  if (std::abs(step) >= 0x1p127L) return std::nullopt;
  const long double whole = is_between ? std::floor(step) : std::round(step);
  Int128 sum;
  if (__builtin_add_overflow(from, static_cast<Int128>(whole), &sum)) return std::nullopt;
  if (is_between && sum < 0 && whole != step) ++sum;
  return range.Holds(sum) ? std::optional(sum) : std::nullopt;
}

struct Points {
  Column keys;
  Column values;

  std::vector<uint8_t> KnownRows() const {
    std::vector<uint8_t> is_known = FiniteRows(values);
    const std::vector<uint8_t> has_key = FiniteRows(keys);
    for (size_t row = 0; row < is_known.size(); ++row) is_known[row] &= has_key[row];
    return is_known;
  }
};

// Returns the value at each of `keys` on the line from its first point to its second. It is null if
// there are no points, or if it leaves the range of its type.
Column OnLines(const Column& keys, const Points& first, const Points& second) {
  std::vector<long double> runs(keys.size());
  std::vector<long double> spans(keys.size());
  VisitLinear(keys.type(), [&]<class T>() {
    for (size_t i = 0; i < keys.size(); ++i) {
      runs[i] = Difference(keys.At<T>(i), first.keys.At<T>(i));
      spans[i] = Difference(second.keys.At<T>(i), first.keys.At<T>(i));
    }
  });
  const Type& type = first.values.type();
  const Range range = type.is_float() ? Range() : RangeOf(type);
  return VisitLinear(type, [&]<class T>() {
    return GenerateColumn<T>(type, keys.size(), [&](size_t i) -> std::optional<T> {
      if (!first.values.IsValid(i)) return std::nullopt;
      const T from = first.values.At<T>(i);
      if (spans[i] == 0) return from;
      const long double step = Difference(second.values.At<T>(i), from) * runs[i] / spans[i];
      if constexpr (std::is_same_v<T, double>) {
        return type.is(TypeId::kFloat32) ? static_cast<float>(from + step)
                                         : static_cast<double>(from + step);
      } else {
        const long double share = runs[i] / spans[i];
        return Stepped(from, step, share >= 0 && share <= 1, range);
      }
    });
  });
}

// Gives known points by their numbers, and nulls for kNoRow.
using TakePoints = std::function<Points(std::span<const uint32_t>)>;

// `sides` has the known points of each row's partition before it, and those after it.
Column Filled(const Points& rows, const FrameSegments& sides, const TakePoints& take) {
  const std::vector<uint8_t> has_key = FiniteRows(rows.keys);
  std::vector<uint32_t> own(has_key.size(), kNoRow);
  std::vector<uint32_t> firsts = own;
  std::vector<uint32_t> seconds = own;
  for (uint32_t row = 0; row < own.size(); ++row) {
    const Frame known{sides[0][row].begin, sides[1][row].end};
    if (rows.values.IsValid(row)) {
      own[row] = row;
    } else if (has_key[row] != 0 && known.size() == 1) {
      firsts[row] = known.begin;
      seconds[row] = known.begin;
    } else if (has_key[row] != 0 && known.size() > 1) {
      seconds[row] = std::clamp(sides[1][row].begin, known.begin + 1, known.end - 1);
      firsts[row] = seconds[row] - 1;
    }
  }
  return TakeOr(rows.values, own, OnLines(rows.keys, take(firsts), take(seconds)));
}

class Fill final : public WindowKernel {
 public:
  explicit Fill(const WindowBinding& binding) : evaluator_(Inputs(binding), binding.input) {}

  Column Compute(const Partitions& partitions) override {
    const Points rows = PointsOf(partitions.batch);
    FrameSegments sides(2, Frames(partitions.batch.rows));
    partitions.ForEachRow([&](const Partitions::Place& place) {
      sides[0][place.row] = {place.begin, place.row};
      sides[1][place.row] = {place.row + 1, place.end};
    });
    const IndicesPtr kept = KeepRows(sides, rows.KnownRows());
    const Points known{rows.keys.Select(kept), rows.values.Select(kept)};
    return Filled(rows, sides, [&](std::span<const uint32_t> numbers) {
      return Points{TakeOrNull(known.keys, numbers), TakeOrNull(known.values, numbers)};
    });
  }

  SliceKernel Over(const LargePartition& partition) override {
    return [this, &partition, keys = Known(partition, &Points::keys),
            values = Known(partition, &Points::values)](const PartitionSlice& slice) {
      FrameSegments sides(2);
      for (uint32_t i = 0; i < slice.batch.rows; ++i) {
        sides[0].push_back({0, slice.first_row + i});
        sides[1].push_back({slice.first_row + i + 1, partition.size()});
      }
      keys->Renumber(sides);
      return Filled(PointsOf(slice.batch), sides, [&](std::span<const uint32_t> numbers) {
        return Points{keys->values().Take(numbers), values->values().Take(numbers)};
      });
    };
  }

 private:
  static std::vector<ExprPtr> Inputs(const WindowBinding& binding) {
    if (binding.order.size() != 1) Fail(Fault::kQuery, "fill needs exactly one ORDER BY key");
    std::vector inputs = {binding.order[0].expr, binding.function.call.args[0]};
    for (const ExprPtr& input : inputs) {
      const Type type = TypeOf(input, binding.input);
      if (IsContinuous(type) && !type.is(TypeId::kInterval)) continue;
      Fail(Fault::kQuery, "fill needs numbers, dates or times, but ", ToSql(input),
           " has the type ", type);
    }
    return inputs;
  }

  Points PointsOf(const Batch& batch) {
    const std::vector<Column> columns = evaluator_.Evaluate(batch);
    return {columns[0], columns[1]};
  }

  std::shared_ptr<KeptValues> Known(const LargePartition& partition, Column Points::* member) {
    return std::make_shared<KeptValues>(partition, [&](const Batch& block) {
      const Points points = PointsOf(block);
      const IndicesPtr known = Indices::FromMask(points.KnownRows().data(), block.rows);
      const Column kept = (points.*member).Select(known);
      return std::pair(Batch{MakeSchema({{"value", kept.type()}}), {kept}, kept.size()}, known);
    });
  }

  Evaluator evaluator_;
};

}  // namespace

WindowKernelPtr BindFill(const WindowBinding& binding) { return std::make_unique<Fill>(binding); }

}  // namespace tammar::internal
