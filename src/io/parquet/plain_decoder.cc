#include "io/parquet/plain_decoder.h"

#include <arrow/util/utf8.h>

#include "core/cpu.h"

namespace tammar::internal::pq {
namespace {

[[noreturn]] void FailShort() { Fail(Fault::kData, "a page holds fewer values than it should"); }

// The length prefixes of most strings are ASCII bytes too, so a whole page can be tested at once.
bool IsAscii(const uint8_t* data, size_t size) {
  return Vectorized([=] {
    uint8_t all = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < size; ++i) all |= data[i];
    return all < 0x80;
  });
}

void CheckText(const StringView* strings, size_t count) {
  arrow::util::InitializeUTF8();
  for (size_t i = 0; i < count; ++i) {
    if (!arrow::util::ValidateUTF8(strings[i].view())) Fail(Fault::kData, "text is not UTF-8");
  }
}

// Decimal arithmetic omits the overflow checks that the precision makes needless, so no value may
// exceed it.
template <class T>
void CheckDigits(const T* values, size_t count, const Type& type) {
  const auto most = static_cast<T>(PowerOfTen(type.precision()) - 1);
  const T excess = Vectorized([=] {
    T any = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; ++i) any |= (values[i] > most) | (values[i] < -most);
    return any;
  });
  if (excess != 0) Fail(Fault::kData, "a value has too many digits for ", type);
}

void CheckDecimals(const Vector& values, size_t first, size_t count) {
  const Type& type = values.type();
  if (!type.is(TypeId::kDecimal)) return;
  if (type.layout() == Layout::kInt64) {
    return CheckDigits(values.values<int64_t>() + first, count, type);
  }
  CheckDigits(values.values<Int128>() + first, count, type);
}

// out[i] = value_at(selection[i]).
template <class T, class ValueAt>
void Collect(const Selection selection, void* out, ValueAt value_at) {
  T* __restrict to = static_cast<T*>(out);
  if (selection.offsets == nullptr) {
    for (size_t i = 0; i < selection.size; ++i) to[i] = value_at(selection.first + i);
  } else {
    for (size_t i = 0; i < selection.size; ++i) {
      to[i] = value_at(selection.first + selection.offsets[i]);
    }
  }
}

// Reads a From at the start of every `kWidth` bytes.
template <class From, class To, size_t kWidth = sizeof(From)>
void Widen(const uint8_t* data, const Selection& selection, void* out) {
  // NOLINTNEXTLINE(bugprone-signed-char-misuse): int8 values are numbers.
  Collect<To>(selection, out, [=](size_t i) -> To { return Load<From>(data + i * kWidth); });
}

void ReadInt32(const Type& type, const uint8_t* data, const Selection& selection, void* out) {
  switch (type.id()) {
    case TypeId::kInt8:
      return Widen<int8_t, int32_t, 4>(data, selection, out);
    case TypeId::kInt16:
      return Widen<int16_t, int32_t, 4>(data, selection, out);
    case TypeId::kUInt8:
      return Widen<uint8_t, int32_t, 4>(data, selection, out);
    case TypeId::kUInt16:
      return Widen<uint16_t, int32_t, 4>(data, selection, out);
    case TypeId::kUInt32:
      return Widen<uint32_t, int64_t>(data, selection, out);
    case TypeId::kDecimal:
      return Widen<int32_t, int64_t>(data, selection, out);
    default:
      return Widen<int32_t, int32_t>(data, selection, out);
  }
}

