#include "ops/linear/gramian.h"

#include <algorithm>
#include <numeric>

#include "ops/linear/dot_products.h"

namespace tammar::internal {
namespace {

// The sums of products over some rows. For a covariance the products are taken about `means`, so
// that no large sums cancel.
struct ProductSums {
  double rows = 0;
  std::vector<double> means;
  std::vector<double> products;  // Entry (i, j) is at i * width + j. Only j >= i is used.

  size_t width() const { return PaddedVectors::Padded(means.size()); }

  // Corrects the sums after the products of other rows, taken about their own means, were added.
  void AddMeans(double other_rows, std::vector<double> other_means) {
    if (rows == 0) {
      rows = other_rows;
      means = std::move(other_means);
      return;
    }
    std::vector<double>& gaps = other_means;
    for (size_t i = 0; i < means.size(); ++i) gaps[i] -= means[i];
    const double share = other_rows / (rows + other_rows);
    for (size_t i = 0; i < means.size(); ++i) {
      const double weighted = gaps[i] * rows * share;
      double* sums = &products[i * width()];
      for (size_t j = i; j < means.size(); ++j) sums[j] += weighted * gaps[j];
      means[i] += gaps[i] * share;
    }
    rows += other_rows;
  }
};

class GramianOperator : public Operator {
 public:
  GramianOperator(const GramianOptions& options, ChannelContext& context, MemoryMeter& meter)
      : options_(options), run_(context.run()), memory_(*context.run().memory, meter) {}

  void Finish(int /*stream*/) final { is_finished_ = true; }
  Poll Pull(Batch& out) final {
    if (!is_finished_) return Poll::kNeedsInput;
    if (has_emitted_) return Poll::kFinished;
    has_emitted_ = true;
    out = Result();
    return Poll::kOutput;
  }

 protected:
  virtual Batch Result() = 0;

  bool is_covariance() const { return options_.shifts.empty(); }
  ProductSums& sums() {
    if (sums_.means.empty()) {
      sums_.means.resize(options_.columns.size());
      sums_.products.resize(sums_.width() * sums_.width());
      memory_.Resize(sums_.products.size() * sizeof(double));
    }
    return sums_;
  }

  const GramianOptions& options_;
  const RunContext& run_;

 private:
  Reservation memory_;
  ProductSums sums_;
  bool is_finished_ = false;
  bool has_emitted_ = false;
};

class PartialGramian : public GramianOperator {
 public:
  using GramianOperator::GramianOperator;

  void Push(Batch batch, int /*stream*/) override {
    std::vector<uint32_t> rows(batch.rows);
    std::iota(rows.begin(), rows.end(), 0);
    std::vector<VectorPtr> columns;
    for (const Column& column : batch.columns) {
      const Vector& values = *columns.emplace_back(column.Flat());
      if (values.validity() == nullptr) continue;
      std::erase_if(rows, [&](uint32_t row) { return !values.IsValid(row); });
    }
    constexpr size_t kTileRows = 256;
    for (size_t first = 0; first < rows.size(); first += kTileRows) {
      run_.CheckCancelled();
      AddTile(columns, std::span(rows).subspan(first, std::min(kTileRows, rows.size() - first)));
    }
  }

 private:
  void AddTile(const std::vector<VectorPtr>& columns, std::span<const uint32_t> rows) {
    const auto count = static_cast<double>(rows.size());
    std::vector<double> shifts = options_.shifts;
    tile_.Reset(columns.size(), rows.size());
    for (size_t i = 0; i < columns.size(); ++i) {
      const std::span values(tile_[i], rows.size());
      GatherValues(Layout::kDouble, columns[i]->values<double>(), rows.data(), rows.size(),
                   values.data());
      if (is_covariance()) shifts.push_back(std::reduce(values.begin(), values.end()) / count);
      const double shift = shifts[i];
      for (double& value : values) value -= shift;
    }
    AddDotProducts(tile_, tile_, /*is_symmetric=*/true, sums().products.data());
    if (is_covariance()) sums().AddMeans(count, std::move(shifts));
  }

  Batch Result() override {
    const auto state = Vector::Make(TypeId::kBinary, 1);
    *state->mutable_values<StringView>() = state->heap().Copy(ToBytes(sums()));
    return {MakeSchema({GramianStateField()}), {Column(state)}, 1};
  }

  PaddedVectors tile_;
};

class FinalGramian : public GramianOperator {
 public:
  using GramianOperator::GramianOperator;

  void Push(Batch batch, int /*stream*/) override {
    for (size_t row = 0; row < batch.rows; ++row) {
      auto partial = FromBytes<ProductSums>(batch.columns[0].At<StringView>(row).view());
      std::vector<double>& products = sums().products;
      std::ranges::transform(products, partial.products, products.begin(), std::plus());
      if (partial.rows > 0) sums().AddMeans(partial.rows, std::move(partial.means));
    }
  }

 private:
  Batch Result() override {
    const ProductSums& total = sums();
    const size_t size = options_.columns.size();
    const double divisor = is_covariance() ? total.rows : 1;
    std::vector<Field> fields;
    std::vector<Column> columns;
    for (size_t j = 0; j < size; ++j) {
      const auto values = divisor == 0 ? Vector::Nulls(TypeId::kFloat64, size)
                                       : Vector::Make(TypeId::kFloat64, size);
      for (size_t i = 0; i < size && divisor != 0; ++i) {
        values->mutable_values<double>()[i] =
            total.products[std::min(i, j) * total.width() + std::max(i, j)] / divisor;
      }
      fields.push_back({options_.columns[j], TypeId::kFloat64});
      columns.emplace_back(values);
    }
    return {MakeSchema(std::move(fields)), std::move(columns), size};
  }
};

}  // namespace

Field GramianStateField() { return {"#products", TypeId::kBinary}; }

OperatorSpecPtr PartialGramianSpec(GramianOptions options) {
  return MakeOperatorSpec<PartialGramian>("Gramian Partial", std::move(options));
}

OperatorSpecPtr FinalGramianSpec(GramianOptions options) {
  return MakeOperatorSpec<FinalGramian>("Gramian Final", std::move(options));
}

}  // namespace tammar::internal
