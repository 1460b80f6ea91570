#include "sql/literals.h"

#include <cfloat>
#include <cstdlib>
#include <unordered_map>
#include <unordered_set>

#include "core/ascii.h"
#include "expr/calendar.h"
#include "expr/unions.h"

namespace tammar::internal::sql {
namespace {

/// The digits of `text`, without its point, as one integer. Returns nothing if that overflows.
std::optional<Int128> DigitsValue(std::string_view text, bool is_negative) {
  Int128 value = 0;
  for (const char c : text) {
    if (c == '.') continue;
    const int digit = is_negative ? '0' - c : c - '0';
    const bool overflows =
        __builtin_mul_overflow(value, 10, &value) || __builtin_add_overflow(value, digit, &value);
    if (overflows) return std::nullopt;
  }
  return value;
}

/// Finds a type that needs no parameters, by any of its names.
const Type* FindPlainType(const std::string& name) {
  static const auto kTypes = [] {
    const std::pair<Type, std::vector<std::string>> spellings[] = {
        {TypeId::kNull, {"null"}},
        {TypeId::kBool, {"boolean", "bool", "logical"}},
        {TypeId::kInt8, {"tinyint", "int1"}},
        {TypeId::kInt16, {"smallint", "int2", "int16", "short"}},
        {TypeId::kInt32, {"integer", "int", "int4", "int32", "integral", "signed"}},
        {TypeId::kInt64, {"bigint", "int8", "int64", "long", "oid"}},
        {TypeId::kHugeInt, {"hugeint", "int128"}},
        {TypeId::kUInt8, {"utinyint", "uint8"}},
        {TypeId::kUInt16, {"usmallint", "uint16"}},
        {TypeId::kUInt32, {"uinteger", "uint32"}},
        {TypeId::kUInt64, {"ubigint", "uint64"}},
        {TypeId::kFloat32, {"float", "real", "float4"}},
        {TypeId::kFloat64, {"double", "double precision", "float8"}},
        {TypeId::kString,
         {"varchar", "text", "string", "char", "character", "bpchar", "nchar", "nvarchar",
          "char varying", "character varying", "nchar varying"}},
        {TypeId::kBinary, {"blob", "bytea", "binary", "varbinary"}},
        {TypeId::kUuid, {"uuid", "guid"}},
        {TypeId::kJson, {"json"}},
        {TypeId::kDate, {"date"}},
        {TypeId::kInterval, {"interval"}},
        {Type::Time(TimeUnit::kMicro), {"time"}},
        {Type::Time(TimeUnit::kNano), {"time_ns"}},
        {Type::Timestamp(TimeUnit::kSecond), {"timestamp_s"}},
        {Type::Timestamp(TimeUnit::kMilli), {"timestamp_ms"}},
        {Type::Timestamp(TimeUnit::kMicro), {"timestamp", "datetime", "timestamp_us"}},
        {Type::Timestamp(TimeUnit::kNano), {"timestamp_ns"}},
    };
    std::unordered_map<std::string, Type> types;
    for (const auto& [type, names] : spellings) {
      for (const std::string& spelling : names) types.emplace(spelling, type);
    }
    return types;
  }();
  const auto found = kTypes.find(name);
  return found == kTypes.end() ? nullptr : &found->second;
}

class TypeResolver {
 public:
  TypeResolver(const Source& source, const TypeContext& context)
      : source_(source), context_(context) {}

  Type Resolve(const ast::TypeName& type) const {
    if (!type.members.empty()) return Nested(type);
    const std::string& name = type.name;
    if (name == "decimal" || name == "numeric" || name == "dec") return Decimal(type);
    if (name == "enum") return Enum(type);
    const Type plain = Named(type);
    return type.parameters.empty() ? plain : WithParameter(plain, type);
  }

 private:
  Type Named(const ast::TypeName& type) const {
    const std::string& name = type.name;
    if (const Type* plain = FindPlainType(name)) return *plain;
    if (name == "timestamptz" || name == "timestamp with time zone") {
      return Type::Timestamp(TimeUnit::kMicro, context_.time_zone);
    }
    if (name == "timestamptz_ns") return Type::Timestamp(TimeUnit::kNano, context_.time_zone);
    const std::optional<Type> defined =
        context_.user_type ? context_.user_type(name) : std::nullopt;
    if (!defined) Refuse(type);
    return *defined;
  }

  [[noreturn]] void Refuse(const ast::TypeName& type) const {
    source_.Fail(type.span, "this type is not supported: ", source_.Excerpt(type.span));
  }

