// Logical types, and the few physical layouts that kernels are written for.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <type_traits>
#include <vector>

#include "core/error.h"
#include "core/string_view.h"

namespace arrow {
class DataType;
class Field;
}  // namespace arrow

namespace tammar::internal {

class Categories;

using Int128 = __int128_t;
using UInt128 = __uint128_t;

enum class TypeId : uint8_t {
  kUnknown,  ///< In plans only: user code has not yet produced a batch.
  kNull,
  kBool,
  kInt8,
  kInt16,
  kInt32,
  kInt64,
  kUInt8,
  kUInt16,
  kUInt32,
  kUInt64,
  kHugeInt,  ///< 128 bits with a sign.
  kFloat32,
  kFloat64,
  kDecimal,
  kDate,       ///< Days since 1970.
  kTime,       ///< Since midnight, in microseconds or nanoseconds.
  kTimestamp,  ///< Since 1970, in its unit; UTC if it has a zone.
  kDuration,
  kInterval,  ///< The bits of an Interval.
  kString,
  kBinary,
  kUuid,    ///< 16 bytes, the most significant first.
  kJson,    ///< Its text, as it was written.
  kEnum,    ///< The code of one of its Categories.
  kNested,  ///< Lists, structs, maps and every other type that stays an Arrow array.
};

/// How values are held. Narrow and unsigned integers take the next signed layout that fits them,
/// and float32 values are doubles, so a kernel has six forms at most.
enum class Layout : uint8_t {
  kByte,    ///< uint8_t: bool as 0 or 1; the null type.
  kInt32,   ///< int8 to int32, uint8, uint16, date, enum.
  kInt64,   ///< int64, uint32, decimals of up to 18 digits, time, timestamp, duration.
  kInt128,  ///< uint64, hugeint, longer decimals, interval.
  kDouble,
  kString,  ///< StringView: string, binary, UUID and JSON.
  kArrow,
};

enum class TimeUnit : uint8_t { kSecond, kMilli, kMicro, kNano };

inline constexpr size_t kUuidBytes = 16;

/// Arrow's month_day_nano_interval. std::bit_cast converts it to and from Int128.
struct Interval {
  int32_t months;
  int32_t days;
  int64_t nanos;
};

/// The key in an Arrow field's metadata that names the SQL type which the field represents, where
/// its Arrow type does not tell: HUGEINT for a decimal, INTERVAL for a duration, or JSON for text.
inline constexpr const char* kSqlTypeKey = "tammar.type";

/// A logical SQL type with its parameters. Immutable and cheap to copy.
class Type {
 public:
  static constexpr int kShortDecimalDigits = 18;
  static constexpr int kMaxDecimalDigits = 38;

  /// Makes a type without parameters. Times, timestamps and durations get microseconds.
  Type(TypeId id = TypeId::kUnknown) : id_(id) {}  // NOLINT(google-explicit-constructor)
  /// Throws a query error unless 0 <= scale <= precision <= 38.
  static Type Decimal(int precision, int scale);
  static Type Time(TimeUnit unit);
  static Type Duration(TimeUnit unit);
  static Type Timestamp(TimeUnit unit, const std::string& zone = "");
  /// Throws a data error if a category occurs twice.
  static Type Enum(std::vector<std::string> categories);

  /// Drops encodings: dictionaries, views, large offsets and run ends, inside nested types too.
  static Type FromArrow(const std::shared_ptr<arrow::DataType>& type);
  /// Also reads the field's metadata, without which an ordered dictionary is just text.
  static Type FromArrow(const arrow::Field& field);
  /// Returns the Arrow type that FromArrow turns back into this one, which for an ENUM or a HUGEINT
  /// is an extension type. expr/result_types.h replaces those where values leave the engine. An
  /// unknown type becomes Arrow's null type.
  std::shared_ptr<arrow::DataType> ToArrow() const;

  TypeId id() const { return id_; }
  Layout layout() const;
  int precision() const { return precision_; }
  int scale() const { return scale_; }
  TimeUnit unit() const { return unit_; }
  /// Empty unless this is a timestamp with a zone.
  std::string zone() const;
  /// The type must be an ENUM.
  const Categories& categories() const;

  bool is(TypeId id) const { return id_ == id; }
  bool is_integer() const { return id_ >= TypeId::kInt8 && id_ <= TypeId::kHugeInt; }
  bool is_float() const { return id_ == TypeId::kFloat32 || id_ == TypeId::kFloat64; }
  bool is_numeric() const { return id_ >= TypeId::kInt8 && id_ <= TypeId::kDecimal; }

  /// The SQL name, such as BIGINT or DECIMAL(15,2).
  std::string ToString() const;
  friend bool operator==(const Type& a, const Type& b);

 private:
  static Type FromExtension(const std::shared_ptr<arrow::DataType>& type);
  static Type WithArrowType(TypeId id, std::shared_ptr<arrow::DataType> arrow);

  TypeId id_;
  uint8_t precision_ = 0;
  uint8_t scale_ = 0;
  TimeUnit unit_ = TimeUnit::kMicro;
  // This is set only for nested types, enums and timestamps with a zone.
  std::shared_ptr<arrow::DataType> arrow_;
};

/// A row, as in SQL's `(a, b)`, is a struct whose fields have empty names. An ordinary struct may
/// have one field with an empty name too, so a row with one field gives it this name instead.
inline constexpr std::string_view kLoneRowField("\0", 1);

/// Whether `type` is such a row.
bool IsRow(const arrow::DataType& type);

/// Returns the bytes that one value takes, or 0 for kArrow.
size_t Width(Layout layout);

/// Returns 10 to the power of `exponent`, which must be from 0 to 38.
Int128 PowerOfTen(int exponent);

/// Calls the template lambda `visit.operator()<T>()` with the C++ type of `layout`, which must
/// not be kArrow.
template <class Visitor>
decltype(auto) VisitLayout(Layout layout, Visitor&& visit) {
  switch (layout) {
    case Layout::kByte:
      return visit.template operator()<uint8_t>();
    case Layout::kInt32:
      return visit.template operator()<int32_t>();
    case Layout::kInt64:
      return visit.template operator()<int64_t>();
    case Layout::kInt128:
      return visit.template operator()<Int128>();
    case Layout::kDouble:
      return visit.template operator()<double>();
    default:
      TAMMAR_CHECK(layout == Layout::kString);
      return visit.template operator()<StringView>();
  }
}

/// SQL's equality: NaN equals NaN, and -0.0 equals 0.0.
template <class T>
bool SqlEqual(const T& a, const T& b) {
  if constexpr (std::is_same_v<T, double>) return (a == b) | ((a != a) & (b != b));
  return a == b;
}

/// SQL's order: NaN sorts highest.
template <class T>
bool SqlLess(const T& a, const T& b) {
  if constexpr (std::is_same_v<T, double>) return (a < b) | ((a == a) & (b != b));
  return a < b;
}

}  // namespace tammar::internal
