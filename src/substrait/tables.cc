// Reads of named and virtual tables.
#include "expr/nested.h"
#include "expr/scanner.h"
#include "substrait/scope.h"

namespace tammar::internal::substrait {
namespace {

// Whether a column of the type `actual` can be used unchanged by a plan that declares `declared`.
// Substrait's types have no zones, and tools differ in the time units that they read from a file.
bool IsDeclaredAs(const Type& actual, const Type& declared) {
  if (actual == declared) return true;
  if (actual.is(TypeId::kDuration) && declared.is(TypeId::kInterval)) return true;
  if (actual.id() != declared.id() || actual.is(TypeId::kDecimal)) return false;
  if (!actual.is(TypeId::kNested)) return actual.zone().empty() == declared.zone().empty();
  if (ItemType(actual) && ItemType(declared)) {
    return IsMap(actual) == IsMap(declared) && IsDeclaredAs(*ItemType(actual), *ItemType(declared));
  }
  const auto has = StructFields(actual);
  const auto wants = StructFields(declared);
  return has && wants && std::ranges::equal(*has, *wants, [&](const Field& a, const Field& b) {
           return (IsRow(declared) || EqualsIgnoringCase(a.name, b.name)) &&
                  IsDeclaredAs(a.type, b.type);
         });
}

// Whether other tools see the type `actual`, which Substrait lacks, as `declared`. It is then cast.
bool IsSeenAs(const Type& actual, const Type& declared) {
  switch (actual.id()) {
    case TypeId::kNull:
      return true;
    case TypeId::kEnum:
    case TypeId::kJson:
      return declared.is(TypeId::kString);
    case TypeId::kUuid:
      return declared.is(TypeId::kString) || declared.is(TypeId::kBinary);
    case TypeId::kHugeInt:
      return declared.is(TypeId::kInt64) ||
             (declared.is(TypeId::kDecimal) && declared.scale() == 0);
    default:
      return false;
  }
}

// A logical plan copies a name for each use, so a long name is replaced by a short one.
std::string NameInPlan(const std::string& declared) {
  constexpr size_t kLongest = 200;
  return PrivateName(declared.size() > kLongest ? "column" : declared);
}

// Some tools write all names in capitals.
const Field& FieldNamed(const Schema& schema, const std::string& name) {
  if (const std::optional<size_t> exact = schema.Find(name)) return schema[*exact];
  const auto is_alike = [&](const Field& field) { return EqualsIgnoringCase(field.name, name); };
  // Without exactly one match, this throws the usual error for an unknown column.
  if (std::ranges::count_if(schema.fields(), is_alike) != 1) schema.IndexOf(name);
  return *std::ranges::find_if(schema.fields(), is_alike);
}

Relation ReadNamedTable(PlanReader& reader, const Message& table,
                        const std::vector<Field>& declared) {
  table.CheckFields("a table's name", {proto::kOnly, proto::AnyRel::kAdvanced});
  CheckNoEnhancement(table.Child(proto::AnyRel::kAdvanced), "a table");
  const std::vector<std::string_view> path = table.Texts(proto::kOnly);
  if (path.empty()) Refuse("a table has no name");
  const PlanPtr rows = reader.tables()({path.begin(), path.end()});
  reader.CountExpanded(rows->schema->size());
  Relation result;
  std::vector<NamedExpr> columns;
  for (const auto& [name, type] : declared) {
    const Field& actual = FieldNamed(*rows->schema, name);
    ExprPtr value = ColumnRef(actual.name);
    if (actual.type.is(TypeId::kUnknown)) {
      value = CastTo(value, type);
    } else if (!IsDeclaredAs(actual.type, type)) {
      if (!IsSeenAs(actual.type, type)) {
        Refuse("the column '", name, "' of '", JoinText(path, "."), "' has the type ", actual.type,
               ", but the plan says ", type);
      }
      value = CastTo(value, type);
    }
    result.columns.push_back(NameInPlan(name));
    columns.push_back({result.columns.back(), value});
  }
  result.plan = Projected(rows, std::move(columns));
  return result;
}

Relation ReadVirtualTable(PlanReader& reader, const Message& table, std::vector<Field> fields) {
  using Fields = proto::VirtualTable;
  table.CheckFields("a virtual table", {Fields::kLiterals, Fields::kExpressions});
  Scope scope(reader, {SingleRowPlan()}, Message(""));
  std::vector<Exprs> rows;
  for (const std::string_view row : table.Texts(Fields::kLiterals)) {
    Exprs& cells = rows.emplace_back();
    for (const Message& cell : Message(row).Children(proto::kOnly)) {
      cells.push_back(scope.ReadLiteral(cell));
    }
  }
  for (const std::string_view row : table.Texts(Fields::kExpressions)) {
    rows.push_back(scope.ReadAll(Message(row), proto::kOnly));
  }
  Relation result;
  for (Field& field : fields) {
    field.name = NameInPlan(field.name);
    result.columns.push_back(field.name);
  }
  for (Exprs& row : rows) {
    if (row.size() != fields.size()) {
      Refuse("a row of a virtual table has ", row.size(), " values instead of ", fields.size());
    }
    for (size_t i = 0; i < row.size(); ++i) {
      if (scope.HasPlaceholder(row[i])) Refuse("a subquery in a virtual table is not supported");
      // Literal structs are rows, which a cast takes by position.
      if (row[i]->value.type() != fields[i].type) row[i] = CastTo(row[i], fields[i].type);
    }
  }
  result.plan = rows.empty() ? EmptyPlan(MakeSchema(fields)) : ValuesPlan(result.columns, rows);
  return result;
}

std::vector<std::string> Masked(const std::vector<std::string>& columns, const Message& mask) {
  std::vector<std::string> kept;
  for (const std::string_view bytes : mask.Child(proto::Mask::kSelect).Texts(proto::kOnly)) {
    const Message item(bytes);
    if (item.Has(proto::StructField::kChild)) Refuse("a read may pick only whole columns");
    kept.push_back(ItemAt(columns, item.Number(proto::StructField::kIndex), "column"));
  }
  return kept;
}

}  // namespace

Relation ReadTable(PlanReader& reader, const Message& read) {
  using Fields = proto::Read;
  if (read.Has(Fields::kFiles) || read.Has(Fields::kIceberg)) {
    Refuse("the plan names a file path; it may read only tables of the catalog");
  }
  const bool is_named = read.Has(Fields::kNamedTable);
  if (is_named == read.Has(Fields::kVirtualTable) || read.Has(Fields::kExtensionTable)) {
    Refuse("a plan may read only named tables and virtual ones");
  }
  // The specification lets a consumer ignore a best-effort filter.
  read.CheckFields("a read", {proto::AnyRel::kCommon, proto::AnyRel::kAdvanced, Fields::kSchema,
                              Fields::kFilter, Fields::kMask, Fields::kVirtualTable,
                              Fields::kNamedTable, Fields::kBestEffortFilter});
  const std::vector<Field> declared = reader.types().ReadColumns(read.Child(Fields::kSchema));
  CheckExpressionCount(declared.size());
  Relation rows = is_named ? ReadNamedTable(reader, read.Child(Fields::kNamedTable), declared)
                           : ReadVirtualTable(reader, read.Child(Fields::kVirtualTable), declared);
  if (read.Has(Fields::kFilter)) {
    Scope scope(reader, rows, read);
    rows.plan = scope.Filter(rows.plan, scope.ReadConditions(read.Child(Fields::kFilter)));
  }
  if (read.Has(Fields::kMask)) rows.columns = Masked(rows.columns, read.Child(Fields::kMask));
  return rows;
}

}  // namespace tammar::internal::substrait