  Type WithParameter(const Type& plain, const ast::TypeName& type) const {
    const int64_t parameter = type.parameters[0];
    if (type.parameters.size() > 1) Refuse(type);
    // As in DuckDB, these parameters mean nothing.
    if (plain.is(TypeId::kString) || plain.is(TypeId::kInterval)) return plain;
    // FLOAT(n) counts the bits of the significand.
    if (type.name == "float" && parameter >= 1 && parameter <= DBL_MANT_DIG) {
      return parameter <= FLT_MANT_DIG ? TypeId::kFloat32 : TypeId::kFloat64;
    }
    // TIMESTAMP(n) counts the digits after the point, and each finer TimeUnit adds three.
    constexpr int kMaxDigits = 9;
    constexpr int kDigitsPerUnit = 3;
    if (!plain.is(TypeId::kTimestamp) || parameter > kMaxDigits) Refuse(type);
    if (!plain.zone().empty()) return plain;
    const int64_t unit = (parameter + kDigitsPerUnit - 1) / kDigitsPerUnit;
    return Type::Timestamp(static_cast<TimeUnit>(unit));
  }

  Type Decimal(const ast::TypeName& type) const {
    const std::vector<int64_t>& parameters = type.parameters;
    if (parameters.empty()) return Type::Decimal(18, 3);
    const int64_t precision = parameters[0];
    const int64_t scale = parameters.size() > 1 ? parameters[1] : 0;
    if (parameters.size() > 2 || precision < 1 || precision > Type::kMaxDecimalDigits ||
        scale > precision) {
      source_.Fail(type.span, "a DECIMAL has 1 to ", Type::kMaxDecimalDigits,
                   " digits, and a scale of at most those");
    }
    return Type::Decimal(precision, scale);
  }

  Type Enum(const ast::TypeName& type) const {
    if (type.labels.empty()) source_.Fail(type.span, "an ENUM needs a category");
    try {
      return Type::Enum(type.labels);
    } catch (const Error& error) {
      source_.Fail(type.span, error.what());
    }
  }

  Type Nested(const ast::TypeName& type) const {
    std::vector<Type> members;
    for (const ast::TypeName& member : type.members) members.push_back(Resolve(member));
    if (type.name == "list" && members.size() == 1) return ListType(members[0]);
    if (type.name == "map" && members.size() == 2) return MapType(members[0], members[1]);
    if (type.name == "array") return ArrayType(members[0], type.parameters[0]);
    if (type.name == "tuple") return RowType(members);
    if (type.name != "struct" && type.name != "row" && type.name != "union") Refuse(type);
    std::vector<Field> fields;
    std::unordered_set<std::string> names;
    for (size_t i = 0; i < members.size(); ++i) {
      const std::string& name = type.labels[i];
      const bool is_new = names.insert(AsciiLower(name)).second;
      if (!is_new) source_.Fail(type.span, "the type has two fields named '", name, "'");
      fields.push_back({name, members[i]});
    }
    return type.name == "union" ? UnionType(fields) : StructType(fields);
  }

  const Source& source_;
  const TypeContext& context_;
};

}  // namespace

Value NumberValue(std::string_view text) {
  const bool is_negative = text.starts_with('-');
  const std::string_view digits = text.substr(is_negative ? 1 : 0);
  const size_t point = digits.find('.');
  const bool has_point = point != std::string_view::npos;
  const bool is_exact = digits.find_first_of("eE") == std::string_view::npos &&
                        (!has_point || digits.size() - 1 <= Type::kMaxDecimalDigits);
  const std::optional<Int128> value = is_exact ? DigitsValue(digits, is_negative) : std::nullopt;
  if (!value) return Value::Double(std::strtod(std::string(text).c_str(), nullptr));
  if (has_point) {
    return Value::Integer(Type::Decimal(digits.size() - 1, digits.size() - 1 - point), *value);
  }
  if (*value >= -INT32_MAX && *value <= INT32_MAX) return Value::Integer(TypeId::kInt32, *value);
  const bool fits = *value >= INT64_MIN && *value <= INT64_MAX;
  return Value::Integer(fits ? TypeId::kInt64 : TypeId::kHugeInt, *value);
}

Type ResolveType(const ast::TypeName& name, const Source& source, const TypeContext& context) {
  return TypeResolver(source, context).Resolve(name);
}

}  // namespace tammar::internal::sql