// Decimals are big-endian, in 1 to 16 bytes.
void ReadFixedBytes(const Storage& storage, const uint8_t* data, const Selection& selection,
                    void* out) {
  const size_t width = storage.width;
  const auto word = [](const uint8_t* at) { return __builtin_bswap64(Load<uint64_t>(at)); };
  if (storage.type.layout() == Layout::kString) {
    const auto* text = reinterpret_cast<const char*>(data);
    Collect<StringView>(selection, out,
                        [=](size_t i) { return StringView(text + i * width, width); });
  } else if (storage.type.layout() == Layout::kInt64) {
    const size_t used = std::min<size_t>(width, 8);
    Collect<int64_t>(selection, out, [=](size_t i) {
      return static_cast<int64_t>(word(data + (i + 1) * width - used)) >> (64 - 8 * used);
    });
  } else {
    Collect<Int128>(selection, out, [=](size_t i) {
      const UInt128 bits = UInt128{word(data + i * width)} << 64 | word(data + i * width + 8);
      return static_cast<Int128>(bits) >> (128 - 8 * width);
    });
  }
}

bool IsHeldAsStored(const Storage& storage) {
  const Type& type = storage.type;
  if (storage.physical == Physical::kInt64) return type.layout() == Layout::kInt64;
  return type.is(TypeId::kInt32) || type.is(TypeId::kDate) || type.is(TypeId::kFloat64);
}

}  // namespace

PlainDecoder::PlainDecoder(const Storage& storage, Bytes bytes)
    : storage_(&storage),
      bytes_(std::move(bytes)),
      checks_text_((storage.type.is(TypeId::kString) || storage.type.is(TypeId::kJson)) &&
                   !IsAscii(bytes_.data, bytes_.size)) {}

void PlainDecoder::ReadFixed(const Selection& selection, void* out) const {
  if (selection.back() >= bytes_.size / storage_->width) FailShort();
  const uint8_t* data = bytes_.data;
  switch (storage_->physical) {
    case Physical::kInt32:
      return ReadInt32(storage_->type, data, selection, out);
    case Physical::kInt64:
      if (storage_->type.is(TypeId::kUInt64)) return Widen<uint64_t, Int128>(data, selection, out);
      return Widen<int64_t, int64_t>(data, selection, out);
    case Physical::kFloat:
      return Widen<float, double>(data, selection, out);
    case Physical::kDouble:
      return Widen<double, double>(data, selection, out);
    default:
      return ReadFixedBytes(*storage_, data, selection, out);
  }
}

void PlainDecoder::ReadStrings(const Selection& selection, StringView* out) {
  const auto* data = reinterpret_cast<const char*>(bytes_.data);
  const size_t size = bytes_.size;
  size_t next = next_string_;
  size_t byte = next_string_byte_;
  const auto take = [&] {
    const size_t length = Load<uint32_t>(data + byte);
    byte += 4 + length;
    if (byte > size) FailShort();
    ++next;
    return length;
  };
  Collect<StringView>(selection, out, [&](size_t position) {
    while (next < position) take();
    const size_t length = take();
    return StringView(data + byte - length, length);
  });
  next_string_ = next;
  next_string_byte_ = byte;
  if (checks_text_) CheckText(out, selection.size);
}

void PlainDecoder::Read(const Selection& selection, Vector& out, size_t at) {
  if (selection.size == 0) return;
  const Layout layout = storage_->type.layout();
  if (layout == Layout::kString) out.Retain(bytes_.owner);
  if (storage_->physical == Physical::kBytes) {
    ReadStrings(selection, out.mutable_values<StringView>() + at);
  } else {
    ReadFixed(selection, out.mutable_values<char>() + at * Width(layout));
    CheckDecimals(out, at, selection.size);
  }
}

std::shared_ptr<Vector> PlainDecoder::ReadAll(size_t count) {
  if (count > bytes_.size / storage_->width) FailShort();
  if (IsHeldAsStored(*storage_) && std::bit_cast<uintptr_t>(bytes_.data) % storage_->width == 0) {
    auto values = Vector::Borrow(storage_->type, count, bytes_.data, nullptr, bytes_.owner);
    CheckDecimals(*values, 0, count);
    return values;
  }
  auto values = Vector::Make(storage_->type, count);
  Read({.size = count}, *values, 0);
  return values;
}

}  // namespace tammar::internal::pq
