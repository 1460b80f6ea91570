// Reads the expressions that depend only on their own row. placeholders.cc has the others.
#include "core/ascii.h"
#include "expr/nested.h"
#include "substrait/literals.h"
#include "substrait/scope.h"
#include "substrait/sort_keys.h"

namespace tammar::internal::substrait {
namespace {

std::string InCapitals(std::string_view text) {
  std::string upper(text);
  for (char& c : upper) c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
  return upper;
}

ExprPtr MapOf(Exprs keys, Exprs values) {
  return Call("map", {Call("list_value", std::move(keys)), Call("list_value", std::move(values))});
}

ExprPtr ContextVariable(const Message& variable) {
  if (variable.kind() == proto::ContextVariable::kZone) return TextLiteral("UTC");
  if (variable.kind() == proto::ContextVariable::kDate) return Call("current_date", {});
  const Message type = variable.Child(proto::ContextVariable::kTimestamp);
  return CastTo(Call("now", {}), Type::Timestamp(UnitWith(type.Number(proto::kOnly)), "UTC"));
}

}  // namespace

Scope::Scope(PlanReader& reader, const Relation& input, const Message& host)
    : reader_(reader),
      schema_(input.plan->schema),
      binder_(*schema_),
      columns_(input.Refs()),
      anchors_{host.Child(proto::AnyRel::kCommon).Number(proto::Common::kAnchor), input.anchor} {
  for (const std::string& name : input.columns) {
    outer_columns_.push_back(OuterColumnRef(name, schema_->TypeOf(name)));
  }
}

ExprPtr Scope::Read(const Message& expression, bool null_is_false) {
  const PlanReader::Level level(reader_);
  const int kind = expression.kind();
  if (kind == 0) Refuse("an expression is missing");
  if (kind >= proto::Expression::kDetached) {
    Refuse("detached expressions, named lambdas and later kinds of expression are not supported");
  }
  const Message body = expression.Child(kind);
  if (kind == proto::Expression::kLiteral) return ReadLiteral(body);
  if (kind == proto::Expression::kSelection) return ReadSelection(body);
  reader_.CountNode();
  ExprPtr value = ReadBranch(kind, body, null_is_false);
  reader_.CountExpanded(value);
  return value;
}

ExprPtr Scope::ReadBranch(int kind, const Message& body, bool null_is_false) {
  using Kind = proto::Expression;
  switch (kind) {
    case Kind::kCall:
      return ReadCall(body, null_is_false);
    case Kind::kWindow:
      return ReadWindowCall(body, {});
    case Kind::kIfThen:
    case Kind::kSwitch:
      return ReadChoice(body, kind == Kind::kSwitch);
    case Kind::kOrList: {
      body.CheckFields("a list of values", {proto::OrList::kValue, proto::OrList::kItems});
      Exprs args = {Read(body.Child(proto::OrList::kValue))};
      std::ranges::move(ReadAll(body, proto::OrList::kItems), std::back_inserter(args));
      if (args.size() == 1) return BoolLiteral(false);
      return Call("in", Comparable(std::move(args), EmptyInvocation()));
    }
    case Kind::kMultiOrList:
      return ReadRowList(body);
    case Kind::kCast:
      return ReadCast(body);
    case Kind::kSubquery:
      return ReadSubquery(body, null_is_false);
    case Kind::kNested:
      return ReadNested(body);
    case Kind::kParameter:
      return ReadLiteral(reader_.ValueOfParameter(body.Number(proto::Parameter::kAnchor)));
    case Kind::kLambda:
      return ReadLambda(body);
    case Kind::kContextVariable:
      return ContextVariable(body);
    case Kind::kInvocation:
      Refuse("the invocation of a lambda is not supported");
    default:
      Refuse("an expression of kind ", kind, " is not supported");
  }
}

Exprs Scope::ReadAll(const Message& message, int field) {
  Exprs all;
  for (const std::string_view bytes : message.Texts(field)) all.push_back(Read(Message(bytes)));
  reader_.CountExpanded(all.size());
  return all;
}

Exprs Scope::ReadConditions(const Message& expression) {
  const ExprPtr condition = Read(expression, /*null_is_false=*/true);
  const Type type = TypeOf(condition);
  if (!type.is(TypeId::kBool) && !type.is(TypeId::kNull)) {
    Refuse("a condition must evaluate to bool, not to ", type);
  }
  return Conjuncts(condition);
}

std::vector<SortKey> Scope::ReadSortKeys(const Message& message, int field) {
  std::vector<SortKey> keys;
  for (const std::string_view bytes : message.Texts(field)) {
    reader_.CountNode();
    const Message key(bytes);
    keys.push_back(DirectedKey(Read(key.Child(proto::SortKey::kExpression)), key));
  }
  return keys;
}

ExprPtr Scope::ReadLiteral(const Message& literal) {
  using Kind = proto::Literal;
  const int kind = LiteralKind(literal);
  if (kind == Kind::kEmptyList || kind == Kind::kEmptyMap) {
    const bool is_list = kind == Kind::kEmptyList;
    const std::string type =
        TextField(is_list ? proto::Type::kList : proto::Type::kMap, literal.Text(kind));
    return CastTo(is_list ? Call("list_value", {}) : MapOf({}, {}),
                  reader_.types().Read(Message(type)));
  }
  if (kind != Kind::kList && kind != Kind::kStruct && kind != Kind::kMap) {
    return Literal(ReadValue(literal, reader_.types()));
  }
  const PlanReader::Level level(reader_);
  Exprs items;
  Exprs values;
  for (const std::string_view bytes : literal.Child(kind).Texts(proto::kOnly)) {
    const Message item(bytes);
    items.push_back(ReadLiteral(kind == Kind::kMap ? item.Child(proto::MapType::kKey) : item));
    if (kind != Kind::kMap) continue;
    if (items.back()->is(Expr::Kind::kLiteral) && items.back()->value.is_null()) {
      Refuse("no literal map may have a null key");
    }
    values.push_back(ReadLiteral(item.Child(proto::MapType::kValue)));
  }
  reader_.CountExpanded(items.size());
  if (kind == Kind::kMap) return MapOf(std::move(items), std::move(values));
  return Call(kind == Kind::kList ? "list_value" : "row", std::move(items));
}

const Exprs& Scope::ColumnsAtRoot(const Message& selection) const {
  if (selection.Has(proto::Selection::kLambdaParameter)) {
    const int64_t steps = selection.Child(proto::Selection::kLambdaParameter).Number(proto::kOnly);
    if (steps < 0 || steps >= std::ssize(lambdas_)) Refuse("a parameter is outside its lambda");
    return lambdas_[lambdas_.size() - 1 - steps];
  }
  if (!selection.Has(proto::Selection::kOuter)) return columns_;
  const Message outer = selection.Child(proto::Selection::kOuter);
  const int64_t steps = outer.Number(proto::OuterReference::kSteps);
  const int64_t anchor = outer.Number(proto::OuterReference::kAnchor);
  const std::vector<const Scope*>& scopes = reader_.outer_scopes();
  for (int64_t step = 1; step <= std::ssize(scopes); ++step) {
    const Scope& scope = *scopes[scopes.size() - step];
    // Tools put the anchor on the relation that has the subquery, or on that one's input.
    const bool is_anchored = anchor != 0 && std::ranges::count(scope.anchors_, anchor) > 0;
    if (step == steps || is_anchored) return scope.outer_columns_;
  }
  Refuse("an outer reference leads to no enclosing query");
}

ExprPtr Scope::ReadSelection(const Message& selection) {
  using Fields = proto::Selection;
  if (selection.Has(Fields::kMasked)) Refuse("a reference with a mask is not supported");
  selection.CheckFields("a reference", {Fields::kDirect, Fields::kExpression, Fields::kRoot,
                                        Fields::kOuter, Fields::kLambdaParameter});
  const Message segment = selection.Child(Fields::kDirect);
  if (selection.Has(Fields::kExpression)) {
    return MemberOf(Read(selection.Child(Fields::kExpression)), segment);
  }
  if (segment.kind() != proto::Segment::kStructField) Refuse("a reference names no column");
  const Message field = segment.Child(segment.kind());
  const ExprPtr column =
      ItemAt(ColumnsAtRoot(selection), field.Number(proto::StructField::kIndex), "column");
  return MemberOf(column, field.Child(proto::StructField::kChild));
}

ExprPtr Scope::MemberOf(const ExprPtr& value, const Message& segment) {
  const int kind = segment.kind();
  if (kind == 0) return value;
  const PlanReader::Level level(reader_);
  reader_.CountNode();
  const Message step = segment.Child(kind);
  const Type type = TypeOf(value);
  ExprPtr member;
  if (kind == proto::Segment::kMapKey && IsMap(type)) {
    member = Call("map_extract_value", {value, ReadLiteral(step.Child(proto::kOnly))});
  } else if (kind == proto::Segment::kListElement && ItemType(type) && !IsMap(type)) {
    // Negative offsets count from the end in both.
    const Int128 offset = static_cast<int32_t>(step.Number(proto::StructField::kIndex));
    member = Call("list_extract", {value, IntLiteral(offset + (offset >= 0), TypeId::kInt64)});
  } else if (kind == proto::Segment::kStructField && StructFields(type)) {
    const int64_t index = step.Number(proto::StructField::kIndex);
    ItemAt(*StructFields(type), index, "field");
    member = Call("struct_extract_at", {value, IntLiteral(index + 1)});
  } else {
    Refuse("a reference picks a member that ", type, " does not have");
  }
  return MemberOf(member, step.Child(proto::StructField::kChild));
}

Invocation Scope::EmptyInvocation() {
  return {.producer = reader_.producer(),
          .type_of = [this](const ExprPtr& expr) { return TypeOf(expr); }};
}

Invocation Scope::ReadInvocation(const Message& call, const CallFields& fields,
                                 bool null_is_false) {
  Invocation invocation = EmptyInvocation();
  invocation.function = reader_.extensions().FunctionAt(call.Number(proto::Call::kFunction));
  const bool is_conjunction = invocation.function.name == "and";
  invocation.args = ReadAll(call, fields.values);
  for (const std::string_view bytes : call.Texts(fields.arguments)) {
    const Message argument(bytes);
    if (argument.kind() == proto::Argument::kEnum) {
      invocation.enums.push_back(InCapitals(argument.Text(proto::Argument::kEnum)));
    } else if (argument.kind() == proto::Argument::kValue) {
      invocation.args.push_back(
          Read(argument.Child(proto::Argument::kValue), null_is_false && is_conjunction));
    } else {
      invocation.RefuseWith("an argument that is neither a value nor an enum");
    }
  }
  for (const std::string_view bytes : call.Texts(fields.options)) {
    const Message option(bytes);
    std::vector<std::string>& values =
        invocation.options[AsciiLower(option.Text(proto::Option::kName))];
    for (const std::string_view value : option.Texts(proto::Option::kPreferences)) {
      values.push_back(InCapitals(value));
    }
  }
  const Message type = call.Child(fields.type);
  if (type.kind() != 0 && type.kind() != proto::Type::kUnbound) {
    invocation.stated = reader_.types().Read(type);
  }
  return invocation;
}

ExprPtr Scope::ReadCall(const Message& call, bool null_is_false) {
  using Fields = proto::Call;
  call.CheckFields("a call", {Fields::kFunction, Fields::kValues, Fields::kType, Fields::kArguments,
                              Fields::kOptions});
  return TranslateScalarCall(ReadInvocation(
      call, {Fields::kType, Fields::kArguments, Fields::kOptions, Fields::kValues}, null_is_false));
}

ExprPtr Scope::ReadChoice(const Message& choice, bool is_switch) {
  using Fields = proto::IfThen;
  choice.CheckFields("a choice", {Fields::kClauses, Fields::kElse, is_switch ? Fields::kMatch : 0});
  const Invocation context = EmptyInvocation();
  ExprPtr subject = is_switch ? Read(choice.Child(Fields::kMatch)) : nullptr;
  Exprs tests;
  Exprs results;
  for (const std::string_view bytes : choice.Texts(Fields::kClauses)) {
    const Message clause(bytes);
    const Message given = clause.Child(proto::Clause::kIf);
    const ExprPtr test = is_switch ? ReadLiteral(given) : Read(given);
    // DataFusion writes the x of CASE x WHEN as a first clause without a result.
    if (!subject && tests.empty() && !clause.Has(proto::Clause::kThen)) {
      subject = test;
      continue;
    }
    tests.push_back(subject ? Call("=", Comparable({subject, test}, context)) : test);
    results.push_back(Read(clause.Child(proto::Clause::kThen)));
  }
  if (tests.empty()) Refuse("a choice has no condition");
  results.push_back(choice.Has(Fields::kElse) ? Read(choice.Child(Fields::kElse)) : NullLiteral());
  results = InOneType(std::move(results), context);
  Exprs args;
  for (size_t i = 0; i < tests.size(); ++i) args.insert(args.end(), {tests[i], results[i]});
  args.push_back(results.back());
  return Call("case", std::move(args));
}

ExprPtr Scope::ReadCast(const Message& cast) {
  using Fields = proto::Cast;
  cast.CheckFields("a cast", {Fields::kType, Fields::kInput, Fields::kOnFailure});
  const int64_t on_failure = cast.Number(Fields::kOnFailure);
  if (on_failure < 0 || on_failure > Fields::kThrow) {
    Refuse("a cast has an unknown kind of failure");
  }
  const bool gives_null = on_failure == Fields::kReturnNull;
  const Message target = cast.Child(Fields::kType);
  const Type type = reader_.types().Read(target);
  const ExprPtr input = Read(cast.Child(Fields::kInput));
  ExprPtr value = TranslateCast(input, TypeOf(input), type, gives_null, reader_.producer());
  const int kind = target.kind();
  if (kind < proto::Type::kFixedChar || kind > proto::Type::kFixedBinary) return value;

  // The engine's string types have no length, so the cast's result is checked against it here.
  const int64_t length = target.Child(kind).Number(proto::kOnly);
  const bool is_binary = kind == proto::Type::kFixedBinary;
  const ExprPtr fits = Call(
      is_binary ? "=" : "<=",
      {Call(is_binary ? "octet_length" : "length", {value}), IntLiteral(length, TypeId::kInt64)});
  if (gives_null) return If(fits, value, NullLiteral());
  return FailUnless(fits, value, Cat("a value does not fit a length of ", length));
}

ExprPtr Scope::ReadRowList(const Message& list) {
  list.CheckFields("a list of rows", {proto::OrList::kValue, proto::OrList::kItems});
  const Exprs values = ReadAll(list, proto::OrList::kValue);
  Exprs matches = {BoolLiteral(false)};
  for (const std::string_view bytes : list.Texts(proto::OrList::kItems)) {
    reader_.CountNode();
    Exprs row = ReadAll(Message(bytes), proto::kOnly);
    if (row.size() != values.size()) Refuse("a row of a list has ", row.size(), " values");
    for (size_t i = 0; i < row.size(); ++i) row[i] = Call("=", {values[i], row[i]});
    matches.push_back(Conjunction(std::move(row)));
  }
  return Call("or", std::move(matches));
}

ExprPtr Scope::ReadNested(const Message& nested) {
  using Fields = proto::Nested;
  const int kind = nested.KindBesides({Fields::kNullable});
  nested.CheckFields("a nested value", {Fields::kNullable, kind});
  if (kind == Fields::kStruct) return Call("row", ReadAll(nested.Child(kind), proto::kOnly));
  if (kind == Fields::kList) return Call("list_value", ReadAll(nested.Child(kind), proto::kOnly));
  if (kind != Fields::kMap) Refuse("a nested value is no struct, list or map");
  Exprs keys;
  Exprs values;
  for (const Message& entry : nested.Child(kind).Children(proto::kOnly)) {
    keys.push_back(Read(entry.Child(proto::MapType::kKey)));
    values.push_back(Read(entry.Child(proto::MapType::kValue)));
  }
  return MapOf(std::move(keys), std::move(values));
}

// The engine can type an outer column but not a bare lambda parameter. So the parameters are outer
// columns while the body is read, and are replaced afterwards.
ExprPtr Scope::ReadLambda(const Message& lambda) {
  std::vector<std::string> names;
  Exprs placeholders;
  Replacements parameters;
  for (const Message& type : lambda.Child(proto::Lambda::kParameters).Children(proto::kOnly)) {
    const std::string& name = names.emplace_back(PrivateName("item"));
    placeholders.push_back(OuterColumnRef(name, reader_.types().Read(type)));
    parameters[name] = LambdaParameter(name);
  }
  lambdas_.push_back(std::move(placeholders));
  const ExprPtr body = Read(lambda.Child(proto::Lambda::kBody));
  lambdas_.pop_back();
  if (HasPlaceholder(body)) Refuse("a subquery or a window in a lambda is not supported");
  return Lambda(names, ReplaceOuterColumns(body, parameters));
}

}  // namespace tammar::internal::substrait
