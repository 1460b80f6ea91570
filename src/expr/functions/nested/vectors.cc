// Distances and products of lists of numbers.
#include <cmath>

#include "expr/functions/nested/families.h"

namespace tammar::internal {
namespace {

enum class VectorMeasure : uint8_t {
  kDistance,
  kInnerProduct,
  kNegativeInnerProduct,
  kCosineSimilarity,
  kCosineDistance,
};

// The numbers of each row of a column of lists.
class VectorReader {
 public:
  VectorReader(const Column& column, const Type& number)
      : lists_(column), numbers_(Cast(lists_.items(), number).Flat()) {}

  std::span<const double> operator[](size_t row) const {
    const auto size = static_cast<size_t>(lists_.size(row));
    const uint8_t* valid = numbers_->validity();
    if (valid != nullptr && size > 0 &&
        std::memchr(valid + lists_.begin(row), 0, size) != nullptr) {
      Fail(Fault::kData, "a vector cannot hold a null");
    }
    return {numbers_->values<double>() + lists_.begin(row), size};
  }

 private:
  ListReader lists_;
  VectorPtr numbers_;
};

// Sums are taken in order and in the precision of the type, so that results are repeatable.
template <class Float>
std::optional<double> MeasureOf(VectorMeasure measure, std::span<const double> a,
                                std::span<const double> b) {
  if (a.size() != b.size()) {
    Fail(Fault::kData, "a vector of ", a.size(), " numbers cannot meet one of ", b.size());
  }
  const auto sum = [&](auto term) {
    Float total = 0;
    for (size_t i = 0; i < a.size(); ++i) {
      total += term(static_cast<Float>(a[i]), static_cast<Float>(b[i]));
    }
    return total;
  };
  if (measure == VectorMeasure::kDistance) {
    return std::sqrt(sum([](Float x, Float y) { return (x - y) * (x - y); }));
  }
  const Float product = sum(std::multiplies<Float>());
  if (measure == VectorMeasure::kInnerProduct) return product;
  if (measure == VectorMeasure::kNegativeInnerProduct) return -product;
  if (a.empty()) return std::nullopt;
  const Float squares =
      sum([](Float x, Float) { return x * x; }) * sum([](Float, Float y) { return y * y; });
  const Float cosine = std::clamp<Float>(product / std::sqrt(squares), -1, 1);
  return measure == VectorMeasure::kCosineSimilarity ? cosine : 1 - cosine;
}

// Returns the type to compute in: FLOAT if that is the widest float among the items, and otherwise
// DOUBLE.
std::optional<Type> NumberOfVectors(const Nodes& args) {
  std::optional<Type> number;
  for (const NodePtr& arg : args) {
    const std::optional<Type> item = IsStringLiteral(*arg) ? TypeId::kNull : ItemOrNull(arg->type);
    if (!item || !(item->is_numeric() || item->is(TypeId::kNull))) return std::nullopt;
    if (item->is(TypeId::kFloat64) || (item->is_float() && !number)) number = item;
  }
  return number.value_or(TypeId::kFloat64);
}

Nodes AsVectors(Nodes args, const Type& number) {
  for (NodePtr& arg : args) {
    if (!IsList(arg->type)) arg = CastNode(arg, ListType(number));
  }
  return args;
}

NodePtr BindMeasure(VectorMeasure measure, const Nodes& args) {
  const std::optional<Type> type = NumberOfVectors(args);
  if (!type) return nullptr;
  const std::array sizes = {ArraySize(args[0]->type), ArraySize(args[1]->type)};
  if (sizes[0] && sizes[1] && sizes[0] != sizes[1]) return nullptr;
  const auto compute = type->is(TypeId::kFloat32) ? MeasureOf<float> : MeasureOf<double>;
  const auto kernel = [=](Args columns) {
    const VectorReader a(columns[0], *type);
    const VectorReader b(columns[1], *type);
    return MapLists(*type, columns, [&](size_t row) { return compute(measure, a[row], b[row]); });
  };
  return KernelNode(*type, AsVectors(args, *type), kernel, Effect::kMayFail);
}

// One array of floats is enough to decide the type, so the other may hold any numbers.
bool AreFloatArrays(const Nodes& args) {
  const auto is_array = [](const NodePtr& arg) { return ArraySize(arg->type) || IsNullType(arg); };
  const auto has_floats = [](const NodePtr& arg) { return ItemOrNull(arg->type)->is_float(); };
  return std::ranges::all_of(args, is_array) && std::ranges::any_of(args, has_floats);
}

template <class Float>
Column CrossProducts(const Type& type, Args args) {
  const Type number = *ItemType(type);
  const VectorReader left(args[0], number);
  const VectorReader right(args[1], number);
  const size_t size = args[0].size();
  auto items = Vector::Adopt(number, 3 * size, Buffer::Zeroed(3 * size * sizeof(double)), {});
  std::vector<int32_t> offsets = {0};
  for (size_t row = 0; row < size; ++row) {
    offsets.push_back(offsets.back() + 3);
    if (!args[0].IsValid(row) || !args[1].IsValid(row)) continue;
    const auto term = [a = left[row], b = right[row]](size_t i, size_t j) {
      return static_cast<Float>(a[i % 3]) * static_cast<Float>(b[j % 3]);
    };
    for (size_t i = 0; i < 3; ++i) {
      items->mutable_values<double>()[3 * row + i] = term(i + 1, i + 2) - term(i + 2, i + 1);
    }
  }
  return JoinLists(type, {Column(std::move(items)), std::move(offsets)}, args);
}

NodePtr BindCrossProduct(const Nodes& args) {
  const std::optional<Type> number = NumberOfVectors(args);
  if (!number) return nullptr;
  const Type type = ArrayType(*number, 3);
  const auto compute = number->is(TypeId::kFloat32) ? CrossProducts<float> : CrossProducts<double>;
  return KernelNode(
      type, CastAll(args, type), [=](Args columns) { return compute(type, columns); },
      Effect::kMayFail);
}

}  // namespace

void AddVectors(Registry& registry) {
  const auto add = [&](std::string_view name, VectorMeasure measure) {
    registry.Add(Cat("list_", name), 2, 2,
                 [=](const Nodes& args) { return BindMeasure(measure, args); });
    registry.Add(Cat("array_", name), 2, 2, [=](const Nodes& args) {
      return AreFloatArrays(args) ? BindMeasure(measure, args) : nullptr;
    });
  };
  add("distance", VectorMeasure::kDistance);
  add("inner_product", VectorMeasure::kInnerProduct);
  add("dot_product", VectorMeasure::kInnerProduct);
  add("negative_inner_product", VectorMeasure::kNegativeInnerProduct);
  add("negative_dot_product", VectorMeasure::kNegativeInnerProduct);
  add("cosine_similarity", VectorMeasure::kCosineSimilarity);
  add("cosine_distance", VectorMeasure::kCosineDistance);
  registry.Add("array_cross_product", 2, 2, BindCrossProduct);
}

}  // namespace tammar::internal
