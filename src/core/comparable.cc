// A nested value is encoded as bytes that compare, with memcmp, as the values do:
//
//   any value   kValue and its encoding, or kNull alone, so that nulls sort last
//   integer     big-endian, with the sign bit flipped
//   double      big-endian, with all bits flipped if it is negative, else only the sign bit
//   string      its bytes with each 0 written as 0 1, and then 0 0
//   list, map   its items and then kEnd, so that a prefix sorts first
//   struct      its fields
//   union       the number of its member, and that member
#include "core/comparable.h"

#include <arrow/array/array_binary.h>
#include <arrow/array/array_nested.h>
#include <arrow/scalar.h>

#include <array>
#include <cmath>
#include <functional>
#include <limits>

#include "core/arrow_bridge.h"
#include "core/arrow_status.h"
#include "core/time_units.h"

namespace tammar::internal {
namespace {

// Appends the bytes of one row, such that comparing bytes compares values.
using RowEncoder = std::function<void(size_t row, std::string& out)>;

enum class Purpose : uint8_t { kOrder, kHash };

constexpr char kEnd = 0;
constexpr char kValue = 1;
constexpr char kNull = 2;

void AppendBigEndian(UInt128 bits, size_t bytes, std::string& out) {
  const std::array words = {__builtin_bswap64(static_cast<uint64_t>(bits >> 64)),
                            __builtin_bswap64(static_cast<uint64_t>(bits))};
  out.append(reinterpret_cast<const char*>(words.data()) + sizeof words - bytes, bytes);
}

template <class T>
void AppendValue(const T& value, std::string& out) {
  if constexpr (std::is_same_v<T, StringView>) {
    std::string_view rest = value.view();
    for (size_t zero = rest.find(kEnd); zero != std::string_view::npos; zero = rest.find(kEnd)) {
      out.append(rest, 0, zero + 1);
      out += kValue;
      rest.remove_prefix(zero + 1);
    }
    out += rest;
    out += kEnd;
    out += kEnd;
  } else if constexpr (std::is_same_v<T, double>) {
    const double canonical = std::isnan(value) ? std::numeric_limits<double>::quiet_NaN() : value;
    // Adding 0.0 turns -0.0 into 0.0.
    const auto bits = std::bit_cast<uint64_t>(canonical + 0.0);
    AppendBigEndian(canonical < 0 ? ~bits : bits | uint64_t{1} << 63, sizeof bits, out);
  } else {
    AppendBigEndian(static_cast<UInt128>(value) ^ UInt128{1} << (8 * sizeof(T) - 1), sizeof(T),
                    out);
  }
}

RowEncoder MakeEncoder(const ArrowArrayPtr& array, Purpose purpose);

template <class ListArray>
RowEncoder MakeListEncoder(const ArrowArrayPtr& array, Purpose purpose) {
  const auto list = std::static_pointer_cast<ListArray>(array);
  // A slice shares all the elements of its parent: encode only its own.
  const int64_t first = list->length() == 0 ? 0 : list->value_offset(0);
  const int64_t end = list->length() == 0 ? 0 : list->value_offset(list->length());
  return [list, first, element = MakeEncoder(list->values()->Slice(first, end - first), purpose)](
             size_t row, std::string& out) {
    const int64_t start = list->value_offset(row) - first;
    for (int64_t i = 0; i < list->value_length(row); ++i) element(start + i, out);
    out += kEnd;
  };
}

RowEncoder MakeValueEncoder(const ArrowArrayPtr& array, Purpose purpose) {
  switch (array->type_id()) {
    case arrow::Type::LIST:
    case arrow::Type::MAP:
      return MakeListEncoder<arrow::ListArray>(array, purpose);
    case arrow::Type::FIXED_SIZE_LIST:
      return MakeListEncoder<arrow::FixedSizeListArray>(array, purpose);
    case arrow::Type::STRUCT: {
      std::vector<RowEncoder> members;
      for (const auto& member : static_cast<const arrow::StructArray&>(*array).fields()) {
        members.push_back(MakeEncoder(member, purpose));
      }
      return [members](size_t row, std::string& out) {
        for (const RowEncoder& member : members) member(row, out);
      };
    }
    case arrow::Type::SPARSE_UNION: {
      const auto unions = std::static_pointer_cast<arrow::SparseUnionArray>(array);
      std::vector<RowEncoder> members;
      for (int i = 0; i < unions->num_fields(); ++i) {
        members.push_back(MakeEncoder(unions->field(i), purpose));
      }
      return [unions, members](size_t row, std::string& out) {
        const int member = unions->child_id(static_cast<int64_t>(row));
        out += static_cast<char>(member);
        members[member](row, out);
      };
    }
    case arrow::Type::DECIMAL256:
      return [decimals = std::static_pointer_cast<arrow::FixedSizeBinaryArray>(array)](
                 size_t row, std::string& out) {
        const uint8_t* bytes = decimals->GetValue(static_cast<int64_t>(row));
        AppendValue(Load<Int128>(bytes + sizeof(Int128)), out);
        AppendBigEndian(Load<UInt128>(bytes), sizeof(UInt128), out);
      };
    default:
      break;
  }
  const Column column = ImportArray(array);
  if (column.type().is(TypeId::kNested)) {
    if (purpose == Purpose::kOrder) {
      Fail(Fault::kQuery, "values of type ", column.type(), " cannot be compared");
    }
    return [array](size_t row, std::string& out) {
      out += Unwrap(array->GetScalar(static_cast<int64_t>(row)))->ToString();
    };
  }
  const Column comparable = ComparableForm(column);
  return VisitLayout(comparable.type().layout(), [&]<class T>() -> RowEncoder {
    return [comparable](size_t row, std::string& out) { AppendValue(comparable.At<T>(row), out); };
  });
}

RowEncoder MakeEncoder(const ArrowArrayPtr& array, Purpose purpose) {
  return [array, value = MakeValueEncoder(array, purpose)](size_t row, std::string& out) {
    const bool is_null = array->IsNull(static_cast<int64_t>(row));
    out += is_null ? kNull : kValue;
    if (!is_null) value(row, out);
  };
}

Column EncodeRows(const Column& column, Purpose purpose) {
  const VectorPtr flat = column.Flat();
  const auto keys = Vector::Make(TypeId::kBinary, flat->size());
  keys->ShareValidity(flat);
  const RowEncoder encode = MakeEncoder(flat->array(), purpose);
  std::string bytes;
  for (size_t i = 0; i < flat->size(); ++i) {
    bytes.clear();
    encode(i, bytes);
    keys->mutable_values<StringView>()[i] = keys->heap().Copy(bytes);
  }
  return Column(keys);
}

}  // namespace

Type ComparableType(const Type& type) {
  if (type.is(TypeId::kInterval)) return Type::Decimal(Type::kMaxDecimalDigits, 0);
  return type.is(TypeId::kNested) ? TypeId::kBinary : type;
}

Column ComparableForm(const Column& column) {
  if (!NeedsComparableForm(column.type())) return column;
  if (column.type().is(TypeId::kNested)) return EncodeRows(column, Purpose::kOrder);
  const VectorPtr flat = column.Flat();
  const auto keys = Vector::Make(ComparableType(column.type()), flat->size());
  keys->ShareValidity(flat);
  for (size_t i = 0; i < flat->size(); ++i) {
    const auto interval = std::bit_cast<Interval>(flat->values<Int128>()[i]);
    keys->mutable_values<Int128>()[i] =
        (Int128{interval.months} * kDaysPerMonth + interval.days) * kNanosPerDay + interval.nanos;
  }
  return Column(keys);
}

Column HashableForm(const Column& column) {
  const bool is_nested = column.type().is(TypeId::kNested);
  return is_nested ? EncodeRows(column, Purpose::kHash) : ComparableForm(column);
}

}  // namespace tammar::internal
