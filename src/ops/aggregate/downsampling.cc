// lttb, which downsamples a series for a chart by Largest-Triangle-Three-Buckets.
#include <cmath>

#include "expr/nested.h"
#include "ops/aggregate/function.h"
#include "ops/common/flat_lists.h"

namespace tammar::internal {
namespace {

struct ChartPoint {
  uint32_t row;
  long double x;
  long double y;
};

// Appends to `rows` the rows of at most `count` points. It keeps both ends, and cuts the rest into
// buckets. Of each bucket it keeps the point that makes the largest triangle with the point kept
// before and the mean of the next bucket.
void Downsample(std::span<const ChartPoint> points, size_t count, std::vector<uint32_t>& rows) {
  if (points.size() <= count) {
    for (const ChartPoint& point : points) rows.push_back(point.row);
    return;
  }
  const auto bucket = [&](size_t number) {
    const auto start = [&](size_t i) { return 1 + i * (points.size() - 2) / (count - 2); };
    if (number == count - 2) return points.last(1);
    return points.subspan(start(number), start(number + 1) - start(number));
  };
  ChartPoint kept = points.front();
  rows.push_back(kept.row);
  for (size_t number = 0; number + 2 < count; ++number) {
    const std::span next = bucket(number + 1);
    long double dx = 0;
    long double dy = 0;
    for (const ChartPoint& point : next) {
      dx += point.x - kept.x;
      dy += point.y - kept.y;
    }
    kept = std::ranges::max(bucket(number), {}, [&](const ChartPoint& point) {
      return std::abs(dx * (point.y - kept.y) - dy * (point.x - kept.x));
    });
    rows.push_back(kept.row);
  }
  rows.push_back(points.back().row);
}

Column AsCoordinate(const Column& column) {
  const Type& type = column.type();
  if (type.is(TypeId::kFloat32)) return column;
  const bool is_time = type.is(TypeId::kTimestamp) || type.is(TypeId::kDate);
  return Cast(column, is_time ? FinerType(type) : TypeId::kFloat64);
}

Column FinishDownsampled(const FinalState& state) {
  const size_t count = ConstantCount(state.call, 2, 2);
  const Column xs = AsCoordinate(state.columns[0]);
  const Column ys = AsCoordinate(state.columns[1]);
  if (!ys.type().is_float()) Fail(Fault::kQuery, "the y of lttb must be a number, not ", ys.type());
  std::vector<uint32_t> rows;
  std::vector<uint32_t> offsets = {0};
  std::vector<ChartPoint> points;
  for (size_t group = 0; group < state.groups; ++group) {
    points.clear();
    for (uint32_t row = state.offsets[group]; row < state.offsets[group + 1]; ++row) {
      if (!xs.IsValid(row) || !ys.IsValid(row)) continue;
      const long double x =
          xs.type().is_float() ? xs.At<double>(row) : static_cast<long double>(xs.At<int64_t>(row));
      points.push_back({row, x, ys.At<double>(row)});
    }
    Downsample(points, count, rows);
    offsets.push_back(rows.size());
  }
  const IndicesPtr kept = Indices::Copy(rows);
  const Column pairs = JoinStruct(StructType({{"x", xs.type()}, {"y", ys.type()}}),
                                  std::array{xs.Select(kept), ys.Select(kept)}, {});
  return FlatLists{pairs, std::move(offsets)}.ToColumn(true);
}

bool IsCoordinate(const Type& type) {
  return type.is_numeric() || type.is(TypeId::kDate) || type.is(TypeId::kTimestamp);
}

}  // namespace

std::vector<AggregateFunction> DownsamplingFunctions() {
  return {{.names = {"lttb"},
           .finish = FinishDownsampled,
           .accepts = IsCoordinate,
           .min_args = 3,
           .max_args = 3,
           .row_args = 2,
           .depends_on_order = true}};
}

}  // namespace tammar::internal
