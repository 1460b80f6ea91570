#include "substrait/types.h"

#include <arrow/type.h>
#include <arrow/util/base64.h>

#include <algorithm>
#include <array>

#include "core/archive.h"
#include "core/arrow_status.h"
#include "core/categories.h"
#include "expr/unions.h"
#include "substrait/fields.h"
#include "substrait/refusal.h"

namespace tammar::internal::substrait {
namespace {

struct PlainKind {
  int kind;
  TypeId id;
};

constexpr std::array<PlainKind, 10> kPlainKinds = {{{proto::Type::kBool, TypeId::kBool},
                                                    {proto::Type::kInt8, TypeId::kInt8},
                                                    {proto::Type::kInt16, TypeId::kInt16},
                                                    {proto::Type::kInt32, TypeId::kInt32},
                                                    {proto::Type::kInt64, TypeId::kInt64},
                                                    {proto::Type::kFloat32, TypeId::kFloat32},
                                                    {proto::Type::kFloat64, TypeId::kFloat64},
                                                    {proto::Type::kString, TypeId::kString},
                                                    {proto::Type::kBinary, TypeId::kBinary},
                                                    {proto::Type::kDate, TypeId::kDate}}};

struct OwnName {
  std::string_view name;
  TypeId id;
};

// The other types of the extension have parameters:
//   duration<digits>   zoned<digits, zone>   enum<category...>   array<item, size>
//   record<name, type, ...>   union<name, type, ...>   arrow<encoding in base 64>
constexpr std::array<OwnName, 8> kOwnNames = {{{"null", TypeId::kNull},
                                               {"u8", TypeId::kUInt8},
                                               {"u16", TypeId::kUInt16},
                                               {"u32", TypeId::kUInt32},
                                               {"u64", TypeId::kUInt64},
                                               {"i128", TypeId::kHugeInt},
                                               {"interval", TypeId::kInterval},
                                               {"json", TypeId::kJson}}};

// Arrow and DataFusion declare these types. Later versions of the standard have the unsigned ones.
std::optional<Type> WellKnownType(const Declared& declared) {
  static const std::map<std::string_view, Type> kTypes = {
      {"null", TypeId::kNull},
      {"u8", TypeId::kUInt8},
      {"u16", TypeId::kUInt16},
      {"u32", TypeId::kUInt32},
      {"u64", TypeId::kUInt64},
      {"fp16", TypeId::kFloat32},
      {"large_string", TypeId::kString},
      {"large_binary", TypeId::kBinary},
      {"interval_month", TypeId::kInterval},
      {"interval_day_milli", TypeId::kInterval},
      {"interval_month_day_nano", TypeId::kInterval},
      {"date_millis", TypeId::kDate},
      {"time_seconds", TypeId::kTime},
      {"time_millis", TypeId::kTime},
      {"time_nanos", Type::Time(TimeUnit::kNano)}};
  const auto found = kTypes.find(declared.name);
  const bool is_arrows = declared.extension.find("/apache/arrow/") != std::string_view::npos;
  if (found == kTypes.end() || !(is_arrows || declared.is_standard())) return std::nullopt;
  return found->second;
}

// DataFusion does not declare its variations. The first makes an integer unsigned, and the others
// of these types only choose among Arrow's layouts.
std::optional<Type> DataFusionVariation(const Type& type, int64_t variation) {
  if (variation == 1 && type.id() >= TypeId::kInt8 && type.id() <= TypeId::kInt64) {
    const int distance = static_cast<int>(TypeId::kUInt8) - static_cast<int>(TypeId::kInt8);
    return static_cast<TypeId>(static_cast<int>(type.id()) + distance);
  }
  const bool is_container = type.layout() == Layout::kString || (ItemType(type) && !IsMap(type));
  const bool has_wide_form =
      type.is(TypeId::kDate) || type.is(TypeId::kTime) || type.is(TypeId::kDecimal);
  if ((is_container && variation <= 2) || (has_wide_form && variation == 1)) return type;
  return std::nullopt;
}

// A type's variation and nullability follow its parameters, so their numbers depend on its kind.
struct CommonTypeFields {
  int variation;
  int nullability;
};

CommonTypeFields CommonFieldsOf(int kind) {
  using Kind = proto::Type;
  switch (kind) {
    case Kind::kDecimal:
    case Kind::kMap:
      return {proto::TwoParameterType::kVariation, proto::TwoParameterType::kNullability};
    case Kind::kFixedChar:
    case Kind::kVarChar:
    case Kind::kFixedBinary:
    case Kind::kTime:
    case Kind::kTimestamp:
    case Kind::kInstant:
    case Kind::kStruct:
    case Kind::kList:
    case Kind::kUserDefined:
      return {proto::OneParameterType::kVariation, proto::OneParameterType::kNullability};
    default:
      return {proto::SimpleType::kVariation, proto::SimpleType::kNullability};
  }
}

std::string NullableType(int kind, const std::string& parameters = "") {
  return TextField(
      kind, parameters + NumberField(CommonFieldsOf(kind).nullability, proto::Type::kNullable));
}

// Returns the members of a struct, or of a union that UnionType can make again from them.
std::optional<std::vector<Field>> NamedMembers(const Type& type) {
  std::optional<std::vector<Field>> members = UnionMembers(type);
  if (!members) return StructFields(type);
  return !members->empty() && UnionType(*members) == type ? members : std::nullopt;
}

// Returns `type` with `change` applied to its outermost structs, from the first to the last.
Type WithStructs(const Type& type, const std::function<Type(std::vector<Field>)>& change) {
  if (std::optional<std::vector<Field>> fields = StructFields(type)) return change(*fields);
  const std::optional<Type> item = ItemType(type);
  if (!item) return type;
  if (IsMap(type)) {
    const std::vector<Field> entry = *StructFields(*item);
    const Type key = WithStructs(entry[0].type, change);
    return MapType(key, WithStructs(entry[1].type, change));
  }
  const Type changed = WithStructs(*item, change);
  const std::optional<int32_t> size = ArraySize(type);
  return size ? ArrayType(changed, *size) : ListType(changed);
}

// Takes the names of a column and of its struct fields from the front of `names`.
Field NameField(const Type& type, std::span<const std::string_view>& names) {
  if (names.empty()) Refuse("there are too few names for the columns and their fields");
  const std::string name(names.front());
  names = names.subspan(1);
  return {name, WithStructs(type, [&](std::vector<Field> fields) {
            for (Field& field : fields) field = NameField(field.type, names);
            return StructType(fields);
          })};
}

}  // namespace

std::optional<int> PlainKindOf(const Type& type) {
  const auto* plain = std::ranges::find(kPlainKinds, type.id(), &PlainKind::id);
  return plain == kPlainKinds.end() ? std::nullopt : std::optional(plain->kind);
}

TimeUnit UnitWith(int64_t digits) {
  if (digits < 0 || digits > DigitsOf(TimeUnit::kNano)) {
    Refuse("a precision of ", digits, " digits is not supported: times have up to 9");
  }
  return static_cast<TimeUnit>((digits + 2) / 3);
}

Type DecimalWith(int64_t precision, int64_t scale) {
  if (precision < 1 || precision > Type::kMaxDecimalDigits || scale < 0 || scale > precision) {
    Refuse("a decimal with precision ", precision, " and scale ", scale, " is not supported");
  }
  return Type::Decimal(static_cast<int>(precision), static_cast<int>(scale));
}

bool IsForeign(const Type& type) {
  if (!type.is(TypeId::kNested)) return false;
  if (ArraySize(type) == 0) return true;
  if (const std::optional<Type> item = ItemType(type)) return IsForeign(*item);
  const std::optional<std::vector<Field>> members = NamedMembers(type);
  return !members || std::ranges::any_of(*members, IsForeign, &Field::type);
}

OwnType WriteOwnType(const Type& type, ExtensionWriter& extensions) {
  using Parameter = proto::TypeParameter;
  const auto* plain = std::ranges::find(kOwnNames, type.id(), &OwnName::id);
  if (plain != kOwnNames.end()) return {extensions.TypeAnchor(plain->name)};
  const std::string digits = NumberField(Parameter::kInteger, DigitsOf(type.unit()));
  if (type.is(TypeId::kDuration)) return {extensions.TypeAnchor("duration"), {digits}};
  if (type.is(TypeId::kTimestamp)) {
    return {extensions.TypeAnchor("zoned"), {digits, TextField(Parameter::kString, type.zone())}};
  }
  std::vector<std::string> parameters;
  if (type.is(TypeId::kEnum)) {
    for (const std::string& name : type.categories().names()) {
      parameters.push_back(TextField(Parameter::kString, name));
    }
    return {extensions.TypeAnchor("enum"), parameters};
  }
  if (IsForeign(type)) {
    const std::string encoded = arrow::util::base64_encode(ToBytes(type));
    return {extensions.TypeAnchor("arrow"), {TextField(Parameter::kString, encoded)}};
  }
  if (const std::optional<int32_t> size = ArraySize(type)) {
    const std::string item = TextField(Parameter::kType, WriteType(*ItemType(type), extensions));
    return {extensions.TypeAnchor("array"), {item, NumberField(Parameter::kInteger, *size)}};
  }
  const std::vector<Field> members = *NamedMembers(type);
  for (const Field& member : members) {
    parameters.push_back(TextField(Parameter::kString, member.name));
    parameters.push_back(TextField(Parameter::kType, WriteType(member.type, extensions)));
  }
  return {extensions.TypeAnchor(IsUnion(type) ? "union" : "record"), parameters};
}

std::string WriteType(const Type& type, ExtensionWriter& extensions) {
  using Kind = proto::Type;
  if (type.is(TypeId::kUnknown)) return TextField(Kind::kUnbound, "");
  if (const std::optional<int> kind = PlainKindOf(type)) return NullableType(*kind);
  if (type.is(TypeId::kUuid)) return NullableType(Kind::kUuid);
  if (type.is(TypeId::kDecimal)) {
    return NullableType(Kind::kDecimal,
                        NumberField(proto::DecimalType::kScale, type.scale()) +
                            NumberField(proto::DecimalType::kPrecision, type.precision()));
  }
  if (type.is(TypeId::kTime) || (type.is(TypeId::kTimestamp) && type.zone().empty())) {
    return NullableType(type.is(TypeId::kTime) ? Kind::kTime : Kind::kTimestamp,
                        NumberField(proto::kOnly, DigitsOf(type.unit())));
  }
  const std::optional<Type> item = IsForeign(type) ? std::nullopt : ItemType(type);
  if (item && IsMap(type)) {
    const std::vector<Field> entry = *StructFields(*item);
    std::string fields = TextField(proto::MapType::kKey, WriteType(entry[0].type, extensions));
    fields += TextField(proto::MapType::kValue, WriteType(entry[1].type, extensions));
    return NullableType(Kind::kMap, fields);
  }
  if (item && !ArraySize(type)) {
    return NullableType(Kind::kList, TextField(proto::kOnly, WriteType(*item, extensions)));
  }
  const OwnType own = WriteOwnType(type, extensions);
  std::string fields = NumberField(proto::UserType::kAnchor, own.anchor);
  for (const std::string& parameter : own.parameters) {
    fields += TextField(proto::UserType::kParameters, parameter);
  }
  return NullableType(Kind::kUserDefined, fields);
}

std::string WriteSchema(const Schema& schema, ExtensionWriter& extensions) {
  std::string names;
  std::string types;
  for (const Field& field : schema.fields()) {
    names += TextField(proto::NamedStruct::kNames, field.name);
    types += TextField(proto::kOnly, WriteType(field.type, extensions));
  }
  types += NumberField(CommonFieldsOf(proto::Type::kStruct).nullability, proto::Type::kRequired);
  return names + TextField(proto::NamedStruct::kStruct, types);
}

Type WithoutFieldNames(const Type& type) {
  return WithStructs(type, [](const std::vector<Field>& fields) {
    std::vector<Type> types;
    for (const Field& field : fields) types.push_back(WithoutFieldNames(field.type));
    return RowType(types);
  });
}

std::vector<Field> WithNames(const std::vector<Type>& types,
                             const std::vector<std::string_view>& names) {
  std::vector<Field> fields;
  std::span<const std::string_view> rest = names;
  for (size_t i = 0; i < types.size(); ++i) {
    if (names.size() == types.size()) {
      fields.push_back({std::string(names[i]), types[i]});
    } else {
      fields.push_back(NameField(types[i], rest));
    }
  }
  if (names.size() != types.size() && !rest.empty()) {
    Refuse("there are ", names.size(), " names for ", types.size(), " columns");
  }
  return fields;
}

Type TypeReader::Read(const Message& type) const { return Read(type, {}); }

std::vector<Field> TypeReader::ReadColumns(const Message& schema) const {
  std::vector<Type> types;
  for (const std::string_view type :
       schema.Child(proto::NamedStruct::kStruct).Texts(proto::kOnly)) {
    types.push_back(Read(Message(type), {.is_column = true}));
  }
  return WithNames(types, schema.Texts(proto::NamedStruct::kNames));
}

Type TypeReader::Read(const Message& type, TypeContext context) const {
  using Kind = proto::Type;
  ++context.depth;
  CheckDepth(context.depth);
  const int kind = type.kind();
  if (kind == Kind::kUserDefinedAnchor) return ReadUserDefined(type.Number(kind), {}, context);
  const Message details = type.Child(kind);
  const int64_t variation = details.Number(CommonFieldsOf(kind).variation);
  const auto varied = [&](const Type& usual) { return ApplyVariation(usual, variation); };
  // For some kinds, DataFusion's first variation stands for another type altogether.
  const bool is_datafusions_first =
      extensions_.producer() == Producer::kDataFusion && variation == 1;
  const auto* plain = std::ranges::find(kPlainKinds, kind, &PlainKind::kind);
  if (plain != kPlainKinds.end()) return varied(plain->id);
  switch (kind) {
    case Kind::kUuid:
      return varied(TypeId::kUuid);
    case Kind::kFixedChar:
    case Kind::kVarChar:
    case Kind::kFixedBinary:
      if (details.Number(proto::kOnly) < 0) {
        Refuse("a type has the fixed length ", details.Number(proto::kOnly));
      }
      return varied(kind == Kind::kFixedBinary ? TypeId::kBinary : TypeId::kString);
    case Kind::kDayInterval:
      if (!is_datafusions_first) return varied(TypeId::kInterval);
      return Type::Duration(UnitWith(details.Number(proto::IntervalType::kPrecision)));
    case Kind::kYearInterval:
    case Kind::kCompoundInterval:
      return varied(TypeId::kInterval);
    case Kind::kDecimal: {
      const int64_t precision = details.Number(proto::DecimalType::kPrecision);
      const int64_t scale = details.Number(proto::DecimalType::kScale);
      // A plan declares a table's long decimals even if it does not use them.
      const bool is_long = precision > Type::kMaxDecimalDigits && is_datafusions_first;
      if (!is_long || !context.is_column) return varied(DecimalWith(precision, scale));
      return Type::FromArrow(
          Unwrap(arrow::Decimal256Type::Make(static_cast<int>(precision), static_cast<int>(scale)),
                 Fault::kQuery));
    }
    case Kind::kMicroTime:
      return varied(TypeId::kTime);
    case Kind::kMicroTimestamp:
      return varied(TypeId::kTimestamp);
    case Kind::kMicroInstant:
      return varied(Type::Timestamp(TimeUnit::kMicro, "UTC"));
    case Kind::kTime:
      return varied(Type::Time(UnitWith(details.Number(proto::kOnly))));
    case Kind::kTimestamp:
      return varied(Type::Timestamp(UnitWith(details.Number(proto::kOnly))));
    case Kind::kInstant:
      return varied(Type::Timestamp(UnitWith(details.Number(proto::kOnly)), "UTC"));
    case Kind::kList:
      return varied(ListType(Read(details.Child(proto::kOnly), context)));
    case Kind::kMap:
      // This is how DataFusion declares a dictionary.
      if (is_datafusions_first) return Read(details.Child(proto::MapType::kValue), context);
      return varied(MapType(Read(details.Child(proto::MapType::kKey), context),
                            Read(details.Child(proto::MapType::kValue), context)));
    case Kind::kStruct: {
      std::vector<Type> fields;
      for (const std::string_view field : details.Texts(proto::kOnly)) {
        fields.push_back(Read(Message(field), context));
      }
      return varied(RowType(fields));
    }
    case Kind::kUserDefined:
      return varied(ReadUserDefined(details.Number(proto::UserType::kAnchor),
                                    details.Children(proto::UserType::kParameters), context));
    case Kind::kUnbound:
      Refuse("a type is not bound");
    case Kind::kAlias:
      Refuse("aliases of types are not supported");
    case 0:
      Refuse("a type is missing");
    default:
      Refuse("the type of kind ", kind, " is not supported");
  }
}

Type TypeReader::ApplyVariation(const Type& type, int64_t variation) const {
  if (variation == 0) return type;
  const Declared* declared = extensions_.FindVariation(variation);
  if (declared == nullptr && extensions_.producer() == Producer::kDataFusion) {
    if (const std::optional<Type> varied = DataFusionVariation(type, variation)) return *varied;
  }
  Refuse("the variation ", declared != nullptr ? declared->ToString() : Cat(variation), " of ",
         type, " is not supported");
}

Type TypeReader::ReadUserDefined(int64_t anchor, const std::vector<Message>& parameters) const {
  return ReadUserDefined(anchor, parameters, {});
}

Type TypeReader::ReadUserDefined(int64_t anchor, const std::vector<Message>& parameters,
                                 TypeContext context) const {
  const Declared& declared = extensions_.TypeAt(anchor);
  if (declared.is_own()) return ReadOwn(declared, parameters, context);
  if (const std::optional<Type> known = WellKnownType(declared)) return *known;
  Refuse("the type ", declared, " is not supported");
}

Type TypeReader::ReadOwn(const Declared& declared, const std::vector<Message>& parameters,
                         TypeContext context) const {
  using Parameter = proto::TypeParameter;
  const auto at = [&](int64_t i) -> const Message& {
    return ItemAt(parameters, i, "type parameter");
  };
  const auto text = [&](int64_t i) { return std::string(at(i).Text(Parameter::kString)); };
  const auto number = [&](int64_t i) { return at(i).Number(Parameter::kInteger); };
  const auto type = [&](int64_t i) { return Read(at(i).Child(Parameter::kType), context); };

  const std::string_view name = declared.name;
  const auto* plain = std::ranges::find(kOwnNames, name, &OwnName::name);
  if (plain != kOwnNames.end()) return plain->id;
  if (name == "duration") return Type::Duration(UnitWith(number(0)));
  if (name == "zoned") return Type::Timestamp(UnitWith(number(0)), text(1));
  if (name == "array") return ArrayType(type(0), number(1));
  if (name == "enum") {
    std::vector<std::string> categories;
    for (int64_t i = 0; i < std::ssize(parameters); ++i) categories.push_back(text(i));
    return Type::Enum(std::move(categories));
  }
  if (name == "record" || name == "union") {
    std::vector<Field> members;
    for (int64_t i = 0; i < std::ssize(parameters); i += 2) {
      members.push_back({text(i), type(i + 1)});
    }
    return name == "union" ? UnionType(members) : StructType(members);
  }
  if (name == "arrow" && context.is_column) {
    return FromBytes<Type>(Unwrap(arrow::util::base64_decode(text(0)), Fault::kQuery, "a type"));
  }
  Refuse("the type ", declared, " is not supported");
}

}  // namespace tammar::internal::substrait
