// ReadSubplan. The bytes come from the network, so nothing in them is trusted.
#include <algorithm>
#include <numeric>
#include <unordered_map>
#include <unordered_set>

#include "expr/properties.h"
#include "substrait/literals.h"
#include "substrait/sort_keys.h"
#include "substrait/subplan.h"

namespace tammar::internal::substrait {
namespace {

void Require(bool holds, std::string_view what) {
  if (!holds) Refuse("not a plan that Tammar pushes to storage: ", what);
}

std::vector<int64_t> Ascending(size_t first, size_t count) {
  std::vector<int64_t> numbers(count);
  std::iota(numbers.begin(), numbers.end(), static_cast<int64_t>(first));
  return numbers;
}

int64_t SelectedIndex(const Message& expression) {
  Require(expression.kind() == proto::Expression::kSelection, "a column is expected");
  const Message selection = expression.Child(proto::Expression::kSelection);
  selection.CheckFields("a column", {proto::Selection::kDirect, proto::Selection::kRoot});
  const Message segment = selection.Child(proto::Selection::kDirect);
  Require(segment.kind() == proto::Segment::kStructField, "a column is expected");
  const Message field = segment.Child(proto::Segment::kStructField);
  field.CheckFields("a column", {proto::StructField::kIndex});
  return field.Number(proto::StructField::kIndex);
}

// Limits the work that binding the plan's expressions will take. A shared subtree is bound once,
// but each use of a lambda binds its body anew, and a function may do that twice. With nested
// lambdas, a few bytes could therefore stand for exponential work.
class BindingWork {
 public:
  void Add(const Expr& expr) { Add(expr, seen_, 1); }

 private:
  using Seen = std::unordered_set<const Expr*>;

  void Add(const Expr& expr, Seen& seen, size_t times) {
    if (expr.is(Expr::Kind::kLiteral)) {
      literals_ += times;
    } else if (expr.is(Expr::Kind::kLambda)) {
      Seen in_body;
      Add(*expr.args.back(), in_body, std::min(2 * times, kMaxPlanBytes));
    } else {
      const bool is_new = seen.insert(&expr).second;
      if (is_new) {
        expressions_ += times;
        for (const ExprPtr& arg : expr.args) Add(*arg, seen, times);
      } else {
        literals_ += times;
      }
    }
    CheckExpressionCount(expressions_);
    if (literals_ > kMaxPlanBytes) Refuse("the plan stands for over ", kMaxPlanBytes, " literals");
  }

  Seen seen_;
  size_t expressions_ = 0;
  // References to subtrees that are already bound count as literals, since they cost as little.
  size_t literals_ = 0;
};

class SubplanReader {
 public:
  explicit SubplanReader(const Message& plan) : extensions_(plan), types_(extensions_) {}

  NamedSubplan Read(const Message& root) {
    const std::vector<std::string_view> names = root.Texts(proto::Root::kNames);
    Message rel = root.Child(proto::Root::kInput);
    const std::optional<Message> fetch =
        Take(rel, proto::Rel::kFetch, proto::Fetch::kCountExpression);
    const std::optional<Message> sort = Take(rel, proto::Rel::kSort, proto::Sort::kKeys);
    const int kind = rel.kind();
    Require(kind == proto::Rel::kProject || kind == proto::Rel::kAggregate,
            "it neither projects nor aggregates");
    const Message output = rel.Child(kind);
    rel = output.Child(proto::AnyRel::kInput);
    std::vector<std::string_view> conditions;
    while (rel.kind() == proto::Rel::kFilter) {
      const Message filter = *Take(rel, proto::Rel::kFilter, proto::Filter::kCondition);
      conditions.push_back(filter.Text(proto::Filter::kCondition));
    }
    std::ranges::reverse(conditions);

    NamedSubplan named = ReadTable(rel);
    Subplan& subplan = named.subplan;
    for (const std::string_view condition : conditions) {
      subplan.filters.push_back(ReadTree(condition));
    }
    if (kind == proto::Rel::kProject) {
      ReadProject(output, subplan);
    } else {
      ReadAggregate(output, subplan);
    }
    Require(names.size() == subplan.columns.size() + subplan.aggregates.size(),
            "its columns have no names");
    const size_t keys = subplan.columns.size();
    for (size_t i = 0; i < keys; ++i) subplan.columns[i].name = names[i];
    for (size_t i = keys; i < names.size(); ++i) subplan.aggregates[i - keys].name = names[i];
    if (sort) subplan.order = ReadOrder(*sort, names);
    if (fetch) subplan.limit = ReadLimit(*fetch);
    return named;
  }

 private:
  // If `rel` is of this kind, returns its message, and replaces `rel` by its input.
  static std::optional<Message> Take(Message& rel, int kind, int field) {
    if (rel.kind() != kind) return std::nullopt;
    Message taken = rel.Child(kind);
    taken.CheckFields("a pushed relation", {proto::AnyRel::kInput, field});
    rel = taken.Child(proto::AnyRel::kInput);
    return taken;
  }

