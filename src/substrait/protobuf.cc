#include "substrait/protobuf.h"

#include <algorithm>
#include <cstring>

#include "core/error.h"

namespace tammar::internal::substrait {
namespace {

// A field begins with a varint, its tag, which has the wire type in its low bits and the field's
// number above them.
enum WireType : uint8_t { kVarint = 0, kFixed64 = 1, kDelimited = 2, kFixed32 = 5 };
constexpr int kWireTypeBits = 3;

[[noreturn]] void FailMalformed() {
  Fail(Fault::kQuery, "not a Substrait plan: the bytes are no Protocol Buffers message");
}

uint64_t TakeVarint(std::string_view& rest) {
  uint64_t number = 0;
  for (int shift = 0; shift < 64 && !rest.empty(); shift += 7) {
    const auto byte = static_cast<uint8_t>(rest.front());
    rest.remove_prefix(1);
    number |= uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) return number;
  }
  FailMalformed();
}

std::string_view TakeBytes(std::string_view& rest, uint64_t count) {
  if (count > rest.size()) FailMalformed();
  const std::string_view bytes = rest.substr(0, count);
  rest.remove_prefix(count);
  return bytes;
}

std::string Varint(uint64_t number) {
  std::string bytes;
  for (; number >= 0x80; number >>= 7) bytes += static_cast<char>(number | 0x80);
  return bytes + static_cast<char>(number);
}

std::string Tag(int field, WireType type) { return Varint(field << kWireTypeBits | type); }

}  // namespace

Message::Message(std::string_view bytes) {
  while (!bytes.empty()) {
    const uint64_t tag = TakeVarint(bytes);
    const auto field = static_cast<int>(tag >> kWireTypeBits);
    if (tag > UINT32_MAX || field == 0) FailMalformed();
    const uint64_t wire_type = tag % (1 << kWireTypeBits);
    switch (wire_type) {
      case kVarint:
        entries_.push_back({field, false, static_cast<int64_t>(TakeVarint(bytes)), {}});
        break;
      case kDelimited: {
        const uint64_t size = TakeVarint(bytes);
        entries_.push_back({field, true, 0, TakeBytes(bytes, size)});
        break;
      }
      case kFixed64:
      case kFixed32: {
        const std::string_view fixed = TakeBytes(bytes, wire_type == kFixed64 ? 8 : 4);
        int64_t bits = 0;
        std::memcpy(&bits, fixed.data(), fixed.size());
        entries_.push_back({field, false, bits, {}});
        break;
      }
      default:
        FailMalformed();
    }
  }
}

bool Message::Has(int field) const {
  return std::ranges::find(entries_, field, &Entry::field) != entries_.end();
}

int Message::KindBesides(std::initializer_list<int> others) const {
  for (auto entry = entries_.rbegin(); entry != entries_.rend(); ++entry) {
    if (std::ranges::find(others, entry->field) == others.end()) return entry->field;
  }
  return 0;
}

void Message::CheckFields(std::string_view what, std::initializer_list<int> known) const {
  const int unknown = KindBesides(known);
  if (unknown != 0) Fail(Fault::kQuery, "Substrait: ", what, " has the unknown field ", unknown);
}

int64_t Message::Number(int field) const {
  const std::vector<int64_t> all = Numbers(field);
  return all.empty() ? 0 : all.back();
}

std::vector<int64_t> Message::Numbers(int field) const {
  std::vector<int64_t> numbers;
  for (const Entry& entry : entries_) {
    if (entry.field != field) continue;
    if (!entry.is_text) numbers.push_back(entry.number);
    for (std::string_view rest = entry.text; !rest.empty();) {
      numbers.push_back(static_cast<int64_t>(TakeVarint(rest)));
    }
  }
  return numbers;
}

std::string_view Message::Text(int field) const {
  const std::vector<std::string_view> all = Texts(field);
  return all.empty() ? "" : all.back();
}

std::vector<std::string_view> Message::Texts(int field) const {
  std::vector<std::string_view> texts;
  for (const Entry& entry : entries_) {
    if (entry.field != field) continue;
    if (!entry.is_text) FailMalformed();
    texts.push_back(entry.text);
  }
  return texts;
}

std::vector<Message> Message::Children(int field) const {
  std::vector<Message> children;
  for (const std::string_view text : Texts(field)) children.emplace_back(text);
  return children;
}

std::string NumberField(int field, int64_t number) { return Tag(field, kVarint) + Varint(number); }

std::string FloatField(int field, float number) {
  return Tag(field, kFixed32).append(reinterpret_cast<char*>(&number), sizeof(number));
}

std::string DoubleField(int field, double number) {
  return Tag(field, kFixed64).append(reinterpret_cast<char*>(&number), sizeof(number));
}

std::string TextField(int field, std::string_view text) {
  return Cat(Tag(field, kDelimited), Varint(text.size()), text);
}

}  // namespace tammar::internal::substrait
