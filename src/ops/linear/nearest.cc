#include "ops/linear/nearest.h"

#include <arrow/array/array_nested.h>
#include <arrow/array/array_primitive.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/arrow_bridge.h"
#include "expr/cast.h"
#include "ops/common/flat_lists.h"
#include "ops/linear/dot_products.h"

namespace tammar::internal {
namespace {

// The vectors of a column that have a direction, scaled to length 1, and the rows that they came
// from.
class UnitVectors {
 public:
  // The first vector that is ever seen sets `length`, and all others must agree.
  void Load(const Column& column, const std::string& name, std::optional<size_t>& length) {
    rows.clear();
    if (column.type().is(TypeId::kNull) || column.size() == 0) return;
    const ArrowArrayPtr given = ExportColumn(column);
    const auto lists = std::static_pointer_cast<arrow::ListArray>(
        ArrowCast(given, arrow::list(given->type()->field(0)->type())));
    const int64_t first = lists->value_offset(0);
    const auto values = std::static_pointer_cast<arrow::DoubleArray>(
        ToDoubles(lists->values()->Slice(first, lists->value_offset(lists->length()) - first)));
    bool is_reset = false;
    for (uint32_t row = 0; row < column.size(); ++row) {
      if (lists->IsNull(row)) continue;
      const size_t size = lists->value_length(row);
      if (length.value_or(size) != size) {
        Fail(Fault::kData, "column '", name, "' has a vector of ", size,
             " numbers, but the first probe has ", *length);
      }
      length = size;
      if (!is_reset) {
        vectors.Reset(column.size(), size);
        is_reset = true;
      }
      const int64_t start = lists->value_offset(row) - first;
      if (values->null_count() > 0 &&
          values->Slice(start, lists->value_length(row))->null_count() > 0) {
        continue;
      }
      if (Normalize({values->raw_values() + start, size}, vectors[rows.size()])) {
        rows.push_back(row);
      }
    }
  }

  std::vector<uint32_t> rows;
  PaddedVectors vectors;

 private:
  static ArrowArrayPtr ToDoubles(const ArrowArrayPtr& numbers) {
    return ExportColumn(Cast(ImportArray(numbers), TypeId::kFloat64));
  }

  static bool Normalize(std::span<const double> vector, double* out) {
    double squares = std::transform_reduce(vector.begin(), vector.end(), vector.begin(), 0.0);
    double scale = 1;
    if (!std::isnormal(squares)) {  // The squares may have overflowed or vanished.
      scale = squares < 1 ? 0x1p600 : 0x1p-600;
      squares = 0;
      for (const double value : vector) squares += (value * scale) * (value * scale);
      if (!std::isnormal(squares)) return false;
    }
    const double inverse = 1 / std::sqrt(squares);
    std::ranges::transform(vector, out, [=](double value) { return value * scale * inverse; });
    return true;
  }
};

struct NearPair {
  double cosine;
  uint32_t row;
  uint32_t probe;

  static bool IsNearer(const NearPair& a, const NearPair& b) {
    return std::tie(b.cosine, a.row, a.probe) < std::tie(a.cosine, b.row, b.probe);
  }
};

class Nearest : public Operator {
 public:
  Nearest(const NearestOptions& options, ChannelContext& /*context*/, MemoryMeter& /*meter*/)
      : options_(options) {}

  void Push(Batch batch, int /*stream*/) override {
    if (!schema_) Bind(*batch.schema);
    input_ = std::move(batch);
    offset_ = 0;
  }
  void Finish(int /*stream*/) override { is_finished_ = true; }

  Poll Pull(Batch& out) override {
    if (!input_.schema) return is_finished_ ? Poll::kFinished : Poll::kNeedsInput;
    // A tile's vectors stay in cache while all probes pass, and its cosines take at most 2 MB.
    constexpr size_t kMaxCosines = size_t{1} << 18;
    constexpr size_t kMinTileRows = 4;
    constexpr size_t kMaxTileRows = 128;
    const size_t tile_rows =
        std::clamp(kMaxCosines / (probes_.rows.size() + 1), kMinTileRows, kMaxTileRows);
    const Batch tile = input_.Slice(offset_, std::min(tile_rows, input_.rows - offset_));
    offset_ += tile.rows;
    if (offset_ == input_.rows) input_ = {};
    out = Joined(tile, FindPairs(tile.columns[column_]));
    return Poll::kOutput;
  }

