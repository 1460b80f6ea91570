// bit_and, bit_or and bit_xor.
#include <functional>

#include "ops/aggregate/function.h"

namespace tammar::internal {
namespace {

template <class T, class Combine>
class Bitwise final : public Accumulator {
 public:
  explicit Bitwise(Type type) : type_(std::move(type)) {}

  void Resize(size_t groups) override {
    bits_.Resize(groups, std::is_same_v<Combine, std::bit_and<>> ? ~T{0} : T{0});
  }

  void Update(std::span<const Column> args, const GroupAssignment& rows) override {
    seen_.Add(rows);
    if (rows.ids.empty()) return;
    WithValues<T>(args[0], [bits = bits_.data(), ids = rows.ids](auto at) {
      for (size_t row = 0; row < ids.size(); ++row) {
        bits[ids[row]] = Combine()(bits[ids[row]], at(row));
      }
    });
  }

  void Export(size_t first, size_t count, std::vector<Column>& out) override {
    out.push_back(seen_.Export(type_, bits_.data() + first, first, count));
  }

  size_t bytes() const override { return bits_.bytes(); }

 private:
  Type type_;
  StateArray<T> bits_;
  SeenGroups seen_;
};

template <class Combine>
AccumulatorPtr MakeBitwise(std::span<const Type> types) {
  const Type type = types[0].is(TypeId::kNull) ? TypeId::kInt64 : types[0];
  if (type.layout() == Layout::kInt32) return std::make_unique<Bitwise<int32_t, Combine>>(type);
  if (type.layout() == Layout::kInt64) return std::make_unique<Bitwise<int64_t, Combine>>(type);
  return std::make_unique<Bitwise<Int128, Combine>>(type);
}

template <class Combine>
AggregateFunction OfBits(std::string_view name) {
  static constexpr AccumulatorKind kKind{MakeBitwise<Combine>};
  return {.names = {name},
          .accumulators = {&kKind},
          .finish = FirstStateColumn,
          .accepts = [](const Type& type) { return type.is_integer(); },
          .depends_on_duplicates = std::is_same_v<Combine, std::bit_xor<>>,
          .rolls_up_by = name};
}

}  // namespace

std::vector<AggregateFunction> BitwiseFunctions() {
  return {OfBits<std::bit_and<>>("bit_and"), OfBits<std::bit_or<>>("bit_or"),
          OfBits<std::bit_xor<>>("bit_xor")};
}

}  // namespace tammar::internal
