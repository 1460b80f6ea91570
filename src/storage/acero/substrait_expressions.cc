#include "storage/acero/substrait_expressions.h"

#include <arrow/compute/api_aggregate.h>
#include <arrow/compute/api_scalar.h>
#include <arrow/compute/cast.h>
#include <arrow/compute/function.h>
#include <arrow/compute/registry.h>
#include <arrow/engine/substrait/serde.h>
#include <arrow/scalar.h>

#include "core/arrow_status.h"

namespace tammar::internal::storage {
namespace {

namespace engine = arrow::engine;

template <class T>
T Accept(arrow::Result<T> result) {
  return Unwrap(std::move(result), Fault::kQuery, "the plan is not valid");
}

[[noreturn]] void FailFunction(std::string_view name) {
  Fail(Fault::kQuery, "unknown function '", name, "' in the plan");
}

void CheckArrowFunction(const std::string& name, cp::Function::Kind kind) {
  const auto function = cp::GetFunctionRegistry()->GetFunction(name);
  if (!function.ok() || (*function)->kind() != kind) FailFunction(name);
  if ((*function)->doc().options_required) {
    Fail(Fault::kQuery, "the function '", name, "' needs options, which a plan cannot give");
  }
}

// Returns the first preference of the option `name`, or an empty string.
std::string_view OptionOf(const std::vector<Message>& options, std::string_view name) {
  for (const Message& option : options) {
    const std::vector<std::string_view> values = option.Texts(proto::Option::kPreferences);
    if (option.Text(proto::Option::kName) == name && !values.empty()) return values[0];
  }
  return "";
}

cp::Expression PatternCall(std::string_view function, const std::vector<cp::Expression>& args,
                           std::string_view sensitivity) {
  const arrow::Datum* pattern = args.size() == 2 ? args[1].literal() : nullptr;
  if (pattern == nullptr || pattern->type()->id() != arrow::Type::STRING ||
      !pattern->scalar()->is_valid) {
    Fail(Fault::kQuery, "the function '", function, "' takes a value and a literal string");
  }
  const bool ignores_case = sensitivity.starts_with("CASE_INSENSITIVE");
  return cp::call(std::string(function), {args[0]},
                  cp::MatchSubstringOptions(pattern->scalar()->ToString(), ignores_case));
}

// Converts a FieldReference message.
cp::Expression ReadColumnPath(const Message& selection, int depth) {
  constexpr const char* kProblem = "the plan refers to something other than a column or its fields";
  const bool is_direct =
      selection.kind() == proto::Selection::kDirect || selection.kind() == proto::Selection::kRoot;
  std::vector<int> path;
  Message segment = selection.Child(proto::Selection::kDirect);
  while (segment.kind() != 0) {
    ++depth;
    substrait::CheckDepth(depth);
    const Message step = segment.Child(proto::Segment::kStructField);
    const int64_t index = step.Number(proto::StructField::kIndex);
    const bool is_field = segment.kind() == proto::Segment::kStructField;
    if (!is_field || index < 0 || index >= INT32_MAX) Fail(Fault::kQuery, kProblem);
    path.push_back(static_cast<int>(index));
    segment = step.Child(proto::StructField::kChild);
  }
  if (!is_direct || path.empty()) Fail(Fault::kQuery, kProblem);
  return cp::field_ref(arrow::FieldPath(std::move(path)));
}

}  // namespace

cp::Expression Connect(const std::string& function, std::span<const cp::Expression> operands) {
  if (operands.size() == 1) return operands[0];
  const size_t half = operands.size() / 2;
  return cp::call(function, {Connect(function, operands.first(half)),
                             Connect(function, operands.subspan(half))});
}

ExpressionReader::ExpressionReader(const Message& plan) {
  std::unordered_map<uint32_t, std::string_view> uris;
  for (const Message& uri : plan.Children(proto::PlanMessage::kUris)) {
    uris[uri.Number(proto::Uri::kAnchor)] = uri.Text(proto::Uri::kText);
  }
  std::unordered_map<uint32_t, engine::Id> types;
  for (const Message& extension : plan.Children(proto::PlanMessage::kExtensions)) {
    const Message mapping = extension.Child(extension.kind());
    const std::string_view name = mapping.Text(proto::Mapping::kName);
    // A function's name may end in a colon and its argument types.
    const engine::Id id{uris[mapping.Number(proto::Mapping::kUri)], name.substr(0, name.find(':'))};
    const int64_t anchor = mapping.Number(proto::Mapping::kAnchor);
    if (extension.kind() == proto::Extension::kType) types[anchor] = id;
    if (extension.kind() == proto::Extension::kFunction) functions_[anchor] = id;
  }
  types_ = Accept(engine::ExtensionSet::Make(uris, types, {}, {}));
}

ArrowSchema ExpressionReader::ReadSchema(std::string_view bytes) const {
  CheckNamedStruct(Message(bytes), 0);
  return Accept(engine::DeserializeSchema(arrow::Buffer(bytes), types_));
}

engine::Id ExpressionReader::FunctionAt(int64_t anchor) const {
  const auto found = functions_.find(anchor);
  if (found == functions_.end()) Fail(Fault::kQuery, "the plan declares no function ", anchor);
  return found->second;
}

cp::Expression ExpressionReader::Read(std::string_view bytes, int depth) {
  ++depth;
  substrait::CheckDepth(depth);
  // A list tests a copy of its value for each item, so a short plan can stand for a huge one.
  constexpr int kMaxExpressions = 10000;
  ++expressions_;
  if (expressions_ > kMaxExpressions) {
    Fail(Fault::kQuery, "the plan has more than ", kMaxExpressions, " expressions");
  }
  const Message expression(bytes);
  const Message body = expression.Child(expression.kind());
  switch (expression.kind()) {
    case proto::Expression::kLiteral: {
      CheckLiteral(body, depth);
      // Arrow gets only the field that was checked.
      const std::string alone =
          TextField(proto::Expression::kLiteral, expression.Text(proto::Expression::kLiteral));
      cp::Expression literal = Accept(engine::DeserializeExpression(arrow::Buffer(alone), types_));
      Check(literal.literal()->scalar()->ValidateFull(), Fault::kQuery, "a literal is not valid");
      return literal;
    }
    case proto::Expression::kSelection:
      return ReadColumnPath(body, depth);
    case proto::Expression::kCall:
      return ReadCall(body, depth);
    case proto::Expression::kIfThen:
      return ReadIfThen(body, depth);
    case proto::Expression::kOrList:
      return ReadOrList(body, depth);
    case proto::Expression::kCast: {
      if (body.Number(proto::Cast::kOnFailure) == proto::Cast::kReturnNull) {
        Fail(Fault::kQuery, "the plan has a cast that gives null on failure, which Acero lacks");
      }
      CheckType(body.Child(proto::Cast::kType), depth);
      const arrow::Buffer type(body.Text(proto::Cast::kType));
      return cp::call("cast", {Read(body.Text(proto::Cast::kInput), depth)},
                      cp::CastOptions::Safe(Accept(engine::DeserializeType(type, types_))));
    }
    default:
      Fail(Fault::kQuery, "the plan has an expression of the unsupported kind ", expression.kind());
  }
}

cp::Expression ExpressionReader::ReadIfThen(const Message& choice, int depth) {
  const std::vector<Message> clauses = choice.Children(proto::IfThen::kClauses);
  if (clauses.empty()) Fail(Fault::kQuery, "the plan has an if without a condition");
  std::vector<cp::Expression> conditions;
  std::vector<std::string> names;
  std::vector<cp::Expression> args(1);
  for (const Message& clause : clauses) {
    names.push_back(Cat(names.size()));
    conditions.push_back(Read(clause.Text(proto::Clause::kIf), depth));
    args.push_back(Read(clause.Text(proto::Clause::kThen), depth));
  }
  if (choice.Has(proto::IfThen::kElse)) {
    args.push_back(Read(choice.Text(proto::IfThen::kElse), depth));
  }
  args[0] = cp::project(std::move(conditions), std::move(names));
  return cp::call("case_when", std::move(args));
}

cp::Expression ExpressionReader::ReadOrList(const Message& list, int depth) {
  const std::string_view value = list.Text(proto::OrList::kValue);
  const std::vector<std::string_view> items = list.Texts(proto::OrList::kItems);
  std::vector<cp::Expression> tests{cp::literal(false)};
  for (const std::string_view item : items) {
    tests.push_back(cp::call("equal", {Read(value, depth), Read(item, depth)}));
  }
  return Connect("or_kleene", tests);
}

cp::Expression ExpressionReader::ReadCall(const Message& call, int depth) {
  const engine::Id id = FunctionAt(call.Number(proto::Call::kFunction));
  const std::string name(id.name);
  engine::SubstraitCall standard(id, arrow::null(), true);
  std::vector<cp::Expression> args;
  for (const Message& argument : call.Children(proto::Call::kArguments)) {
    if (argument.Has(proto::Argument::kEnum)) {
      standard.SetEnumArg(standard.size(), std::string(argument.Text(proto::Argument::kEnum)));
    } else {
      args.push_back(Read(argument.Text(proto::Argument::kValue), depth));
      standard.SetValueArg(standard.size(), args.back());
    }
  }
  if (args.empty()) Fail(Fault::kQuery, "the plan calls '", name, "' without arguments");
  if (id.uri == kArrowFunctions) {
    CheckArrowFunction(name, cp::Function::SCALAR);
    return cp::call(name, std::move(args));
  }
  const std::vector<Message> options = call.Children(proto::Call::kOptions);
  if (name == "and" || name == "or") return Connect(name + "_kleene", args);
  if (name == "coalesce") return cp::call(name, std::move(args));
  for (const auto& [arrow, substrait] : kPatternFunctions) {
    if (name == substrait) return PatternCall(arrow, args, OptionOf(options, "case_sensitivity"));
  }
  for (const Message& option : options) {
    standard.SetOption(option.Text(proto::Option::kName),
                       option.Texts(proto::Option::kPreferences));
  }
  // By name alone: producers spell the standard's URIs in many ways.
  const auto convert = types_.registry()->GetSubstraitCallToArrowFallback(name);
  if (!convert.ok()) FailFunction(name);
  return Accept((*convert)(standard));
}

cp::Aggregate ExpressionReader::ReadMeasure(const Message& measure, int depth,
                                            std::vector<cp::Expression>& inputs) {
  using Fields = proto::AggregateCall;
  const Message call = measure.Child(proto::Measure::kFunction);
  const engine::Id id = FunctionAt(call.Number(Fields::kFunction));
  cp::Aggregate aggregate;
  aggregate.function = id.name;
  std::string& name = aggregate.function;
  for (const Message& argument : call.Children(Fields::kArguments)) {
    aggregate.target.emplace_back(static_cast<int>(inputs.size()));
    inputs.push_back(Read(argument.Text(proto::Argument::kValue), depth));
  }
  const bool is_distinct = call.Number(Fields::kInvocation) == Fields::kDistinct;
  const int64_t phase = call.Number(Fields::kPhase);
  if (measure.Has(proto::Measure::kFilter) || call.Has(Fields::kSorts) ||
      (phase != 0 && phase != Fields::kInitialToResult) || (is_distinct && name != "count")) {
    Fail(Fault::kQuery, "the aggregate '", name,
         "' has a filter, an order, a phase or DISTINCT, which Acero lacks");
  }
  if (name == "count") {
    name = is_distinct ? "count_distinct" : aggregate.target.empty() ? "count_all" : "count";
  } else if (name == "avg") {
    name = "mean";
  } else if (id.uri != kArrowFunctions && (name == "std_dev" || name == "variance")) {
    if (name == "std_dev") name = "stddev";
    const bool is_all = OptionOf(call.Children(Fields::kOptions), "distribution") == "POPULATION";
    aggregate.options = std::make_shared<cp::VarianceOptions>(is_all ? 0 : 1);
  }
  CheckArrowFunction(name, cp::Function::SCALAR_AGGREGATE);
  if (aggregate.target.size() != (name == "count_all" ? 0 : 1)) {
    Fail(Fault::kQuery, "the aggregate '", id.name, "' has a wrong number of arguments");
  }
  return aggregate;
}

}  // namespace tammar::internal::storage
