// Makes and reads UUIDs, as RFC 9562 lays them out.
#include "core/random.h"
#include "expr/clock.h"
#include "expr/functions/general/general.h"
#include "expr/functions/plain.h"

namespace tammar::internal {
namespace {

constexpr size_t kUuidTimeBytes = 6;
constexpr size_t kUuidVersionByte = 6;
constexpr size_t kUuidVariantByte = 8;

std::string RandomUuid(int version) {
  const std::array<uint64_t, 2> bits = {NextRandom(), NextRandom()};
  std::string bytes(kUuidBytes, 0);
  std::memcpy(bytes.data(), bits.data(), kUuidBytes);
  bytes[kUuidVersionByte] = static_cast<char>(version << 4 | (bytes[kUuidVersionByte] & 0x0F));
  bytes[kUuidVariantByte] = static_cast<char>(0x80 | (bytes[kUuidVariantByte] & 0x3F));
  return bytes;
}

// Version 7 starts with the milliseconds since 1970.
std::string UuidAt(int64_t micros) {
  std::string bytes = RandomUuid(7);
  const int64_t millis = micros / 1000;
  for (size_t i = 0; i < kUuidTimeBytes; ++i) {
    bytes[i] = static_cast<char>(millis >> (8 * (kUuidTimeBytes - 1 - i)));
  }
  return bytes;
}

int64_t VersionOfUuid(Text bytes) { return static_cast<uint8_t>(bytes[kUuidVersionByte]) >> 4; }

int64_t TimeOfUuid(Text bytes) {
  if (VersionOfUuid(bytes) != 7) {
    Fail(Fault::kData, "only a UUID of version 7 holds a time, and this has version ",
         VersionOfUuid(bytes));
  }
  int64_t millis = 0;
  for (const unsigned char byte : bytes.substr(0, kUuidTimeBytes)) millis = millis << 8 | byte;
  return millis * 1000;
}

NodePtr BindUuidAt(const Nodes& instant) {
  return KernelNode(TypeId::kUuid, instant, PlainKernel(TypeId::kUuid, UuidAt), Effect::kVolatile);
}

}  // namespace

void AddUuids(Registry& registry) {
  const Type uuid = TypeId::kUuid;
  const Type instant = Type::Timestamp(TimeUnit::kMicro, "UTC");
  registry.Add("uuid uuidv4 gen_random_uuid", 0, 0, [=](const Nodes&) {
    const NodePtr version = ConstantNode(Value::Integer(TypeId::kInt32, 4));
    return KernelNode(uuid, {version}, PlainKernel(uuid, RandomUuid), Effect::kVolatile);
  });
  registry.Add("#uuid_at", {instant}, BindUuidAt);
  registry.Declare("uuid uuidv4 gen_random_uuid #uuid_at", {.is_volatile = true});
  registry.Add("uuidv7", 0, 0,
               [](const Nodes&) { return BindUuidAt({ConstantNode(ReadClock())}); });
  registry.Declare("uuidv7", {.is_volatile = true,
                              .at_instant = [](const std::vector<ExprPtr>&, const ExprPtr& now) {
                                return Call("#uuid_at", {now});
                              }});
  registry.AddKernel("uuid_extract_version", {uuid}, TypeId::kUInt32,
                     PlainKernel(TypeId::kUInt32, VersionOfUuid));
  registry.AddKernel("uuid_extract_timestamp", {uuid}, instant, PlainKernel(instant, TimeOfUuid),
                     Effect::kMayFail);
}

}  // namespace tammar::internal