 private:
  void Bind(const Schema& input) {
    column_ = input.IndexOf(options_.column);
    CheckHoldsVectors(input[column_]);
    std::vector<Field> fields = input.fields();
    fields.push_back({options_.probe_name, TypeId::kInt64});
    fields.push_back({options_.cosine_name, TypeId::kFloat64});
    schema_ = MakeSchema(std::move(fields));
    probes_.Load(options_.probes.columns[0], (*options_.probes.schema)[0].name, length_);
    best_.resize(probes_.rows.size());
  }

  std::vector<NearPair> FindPairs(const Column& vectors) {
    if (probes_.rows.empty()) return {};
    tile_.Load(vectors, options_.column, length_);
    if (tile_.rows.empty()) return {};
    const size_t width = PaddedVectors::Padded(probes_.vectors.count());
    cosines_.assign(PaddedVectors::Padded(tile_.vectors.count()) * width, 0);
    AddDotProducts(tile_.vectors, probes_.vectors, /*is_symmetric=*/false, cosines_.data());
    std::vector<NearPair> pairs;
    for (size_t i = 0; i < tile_.rows.size(); ++i) {
      const std::ptrdiff_t first = std::ssize(pairs);
      for (size_t j = 0; j < probes_.rows.size(); ++j) {
        const double cosine = cosines_[i * width + j];
        if (!options_.is_for_each_row) {
          const bool is_candidate = Admit(best_[j], cosine);
          if (!is_candidate) continue;
        }
        pairs.push_back({cosine, tile_.rows[i], probes_.rows[j]});
      }
      if (options_.is_for_each_row && probes_.rows.size() > options_.k) {
        const auto end = pairs.begin() + first + static_cast<std::ptrdiff_t>(options_.k);
        std::partial_sort(pairs.begin() + first, end, pairs.end(), NearPair::IsNearer);
        pairs.erase(end, pairs.end());
      }
    }
    return pairs;
  }

  // Adds `cosine` to `heap` and returns true if it is among the k greatest so far. The least of
  // those is on top.
  bool Admit(std::vector<double>& heap, double cosine) const {
    if (heap.size() == options_.k) {
      if (cosine <= heap.front()) return false;
      std::ranges::pop_heap(heap, std::greater());
      heap.pop_back();
    }
    heap.push_back(cosine);
    std::ranges::push_heap(heap, std::greater());
    return true;
  }

  Batch Joined(const Batch& tile, const std::vector<NearPair>& pairs) const {
    const auto rows = Indices::Make(pairs.size());
    const auto probes = Vector::Make(TypeId::kInt64, pairs.size());
    const auto cosines = Vector::Make(TypeId::kFloat64, pairs.size());
    for (size_t i = 0; i < pairs.size(); ++i) {
      rows->data()[i] = pairs[i].row;
      probes->mutable_values<int64_t>()[i] = pairs[i].probe;
      cosines->mutable_values<double>()[i] = pairs[i].cosine;
    }
    Batch joined{schema_, SelectRows(tile.columns, rows), pairs.size()};
    joined.columns.emplace_back(probes);
    joined.columns.emplace_back(cosines);
    return joined;
  }

  const NearestOptions& options_;
  SchemaPtr schema_;
  size_t column_ = 0;
  std::optional<size_t> length_;
  UnitVectors probes_;
  UnitVectors tile_;
  std::vector<std::vector<double>> best_;
  std::vector<double> cosines_;
  Batch input_;
  size_t offset_ = 0;
  bool is_finished_ = false;
};

}  // namespace

void CheckHoldsVectors(const Field& field) {
  if (field.type.is(TypeId::kUnknown) || field.type.is(TypeId::kNull)) return;
  if (!IsList(field.type) || !ElementType(field.type).is_numeric()) {
    Fail(Fault::kQuery, "column '", field.name, "' must hold lists of numbers, not ", field.type);
  }
}

OperatorSpecPtr NearestSpec(NearestOptions options) {
  std::string description = Cat("Nearest ", options.k, " by ", options.column);
  return MakeOperatorSpec<Nearest>(std::move(description), std::move(options));
}

}  // namespace tammar::internal
