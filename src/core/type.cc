#include "core/type.h"

#include <arrow/extension/json.h>
#include <arrow/extension/opaque.h>
#include <arrow/extension/uuid.h>
#include <arrow/type.h>
#include <arrow/util/key_value_metadata.h>

#include <array>

#include "core/categories.h"

namespace tammar::internal {
namespace {

using ArrowType = std::shared_ptr<arrow::DataType>;

struct PlainType {
  TypeId id;
  arrow::Type::type arrow_id;
  const ArrowType& (*make)();
  const char* name;
};

constexpr std::array<PlainType, 15> kPlainTypes = {{
    {TypeId::kNull, arrow::Type::NA, arrow::null, "NULL"},
    {TypeId::kBool, arrow::Type::BOOL, arrow::boolean, "BOOLEAN"},
    {TypeId::kInt8, arrow::Type::INT8, arrow::int8, "TINYINT"},
    {TypeId::kInt16, arrow::Type::INT16, arrow::int16, "SMALLINT"},
    {TypeId::kInt32, arrow::Type::INT32, arrow::int32, "INTEGER"},
    {TypeId::kInt64, arrow::Type::INT64, arrow::int64, "BIGINT"},
    {TypeId::kUInt8, arrow::Type::UINT8, arrow::uint8, "UTINYINT"},
    {TypeId::kUInt16, arrow::Type::UINT16, arrow::uint16, "USMALLINT"},
    {TypeId::kUInt32, arrow::Type::UINT32, arrow::uint32, "UINTEGER"},
    {TypeId::kUInt64, arrow::Type::UINT64, arrow::uint64, "UBIGINT"},
    {TypeId::kFloat32, arrow::Type::FLOAT, arrow::float32, "FLOAT"},
    {TypeId::kFloat64, arrow::Type::DOUBLE, arrow::float64, "DOUBLE"},
    {TypeId::kDate, arrow::Type::DATE32, arrow::date32, "DATE"},
    {TypeId::kString, arrow::Type::STRING, arrow::utf8, "VARCHAR"},
    {TypeId::kBinary, arrow::Type::BINARY, arrow::binary, "BLOB"},
}};

const PlainType* FindPlain(TypeId id) {
  const auto* found = std::ranges::find(kPlainTypes, id, &PlainType::id);
  return found == kPlainTypes.end() ? nullptr : found;
}

template <class T>
const T& As(const ArrowType& type) {
  return static_cast<const T&>(*type);
}

template <class T>
TimeUnit UnitOf(const ArrowType& type) {
  return static_cast<TimeUnit>(As<T>(type).unit());
}

// Arrow has no integers of 128 bits. This is how DuckDB hands them over without loss.
const ArrowType& HugeIntExtension() {
  static const auto* const kType = new ArrowType(
      arrow::extension::opaque(arrow::fixed_size_binary(sizeof(Int128)), "hugeint", "DuckDB"));
  return *kType;
}

std::optional<std::string> MetadataOf(const arrow::Field& field, std::string_view key) {
  const int entry = field.metadata() ? field.metadata()->FindKey(key) : -1;
  return entry < 0 ? std::nullopt : std::optional(field.metadata()->value(entry));
}

ArrowType Canonical(const std::shared_ptr<arrow::Field>& field) {
  return Type::FromArrow(*field).ToArrow();
}

ArrowType CanonicalNested(const ArrowType& type) {
  switch (type->id()) {
    case arrow::Type::LIST:
    case arrow::Type::LARGE_LIST:
    case arrow::Type::LIST_VIEW:
    case arrow::Type::LARGE_LIST_VIEW:
      return arrow::list(Canonical(type->field(0)));
    case arrow::Type::FIXED_SIZE_LIST:
      return arrow::fixed_size_list(Canonical(type->field(0)),
                                    As<arrow::FixedSizeListType>(type).list_size());
    case arrow::Type::MAP:
      return arrow::map(Canonical(As<arrow::MapType>(type).key_field()),
                        Canonical(As<arrow::MapType>(type).item_field()));
    case arrow::Type::SPARSE_UNION:
    case arrow::Type::STRUCT: {
      arrow::FieldVector fields;
      for (const auto& field : type->fields()) {
        fields.push_back(arrow::field(field->name(), Canonical(field)));
      }
      if (type->id() == arrow::Type::STRUCT) return arrow::struct_(fields);
      return arrow::sparse_union(fields, As<arrow::UnionType>(type).type_codes());
    }
    default:
      return type;
  }
}

// Encloses `text` in `quote`, which is doubled wherever the text contains it.
std::string InQuotes(std::string_view text, char quote) {
  std::string quoted(1, quote);
  for (const char c : text) quoted.append(c == quote ? 2 : 1, c);
  return quoted + quote;
}

std::string FieldName(const std::string& name) {
  const auto is_plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  const bool starts_well = !name.empty() && std::isdigit(static_cast<unsigned char>(name[0])) == 0;
  if (starts_well && std::ranges::all_of(name, is_plain)) return name;
  return InQuotes(name, '"');
}

std::string NestedName(const ArrowType& type) {
  const auto name = [](const ArrowType& child) {
    return child->id() == arrow::Type::NA ? "\"NULL\"" : Type::FromArrow(child).ToString();
  };
  switch (type->id()) {
    case arrow::Type::LIST:
      return name(type->field(0)->type()) + "[]";
    case arrow::Type::FIXED_SIZE_LIST:
      return Cat(name(type->field(0)->type()), '[', As<arrow::FixedSizeListType>(type).list_size(),
                 ']');
    case arrow::Type::MAP:
      return Cat("MAP(", name(As<arrow::MapType>(type).key_type()), ", ",
                 name(As<arrow::MapType>(type).item_type()), ')');
    case arrow::Type::SPARSE_UNION:
    case arrow::Type::STRUCT: {
      const bool is_row = IsRow(*type);
      std::vector<std::string> members;
      for (const auto& field : type->fields()) {
        members.push_back(Cat(is_row ? "" : FieldName(field->name()) + " ", name(field->type())));
      }
      if (type->id() != arrow::Type::STRUCT) return Cat("UNION(", JoinText(members), ')');
      if (members.empty()) return "STRUCT";
      return Cat(is_row ? "TUPLE(" : "STRUCT(", JoinText(members), ')');
    }
    default:
      return type->ToString();
  }
}

std::string EnumName(const Categories& categories) {
  std::vector<std::string> quoted;
  for (const std::string& name : categories.names()) {
    quoted.push_back(InQuotes(name, '\''));
  }
  return Cat("ENUM(", JoinText(quoted), ')');
}

}  // namespace

Type Type::Decimal(int precision, int scale) {
  if (precision < 1 || precision > kMaxDecimalDigits || scale < 0 || scale > precision) {
    Fail(Fault::kQuery, "DECIMAL(", precision, ',', scale,
         ") is out of range: it has 1 to 38 digits, and a scale of at most that many");
  }
  Type type(TypeId::kDecimal);
  type.precision_ = static_cast<uint8_t>(precision);
  type.scale_ = static_cast<uint8_t>(scale);
  return type;
}

Type Type::Time(TimeUnit unit) {
  Type type(TypeId::kTime);
  type.unit_ = std::max(unit, TimeUnit::kMicro);
  return type;
}

Type Type::Duration(TimeUnit unit) {
  Type type(TypeId::kDuration);
  type.unit_ = unit;
  return type;
}

Type Type::Timestamp(TimeUnit unit, const std::string& zone) {
  Type type(TypeId::kTimestamp);
  type.unit_ = unit;
  if (!zone.empty()) type.arrow_ = arrow::timestamp(static_cast<arrow::TimeUnit::type>(unit), zone);
  return type;
}

Type Type::Enum(std::vector<std::string> categories) {
  return WithArrowType(TypeId::kEnum, EnumExtension(std::move(categories)));
}

Type Type::WithArrowType(TypeId id, ArrowType arrow) {
  Type type(id);
  type.arrow_ = std::move(arrow);
  return type;
}

Type Type::FromExtension(const ArrowType& type) {
  if (CategoriesOf(*type) != nullptr) return WithArrowType(TypeId::kEnum, type);
  const auto& extension = As<arrow::ExtensionType>(type);
  const std::string name = extension.extension_name();
  if (name == "arrow.uuid") return TypeId::kUuid;
  if (name == "arrow.json") return TypeId::kJson;
  if (name == "arrow.bool8") return TypeId::kBool;
  if (type->Equals(HugeIntExtension())) return TypeId::kHugeInt;
  // The storage of an opaque type says nothing about how its values compare or add up.
  if (name == "arrow.opaque") return WithArrowType(TypeId::kNested, type);
  return FromArrow(extension.storage_type());
}

Type Type::FromArrow(const arrow::Field& field) {
  const ArrowType& type = field.type();
  if (type->id() == arrow::Type::DICTIONARY && As<arrow::DictionaryType>(type).ordered()) {
    const std::optional<std::string> categories = MetadataOf(field, kCategoriesKey);
    if (categories && FromArrow(type).is(TypeId::kString)) {
      return Enum(DecodeCategories(*categories));
    }
  }
  const std::optional<std::string> stated = MetadataOf(field, kSqlTypeKey);
  if (stated == "HUGEINT" && type->Equals(arrow::decimal128(kMaxDecimalDigits, 0))) {
    return TypeId::kHugeInt;
  }
  if (stated == "JSON" && FromArrow(type).is(TypeId::kString)) return TypeId::kJson;
  if (stated == "INTERVAL" && type->id() == arrow::Type::DURATION) return TypeId::kInterval;
  return FromArrow(type);
}

Type Type::FromArrow(const ArrowType& type) {
  const auto* plain = std::ranges::find(kPlainTypes, type->id(), &PlainType::arrow_id);
  if (plain != kPlainTypes.end()) return plain->id;
  switch (type->id()) {
    case arrow::Type::HALF_FLOAT:
      return TypeId::kFloat32;
    case arrow::Type::DATE64:
      return TypeId::kDate;
    case arrow::Type::LARGE_STRING:
    case arrow::Type::STRING_VIEW:
      return TypeId::kString;
    case arrow::Type::LARGE_BINARY:
    case arrow::Type::BINARY_VIEW:
    case arrow::Type::FIXED_SIZE_BINARY:
      return TypeId::kBinary;
    case arrow::Type::TIME32:
    case arrow::Type::TIME64:
      return Time(UnitOf<arrow::TimeType>(type));
    case arrow::Type::DURATION:
      return Duration(UnitOf<arrow::DurationType>(type));
    case arrow::Type::TIMESTAMP:
      return Timestamp(UnitOf<arrow::TimestampType>(type),
                       As<arrow::TimestampType>(type).timezone());
    case arrow::Type::INTERVAL_MONTHS:
    case arrow::Type::INTERVAL_DAY_TIME:
    case arrow::Type::INTERVAL_MONTH_DAY_NANO:
      return TypeId::kInterval;
    case arrow::Type::DICTIONARY:
      return FromArrow(As<arrow::DictionaryType>(type).value_type());
    case arrow::Type::RUN_END_ENCODED:
      return FromArrow(As<arrow::RunEndEncodedType>(type).value_type());
    case arrow::Type::EXTENSION:
      return FromExtension(type);
    case arrow::Type::DECIMAL32:
    case arrow::Type::DECIMAL64:
    case arrow::Type::DECIMAL128:
    case arrow::Type::DECIMAL256: {
      const auto& decimal = As<arrow::DecimalType>(type);
      if (decimal.precision() <= kMaxDecimalDigits && decimal.scale() >= 0 &&
          decimal.scale() <= decimal.precision()) {
        return Decimal(decimal.precision(), decimal.scale());
      }
      break;
    }
    default:
      break;
  }
  return WithArrowType(TypeId::kNested, CanonicalNested(type));
}

ArrowType Type::ToArrow() const {
  if (arrow_) return arrow_;
  if (const PlainType* plain = FindPlain(id_)) return plain->make();
  const auto unit = static_cast<arrow::TimeUnit::type>(unit_);
  switch (id_) {
    case TypeId::kDecimal:
      return arrow::decimal128(precision_, scale_);
    case TypeId::kTime:
      return arrow::time64(unit);
    case TypeId::kTimestamp:
      return arrow::timestamp(unit);
    case TypeId::kDuration:
      return arrow::duration(unit);
    case TypeId::kInterval:
      return arrow::month_day_nano_interval();
    case TypeId::kHugeInt:
      return HugeIntExtension();
    case TypeId::kUuid:
      return arrow::extension::uuid();
    case TypeId::kJson:
      return arrow::extension::json();
    default:
      return arrow::null();
  }
}

Layout Type::layout() const {
  switch (id_) {
    case TypeId::kUnknown:
    case TypeId::kNull:
    case TypeId::kBool:
      return Layout::kByte;
    case TypeId::kInt8:
    case TypeId::kInt16:
    case TypeId::kInt32:
    case TypeId::kUInt8:
    case TypeId::kUInt16:
    case TypeId::kDate:
    case TypeId::kEnum:
      return Layout::kInt32;
    case TypeId::kUInt64:
    case TypeId::kHugeInt:
    case TypeId::kInterval:
      return Layout::kInt128;
    case TypeId::kDecimal:
      return precision_ <= kShortDecimalDigits ? Layout::kInt64 : Layout::kInt128;
    case TypeId::kFloat32:
    case TypeId::kFloat64:
      return Layout::kDouble;
    case TypeId::kString:
    case TypeId::kBinary:
    case TypeId::kUuid:
    case TypeId::kJson:
      return Layout::kString;
    case TypeId::kNested:
      return Layout::kArrow;
    default:
      return Layout::kInt64;
  }
}

std::string Type::zone() const {
  return id_ == TypeId::kTimestamp && arrow_ ? As<arrow::TimestampType>(arrow_).timezone() : "";
}

const Categories& Type::categories() const {
  TAMMAR_CHECK(id_ == TypeId::kEnum);
  return *CategoriesOf(*arrow_);
}

std::string Type::ToString() const {
  if (const PlainType* plain = FindPlain(id_)) return plain->name;
  const char* unit = std::array{"_S", "_MS", "", "_NS"}[static_cast<size_t>(unit_)];
  switch (id_) {
    case TypeId::kDecimal:
      return Cat("DECIMAL(", precision(), ',', scale(), ')');
    case TypeId::kTime:
      return Cat("TIME", unit);
    case TypeId::kTimestamp:
      return Cat("TIMESTAMP", unit, arrow_ ? " WITH TIME ZONE" : "");
    case TypeId::kDuration:
      return Cat("DURATION", unit);
    case TypeId::kInterval:
      return "INTERVAL";
    case TypeId::kHugeInt:
      return "HUGEINT";
    case TypeId::kUuid:
      return "UUID";
    case TypeId::kJson:
      return "JSON";
    case TypeId::kEnum:
      return EnumName(categories());
    case TypeId::kNested:
      return NestedName(arrow_);
    default:
      return "UNKNOWN";
  }
}

bool operator==(const Type& a, const Type& b) {
  return a.id_ == b.id_ && a.precision_ == b.precision_ && a.scale_ == b.scale_ &&
         a.unit_ == b.unit_ &&
         (a.arrow_ == b.arrow_ || (a.arrow_ && b.arrow_ && a.arrow_->Equals(*b.arrow_)));
}

bool IsRow(const arrow::DataType& type) {
  if (type.id() != arrow::Type::STRUCT || type.num_fields() == 0) return false;
  const std::string_view name = type.num_fields() == 1 ? kLoneRowField : "";
  return std::ranges::all_of(type.fields(),
                             [&](const auto& field) { return field->name() == name; });
}

size_t Width(Layout layout) {
  return layout == Layout::kArrow ? 0 : VisitLayout(layout, []<class T>() { return sizeof(T); });
}

Int128 PowerOfTen(int exponent) {
  static constexpr auto kPowers = [] {
    std::array<Int128, Type::kMaxDecimalDigits + 1> powers{1};
    for (size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
    return powers;
  }();
  return kPowers.at(exponent);
}

}  // namespace tammar::internal
