// Operators on the bits of integers, in two's complement.
#include "expr/functions/plain.h"
#include "expr/numeric.h"

namespace tammar::internal {
namespace {

using Operation = Int128 (*)(Int128 a, Int128 b, int width);

int WidthOf(const Type& type) {
  if (type.is(TypeId::kHugeInt)) return 128;
  const Range range = RangeOf(type);
  return std::popcount(static_cast<uint64_t>(range.max - range.min));
}

Int128 ShiftLeft(Int128 value, Int128 by, int width) {
  if (value < 0 || by < 0) Fail(Fault::kData, "<< takes no negative numbers");
  if (value == 0) return 0;
  if (by >= width || value >> (127 - by) != 0) Fail(Fault::kData, "<< overflows");
  return value << by;
}

Int128 ShiftRight(Int128 value, Int128 by, int width) {
  return by < 0 || by >= width ? 0 : value >> by;
}

Int128 CountBits(Int128 value, Int128, int width) {
  const UInt128 bits = static_cast<UInt128>(value) << (128 - width);
  return std::popcount(static_cast<uint64_t>(bits)) +
         std::popcount(static_cast<uint64_t>(bits >> 64));
}

std::optional<Type> WholeType(const Nodes& args) {
  std::optional<Type> type = UnifiedType(args);
  if (type && type->is(TypeId::kNull)) return TypeId::kInt64;
  if (!type || !type->is_integer()) return std::nullopt;
  const bool is_new = *type != args.front()->type && *type != args.back()->type;
  return is_new && !type->is(TypeId::kHugeInt) ? TypeId::kInt64 : type;
}

// The result has the type `result`, or else that of the operands.
NodePtr BindBits(Operation operation, const Nodes& args, const std::optional<Type>& result = {}) {
  const std::optional<Type> type = WholeType(args);
  if (!type) return nullptr;
  const auto apply = [=, width = WidthOf(*type)](Int128 a, Int128 b) {
    return operation(a, b, width);
  };
  const Nodes operands = CastAll(CastAll({args.front(), args.back()}, *type), TypeId::kHugeInt);
  return CastNode(RowNode(TypeId::kHugeInt, operands, apply, Effect::kMayFail),
                  result.value_or(*type));
}

// AND, OR and XOR cannot leave the range of an integer type, so they need no check.
template <class Logic>
NodePtr BindBitLogic(const Nodes& args) {
  const std::optional<Type> type = WholeType(args);
  if (!type || type->layout() == Layout::kInt128) {
    return BindBits([](Int128 a, Int128 b, int) { return Logic()(a, b); }, args);
  }
  const Nodes operands = CastAll(args, *type);
  if (type->layout() == Layout::kInt32)
    return RowNode(*type, operands, [](int32_t a, int32_t b) { return Logic()(a, b); });
  return RowNode(*type, operands, [](int64_t a, int64_t b) { return Logic()(a, b); });
}

}  // namespace

void AddBits(Registry& registry) {
  registry.Add("&", 2, 2, BindBitLogic<std::bit_and<>>);
  registry.Add("|", 2, 2, BindBitLogic<std::bit_or<>>);
  registry.Add("xor", 2, 2, BindBitLogic<std::bit_xor<>>);
  registry.Add("<<", 2, 2, [](const Nodes& args) { return BindBits(ShiftLeft, args); });
  registry.Add(">>", 2, 2, [](const Nodes& args) { return BindBits(ShiftRight, args); });
  registry.Add("~", 1, 1, [](const Nodes& args) {
    const std::optional<Type> type = WholeType(args);
    if (!type) return NodePtr();
    const Range range = RangeOf(*type);
    return CallNode("xor",
                    {args[0], ConstantNode(Value::Integer(*type, range.min < 0 ? -1 : range.max))});
  });
  registry.Add("bit_count", 1, 1, [](const Nodes& args) {
    return BindBits(CountBits, args,
                    args[0]->type.layout() == Layout::kInt128 ? TypeId::kInt16 : TypeId::kInt8);
  });
}

}  // namespace tammar::internal