  NamedSubplan ReadTable(const Message& rel) {
    Require(rel.kind() == proto::Rel::kRead, "it has another kind of relation");
    const Message read = rel.Child(proto::Rel::kRead);
    read.CheckFields("a pushed read", {proto::Read::kSchema, proto::Read::kNamedTable});
    const std::vector<std::string_view> name =
        read.Child(proto::Read::kNamedTable).Texts(proto::kOnly);
    Require(name.size() == 1, "it names no table");
    const SchemaPtr schema = MakeSchema(types_.ReadColumns(read.Child(proto::Read::kSchema)));
    columns_ = ColumnRefs(schema->names());
    return {std::string(name[0]), schema};
  }

  void ReadProject(const Message& project, Subplan& subplan) {
    project.CheckFields("a pushed projection", {proto::AnyRel::kCommon, proto::AnyRel::kInput,
                                                proto::Project::kExpressions});
    for (const std::string_view bytes : project.Texts(proto::Project::kExpressions)) {
      subplan.columns.push_back({"", ReadTree(bytes)});
    }
    const Message common = project.Child(proto::AnyRel::kCommon);
    common.CheckFields("a pushed projection", {proto::Common::kEmit});
    Require(common.Has(proto::Common::kEmit) &&
                common.Child(proto::Common::kEmit).Numbers(proto::kOnly) ==
                    Ascending(columns_.size(), subplan.columns.size()),
            "its projection emits other columns");
  }

  void ReadAggregate(const Message& aggregate, Subplan& subplan) {
    using Fields = proto::Aggregate;
    aggregate.CheckFields("a pushed aggregate", {proto::AnyRel::kInput, Fields::kGroupings,
                                                 Fields::kMeasures, Fields::kKeys});
    subplan.is_grouped = true;
    for (const std::string_view bytes : aggregate.Texts(Fields::kKeys)) {
      subplan.columns.push_back({"", ReadTree(bytes)});
    }
    const Message grouping = aggregate.Child(Fields::kGroupings);
    grouping.CheckFields("a pushed grouping", {proto::Grouping::kKeyReferences});
    Require(aggregate.Texts(Fields::kGroupings).size() == 1 &&
                grouping.Numbers(proto::Grouping::kKeyReferences) ==
                    Ascending(0, subplan.columns.size()),
            "it has grouping sets");
    for (const std::string_view measure : aggregate.Texts(Fields::kMeasures)) {
      subplan.aggregates.push_back({"", ReadMeasure(Message(measure))});
    }
  }

  AggregateCall ReadMeasure(const Message& measure) {
    using Fields = proto::AggregateCall;
    CountOutput();
    const Message function = measure.Child(proto::Measure::kFunction);
    function.CheckFields("a pushed measure",
                         {Fields::kFunction, Fields::kSorts, Fields::kPhase, Fields::kType,
                          Fields::kInvocation, Fields::kArguments});
    Require(function.Number(Fields::kPhase) == Fields::kInitialToIntermediate,
            "an aggregate does not give its state");
    AggregateCall call{std::string(OwnFunction(function.Number(Fields::kFunction)))};
    call.distinct = function.Number(Fields::kInvocation) == Fields::kDistinct;
    for (const std::string_view argument : function.Texts(Fields::kArguments)) {
      call.args.push_back(ReadTree(Message(argument).Text(proto::Argument::kValue)));
    }
    for (const Message& key : function.Children(Fields::kSorts)) {
      call.order.push_back(DirectedKey(ReadTree(key.Text(proto::SortKey::kExpression)), key));
    }
    if (measure.Has(proto::Measure::kFilter)) {
      call.filter = ReadTree(measure.Text(proto::Measure::kFilter));
    }
    return call;
  }

  std::vector<SortKey> ReadOrder(const Message& sort, const std::vector<std::string_view>& names) {
    std::vector<ExprPtr> outputs;
    outputs.reserve(names.size());
    for (const std::string_view name : names) outputs.push_back(ColumnRef(std::string(name)));
    std::vector<SortKey> order;
    for (const std::string_view bytes : sort.Texts(proto::Sort::kKeys)) {
      CountOutput();
      const Message key(bytes);
      const int64_t index = SelectedIndex(key.Child(proto::SortKey::kExpression));
      order.push_back(DirectedKey(ItemAt(outputs, index, "column"), key));
    }
    return order;
  }

  size_t ReadLimit(const Message& fetch) {
    const Value count = ReadTree(fetch.Text(proto::Fetch::kCountExpression))->value;
    const bool is_number = count.type().is(TypeId::kInt64) || count.type().is(TypeId::kUInt64);
    Require(is_number && !count.is_null() && count.integer() >= 0, "its limit is no count");
    return static_cast<size_t>(count.integer());
  }

  std::string_view OwnFunction(int64_t anchor) const {
    const Declared& function = extensions_.FunctionAt(anchor);
    if (!function.is_own()) Require(false, Cat("it has the function ", function));
    return function.name;
  }

  // Counts a whole expression. Even a bare literal counts, since it becomes a column.
  void CountOutput() {
    ++outputs_;
    CheckExpressionCount(outputs_);
  }

