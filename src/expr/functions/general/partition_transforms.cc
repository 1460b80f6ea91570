// Iceberg's bucket and truncate, as its specification defines them.
#include <bit>
#include <span>

#include "expr/functions/general/general.h"
#include "expr/text.h"

namespace tammar::internal {
namespace {

// MurmurHash3, in its 32-bit form with the seed 0.
uint32_t Murmur3(Text bytes) {
  const auto scrambled = [](uint32_t word) {
    return std::rotl(word * 0xcc9e2d51U, 15) * 0x1b873593U;
  };
  uint32_t hash = 0;
  Text rest = bytes;
  for (; rest.size() >= 4; rest.remove_prefix(4)) {
    hash = std::rotl(hash ^ scrambled(Load<uint32_t>(rest.data())), 13) * 5 + 0xe6546b64U;
  }
  uint32_t tail = 0;
  std::ranges::copy(rest, reinterpret_cast<char*>(&tail));
  hash ^= scrambled(tail) ^ static_cast<uint32_t>(bytes.size());
  hash = (hash ^ (hash >> 16)) * 0x85ebca6bU;
  hash = (hash ^ (hash >> 13)) * 0xc2b2ae35U;
  return hash ^ (hash >> 16);
}

// Hashes the fewest big-endian bytes that hold the digits in two's complement.
uint32_t HashOfDecimal(Int128 digits) {
  std::array<char, sizeof digits> bytes{};
  size_t first = bytes.size();
  bool has_sign = false;
  while (!has_sign) {
    has_sign = digits >= INT8_MIN && digits <= INT8_MAX;
    --first;
    bytes[first] = static_cast<char>(digits);
    digits >>= 8;
  }
  return Murmur3(Text(bytes.data(), bytes.size()).substr(first));
}

int64_t PositiveConstant(const NodePtr& node, int64_t most) {
  const Int128 number = IsIntegerConstant(*node) ? node->value().integer() : 0;
  if (number < 1 || number > most) {
    Fail(Fault::kQuery, "a number of buckets, or a width, is a constant from 1 to ", most);
  }
  return static_cast<int64_t>(number);
}

NodePtr AsWidestDecimal(const NodePtr& value) {
  return CastNode(value, Type::Decimal(Type::kMaxDecimalDigits, value->type.scale()));
}

NodePtr BindBucket(const Nodes& args) {
  const auto bucket = [count = PositiveConstant(args[0], INT32_MAX)](uint32_t hash) {
    return static_cast<int32_t>((hash & INT32_MAX) % count);
  };
  const auto of_integer = [=](int64_t number) {
    return bucket(Murmur3({reinterpret_cast<const char*>(&number), sizeof number}));
  };
  const NodePtr& value = args[1];
  const Type& type = value->type;
  if (type.is(TypeId::kDecimal)) {
    return RowNode(TypeId::kInt32, {AsWidestDecimal(value)},
                   [=](Int128 digits) { return bucket(HashOfDecimal(digits)); });
  }
  if (type.is_integer() || type.is(TypeId::kNull)) {
    return RowNode(TypeId::kInt32, {CastNode(value, TypeId::kInt64)}, of_integer);
  }
  if (type.is(TypeId::kDate)) {
    return RowNode(TypeId::kInt32, {value}, [=](int32_t days) { return of_integer(days); });
  }
  if (type.is(TypeId::kTimestamp) || type.is(TypeId::kTime)) {
    return RowNode(TypeId::kInt32, {CallNode("epoch_us", {value})}, of_integer);
  }
  if (!type.is(TypeId::kString) && !type.is(TypeId::kBinary) && !type.is(TypeId::kUuid)) {
    return nullptr;
  }
  return RowNode(TypeId::kInt32, {value}, [=](Text bytes) { return bucket(Murmur3(bytes)); });
}

NodePtr BindTruncate(const Nodes& args) {
  const int64_t width = PositiveConstant(args[0], INT64_MAX);
  const NodePtr& value = args[1];
  const Type& type = value->type;
  if (type.is(TypeId::kString) || type.is(TypeId::kNull)) return CallNode("left", {value, args[0]});
  if (type.is(TypeId::kBinary)) {
    return RowNode(type, {value}, [=](Text bytes) { return bytes.substr(0, width); });
  }
  if (!type.is_integer() && !type.is(TypeId::kDecimal)) return nullptr;
  const NodePtr wide = AsWidestDecimal(value);
  const auto floor = [=](Int128 digits) { return digits - ((digits % width) + width) % width; };
  return CastNode(RowNode(wide->type, {wide}, floor), type);
}

}  // namespace

void AddPartitionTransforms(Registry& registry) {
  registry.Add("iceberg_bucket", 2, 2, BindBucket);
  registry.Add("iceberg_truncate", 2, 2, BindTruncate);
}

}  // namespace tammar::internal
