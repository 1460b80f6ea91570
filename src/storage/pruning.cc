#include "storage/pruning.h"

#include <arrow/array/util.h>
#include <arrow/type.h>

#include "core/arrow_bridge.h"
#include "core/arrow_status.h"

namespace tammar::internal::storage {
namespace {

using PartTest = std::function<bool(const Part&)>;

bool AnyPart(const Part& /*part*/) { return true; }

PartTest ComparisonTest(const TableInfo& table, const arrow::Schema& schema,
                        const cp::Expression::Call& call) {
  const bool is_mirrored = call.arguments[0].literal() != nullptr;
  const arrow::FieldRef* reference = call.arguments[is_mirrored ? 1 : 0].field_ref();
  const arrow::Datum* literal = call.arguments[is_mirrored ? 0 : 1].literal();
  if (reference == nullptr || literal == nullptr || !literal->is_scalar()) return AnyPart;
  const arrow::FieldPath path = Unwrap(reference->FindOne(schema), Fault::kQuery);
  const size_t column = table.schema->IndexOf(schema.field(path[0])->name());
  const Type& type = (*table.schema)[column].type;
  if (type.is(TypeId::kNested)) return AnyPart;
  const Type given = Type::FromArrow(literal->type());
  if (given != type && !(given.is_integer() && type.is_integer())) return AnyPart;
  Value value =
      Value::At(ImportArray(Unwrap(arrow::MakeArrayFromScalar(*literal->scalar(), 1))), 0);
  if (value.is_null()) return AnyPart;
  if (given != type) value = Value::Integer(type, value.integer());

  const std::string& name = call.function_name;
  const bool takes_equal = name.ends_with("equal");
  const bool takes_less = name.starts_with(is_mirrored ? "greater" : "less");
  const bool takes_more = name.starts_with(is_mirrored ? "less" : "greater");
  return [=](const Part& part) {
    const Value& min = part.mins[column];
    const Value& max = part.maxes[column];
    return min.is_null() || (takes_less && min < value) || (takes_more && value < max) ||
           (takes_equal && !(value < min) && !(max < value));
  };
}

PartTest TestOf(const TableInfo& table, const arrow::Schema& schema, const cp::Expression& filter) {
  const cp::Expression::Call* call = filter.call();
  if (call == nullptr || call->arguments.size() != 2) return AnyPart;
  const std::string& name = call->function_name;
  if (name == "and_kleene" || name == "or_kleene") {
    return [is_and = name == "and_kleene", a = TestOf(table, schema, call->arguments[0]),
            b = TestOf(table, schema, call->arguments[1])](const Part& part) {
      return is_and ? a(part) && b(part) : a(part) || b(part);
    };
  }
  const bool compares = name == "equal" || name.starts_with("less") || name.starts_with("greater");
  return compares ? ComparisonTest(table, schema, *call) : AnyPart;
}

}  // namespace

std::vector<int64_t> PartsThatMayMatch(const TableInfo& table, const TableUse& use) {
  std::vector<PartTest> tests;
  for (const cp::Expression& filter : use.filters)
    tests.push_back(TestOf(table, *use.schema, filter));
  std::vector<int64_t> parts;
  for (int64_t i = 0; i < std::ssize(table.parts); ++i) {
    const auto passes = [&](const PartTest& test) { return test(table.parts[i]); };
    if (std::ranges::all_of(tests, passes)) parts.push_back(i);
  }
  return parts;
}

}  // namespace tammar::internal::storage