  ExprPtr ReadTree(std::string_view bytes) {
    CountOutput();
    ExprPtr expr = ReadNode(Message(bytes), 1);
    work_.Add(*expr);
    return expr;
  }

  ExprPtr ReadNode(const Message& expression, int depth) {
    // The argument of $again or $parameter is one level more than the tree has.
    CheckDepth(depth - 1);
    const int kind = expression.kind();
    if (kind == proto::Expression::kLiteral) {
      return Literal(ReadValue(expression.Child(kind), types_));
    }
    if (kind == proto::Expression::kCall) return ReadCall(expression.Child(kind), depth);
    if (kind != proto::Expression::kCast) {
      return ItemAt(columns_, SelectedIndex(expression), "column").expr;
    }
    const Message cast = expression.Child(kind);
    const ExprPtr input = ReadNode(cast.Child(proto::Cast::kInput), depth + 1);
    const Type type = types_.Read(cast.Child(proto::Cast::kType));
    const bool gives_null = cast.Number(proto::Cast::kOnFailure) == proto::Cast::kReturnNull;
    return Numbered(gives_null ? TryCastTo(input, type) : CastTo(input, type));
  }

  ExprPtr ReadCall(const Message& call, int depth) {
    call.CheckFields("a pushed call",
                     {proto::Call::kFunction, proto::Call::kType, proto::Call::kArguments});
    const std::string_view name = OwnFunction(call.Number(proto::Call::kFunction));
    std::vector<ExprPtr> args;
    for (const std::string_view argument : call.Texts(proto::Call::kArguments)) {
      args.push_back(ReadNode(Message(argument).Child(proto::Argument::kValue), depth + 1));
    }
    const auto constant = [&](TypeId type) -> const Value& {
      Require(args.size() == 1 && args[0]->value.type().is(type) && !args[0]->value.is_null(),
              "a reference has no constant");
      return args[0]->value;
    };
    if (name == kAgainFunction) {
      return ItemAt(branches_, static_cast<int64_t>(constant(TypeId::kInt64).integer()), "call");
    }
    if (name == kParameterFunction) return LambdaParameter(constant(TypeId::kBinary).text());
    if (name == kLambdaFunction) return Numbered(LambdaOf(args));
    // Call flattens nested ANDs and ORs, which would double shared arguments at each level.
    const auto is_nested = [&](const ExprPtr& arg) { return arg->is_call(name); };
    Require((name != "and" && name != "or") || std::ranges::none_of(args, is_nested),
            "it nests a connective in itself");
    const ExprPtr made = Call(std::string(name), std::move(args));
    Require(!PropertiesOf(*made).is_volatile, "it has a volatile function");
    return Numbered(made);
  }

  static ExprPtr LambdaOf(const std::vector<ExprPtr>& args) {
    Require(!args.empty(), "a lambda has no body");
    std::vector<std::string> parameters;
    for (size_t i = 0; i + 1 < args.size(); ++i) {
      Require(args[i]->is(Expr::Kind::kLambdaParameter), "a lambda's parameter has no name");
      parameters.push_back(args[i]->name);
    }
    return Lambda(parameters, args.back());
  }

  // Gives `expr` the next number for $again, and interns it, so that equal trees are one object.
  // Otherwise, comparing two equal trees with shared subtrees could take exponential time.
  ExprPtr Numbered(const ExprPtr& expr) {
    CheckDepth(expr->depth);
    CheckExpressionCount(branches_.size() + 1);
    const auto [begin, end] = by_hash_.equal_range(expr->hash);
    const auto equal = std::find_if(begin, end, [&](const auto& x) { return *x.second == *expr; });
    if (equal != end) return branches_.emplace_back(equal->second);
    by_hash_.emplace(expr->hash, expr);
    return branches_.emplace_back(expr);
  }

  Extensions extensions_;
  TypeReader types_;
  std::vector<NamedExpr> columns_;
  std::vector<ExprPtr> branches_;
  std::unordered_multimap<size_t, ExprPtr> by_hash_;
  BindingWork work_;
  size_t outputs_ = 0;
};

}  // namespace

NamedSubplan ReadSubplan(std::string_view bytes) {
  CheckSize(bytes);
  try {
    const Message plan(bytes);
    plan.CheckFields("a pushed plan",
                     {proto::PlanMessage::kExtensions, proto::PlanMessage::kRelations,
                      proto::PlanMessage::kVersion, proto::PlanMessage::kUrns});
    const Message relation = plan.Child(proto::PlanMessage::kRelations);
    Require(plan.Texts(proto::PlanMessage::kRelations).size() == 1 &&
                relation.kind() == proto::PlanRel::kRoot,
            "it has not just one root");
    return SubplanReader(plan).Read(relation.Child(proto::PlanRel::kRoot));
  } catch (const Error& error) {
    // A malformed type is a data error where it comes from a file.
    if (error.fault() != Fault::kData) throw;
    Refuse(error.what());
  }
}

}  // namespace tammar::internal::substrait
