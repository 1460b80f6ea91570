// WriteSubplan, and the tests of what it can write.
#include <algorithm>
#include <unordered_map>

#include "expr/binder.h"
#include "expr/print.h"
#include "expr/properties.h"
#include "substrait/fields.h"
#include "substrait/literals.h"
#include "substrait/refusal.h"
#include "substrait/sort_keys.h"
#include "substrait/subplan.h"

namespace tammar::internal::substrait {
namespace {

// The version of Substrait that the plans follow is 0.106.
constexpr int kWrittenMinorVersion = 106;

bool IsUnwritable(const Expr& node) {
  return node.code || node.aggregate || node.is(Expr::Kind::kOuterColumn) ||
         PropertiesOf(node).is_volatile || IsForeign(node.type) || IsForeign(node.value.type());
}

bool HasParameter(const ExprPtr& expr) {
  return AnyNode(expr, [](const Expr& node) { return node.is(Expr::Kind::kLambdaParameter); });
}

SchemaPtr UsedColumns(const Schema& schema, const Subplan& subplan) {
  std::vector<ExprPtr> all = subplan.filters;
  for (const NamedExpr& column : subplan.columns) all.push_back(column.expr);
  for (const NamedAggregate& aggregate : subplan.aggregates) {
    if (!CanWrite(aggregate.call)) Refuse(ToSql(aggregate.call), " cannot be written");
    aggregate.call.Map([&](const ExprPtr& expr) {
      all.push_back(expr);
      return expr;
    });
  }
  NameSet used;
  for (const ExprPtr& expr : all) {
    if (!CanWrite(expr)) Refuse(ToSql(expr), " cannot be written");
    CollectColumns(expr, used);
  }
  std::vector<Field> fields = schema.fields();
  std::erase_if(fields, [&](const Field& field) { return !used.contains(field.name); });
  return MakeSchema(std::move(fields));
}

std::string WriteSelection(int64_t index) {
  const std::string segment =
      TextField(proto::Segment::kStructField, NumberField(proto::StructField::kIndex, index));
  return TextField(proto::Expression::kSelection, TextField(proto::Selection::kDirect, segment) +
                                                      TextField(proto::Selection::kRoot, ""));
}

std::string WriteSortKey(const std::string& expression, const SortKey& key) {
  return TextField(proto::SortKey::kExpression, expression) +
         NumberField(proto::SortKey::kDirection, DirectionOf(key.descending, key.nulls_first));
}

std::string WriteRel(int kind, const std::string& input, const std::string& fields) {
  return TextField(kind, TextField(proto::AnyRel::kInput, input) + fields);
}

// Writer and reader both number the calls, for $again. So expressions must be written in the order
// in which SubplanReader reads them. No statement here writes two, as C++ leaves their order open.
class SubplanWriter {
 public:
  explicit SubplanWriter(SchemaPtr schema) : schema_(std::move(schema)), binder_(*schema_) {}

  std::string Write(const std::string& table, const Subplan& subplan) {
    std::string rel = TextField(
        proto::Rel::kRead, TextField(proto::Read::kSchema, WriteSchema(*schema_, extensions_)) +
                               TextField(proto::Read::kNamedTable, TextField(proto::kOnly, table)));
    for (const ExprPtr& filter : subplan.filters) {
      rel = WriteRel(proto::Rel::kFilter, rel, TextField(proto::Filter::kCondition, Write(filter)));
    }
    if (subplan.is_grouped) {
      rel = WriteRel(proto::Rel::kAggregate, rel, WriteAggregate(subplan));
    } else {
      rel = WriteRel(proto::Rel::kProject, rel, WriteProject(subplan));
    }
    std::vector<std::string> names;
    for (const NamedExpr& column : subplan.columns) names.push_back(column.name);
    for (const NamedAggregate& aggregate : subplan.aggregates) names.push_back(aggregate.name);
    if (!subplan.order.empty()) rel = WriteRel(proto::Rel::kSort, rel, WriteSort(subplan, names));
    if (subplan.limit) rel = WriteRel(proto::Rel::kFetch, rel, WriteFetch(*subplan.limit));

    std::string root = TextField(proto::Root::kInput, rel);
    for (const std::string& name : names) root += TextField(proto::Root::kNames, name);
    return extensions_.Write() +
           TextField(proto::PlanMessage::kRelations, TextField(proto::PlanRel::kRoot, root)) +
           TextField(proto::PlanMessage::kVersion,
                     NumberField(proto::Version::kMinor, kWrittenMinorVersion) +
                         TextField(proto::Version::kProducer, "tammar"));
  }

 private:
  std::string WriteProject(const Subplan& subplan) {
    TAMMAR_CHECK(subplan.aggregates.empty());
    std::string fields;
    std::string emit;
    int64_t position = std::ssize(schema_->fields());
    for (const NamedExpr& column : subplan.columns) {
      fields += TextField(proto::Project::kExpressions, Write(column.expr));
      emit += NumberField(proto::kOnly, position);
      ++position;
    }
    return fields + TextField(proto::AnyRel::kCommon, TextField(proto::Common::kEmit, emit));
  }

  std::string WriteAggregate(const Subplan& subplan) {
    std::string fields;
    std::string grouping;
    int64_t position = 0;
    for (const NamedExpr& key : subplan.columns) {
      fields += TextField(proto::Aggregate::kKeys, Write(key.expr));
      grouping += NumberField(proto::Grouping::kKeyReferences, position);
      ++position;
    }
    fields += TextField(proto::Aggregate::kGroupings, grouping);
    for (const NamedAggregate& aggregate : subplan.aggregates) {
      fields += TextField(proto::Aggregate::kMeasures, WriteMeasure(aggregate.call));
    }
    return fields;
  }

  std::string WriteMeasure(const AggregateCall& call) {
    using Fields = proto::AggregateCall;
    std::string function =
        NumberField(Fields::kFunction, extensions_.FunctionAnchor(call.function)) +
        NumberField(Fields::kPhase, Fields::kInitialToIntermediate) +
        NumberField(Fields::kInvocation, call.distinct ? Fields::kDistinct : Fields::kAll) +
        TextField(Fields::kType, WriteType(TypeId::kUnknown, extensions_));
    function += WriteArguments(Fields::kArguments, call.args);
    for (const SortKey& key : call.order) {
      function += TextField(Fields::kSorts, WriteSortKey(Write(key.expr), key));
    }
    std::string measure = TextField(proto::Measure::kFunction, function);
    if (call.filter) measure += TextField(proto::Measure::kFilter, Write(call.filter));
    return measure;
  }

  static std::string WriteSort(const Subplan& subplan, const std::vector<std::string>& names) {
    std::string fields;
    for (const SortKey& key : subplan.order) {
      const auto named = std::ranges::find(names, key.expr->name);
      TAMMAR_CHECK(key.expr->is(Expr::Kind::kColumn) && named != names.end());
      fields +=
          TextField(proto::Sort::kKeys, WriteSortKey(WriteSelection(named - names.begin()), key));
    }
    return fields;
  }

  std::string WriteFetch(size_t limit) {
    const TypeId type = limit > INT64_MAX ? TypeId::kUInt64 : TypeId::kInt64;
    return TextField(proto::Fetch::kCountExpression, Write(Literal(Value::Integer(type, limit))));
  }

  std::string WriteArguments(int field, const std::vector<ExprPtr>& args) {
    std::string fields;
    for (const ExprPtr& arg : args) {
      fields += TextField(field, TextField(proto::Argument::kValue, Write(arg)));
    }
    return fields;
  }

  // Only the function that takes a lambda knows its parameters' types, so what uses them is
  // untyped.
  Type StatedType(const ExprPtr& expr) {
    const bool is_open = expr->is(Expr::Kind::kLambda) || (open_lambdas_ > 0 && HasParameter(expr));
    return is_open ? TypeId::kUnknown : binder_.Bind(expr)->type;
  }

  std::string WriteCall(std::string_view name, const std::vector<ExprPtr>& args, const Type& type) {
    std::string call = NumberField(proto::Call::kFunction, extensions_.FunctionAnchor(name));
    call += TextField(proto::Call::kType, WriteType(type, extensions_));
    call += WriteArguments(proto::Call::kArguments, args);
    return TextField(proto::Expression::kCall, call);
  }

  std::string WriteBranch(const ExprPtr& expr) {
    if (expr->is(Expr::Kind::kCall)) return WriteCall(expr->name, expr->args, StatedType(expr));
    if (expr->is(Expr::Kind::kLambda)) {
      ++open_lambdas_;
      std::string lambda = WriteCall(kLambdaFunction, expr->args, TypeId::kUnknown);
      --open_lambdas_;
      return lambda;
    }
    using Fields = proto::Cast;
    std::string cast = TextField(Fields::kType, WriteType(expr->type, extensions_));
    cast += TextField(Fields::kInput, Write(expr->args[0]));
    cast += NumberField(Fields::kOnFailure,
                        expr->is(Expr::Kind::kCast) ? Fields::kThrow : Fields::kReturnNull);
    return TextField(proto::Expression::kCast, cast);
  }

  std::string Write(const ExprPtr& expr) {
    if (expr->is(Expr::Kind::kColumn)) {
      return WriteSelection(static_cast<int64_t>(schema_->IndexOf(expr->name)));
    }
    if (expr->is(Expr::Kind::kLiteral)) {
      return TextField(proto::Expression::kLiteral, WriteLiteral(expr->value, extensions_));
    }
    if (expr->is(Expr::Kind::kLambdaParameter)) {
      const ExprPtr name = Literal(Value::String(expr->name, TypeId::kBinary));
      return WriteCall(kParameterFunction, {name}, TypeId::kUnknown);
    }
    if (const auto known = numbers_.find(expr.get()); known != numbers_.end()) {
      const ExprPtr number = Literal(Value::Integer(TypeId::kInt64, known->second));
      return WriteCall(kAgainFunction, {number}, StatedType(expr));
    }
    std::string bytes = WriteBranch(expr);
    numbers_.emplace(expr.get(), numbers_.size());
    return bytes;
  }

  SchemaPtr schema_;
  Binder binder_;
  ExtensionWriter extensions_;
  std::unordered_map<const Expr*, size_t> numbers_;
  int open_lambdas_ = 0;
};

}  // namespace

bool CanWrite(const ExprPtr& expr) {
  return expr->depth <= kMaxPlanDepth && !AnyNode(expr, IsUnwritable);
}

bool CanWrite(const AggregateCall& call) {
  bool can_write = !call.code;
  call.Map([&](const ExprPtr& expr) {
    can_write = can_write && CanWrite(expr);
    return expr;
  });
  return can_write;
}

std::optional<std::string> TryWriteSubplan(const std::string& table, const Schema& schema,
                                           const Subplan& subplan) {
  try {
    std::string plan = WriteSubplan(table, schema, subplan);
    ReadSubplan(plan);
    return plan;
  } catch (const Error& error) {
    if (error.fault() != Fault::kQuery) throw;
    return std::nullopt;
  }
}

std::string WriteSubplan(const std::string& table, const Schema& schema, const Subplan& subplan) {
  return SubplanWriter(UsedColumns(schema, subplan)).Write(table, subplan);
}

}  // namespace tammar::internal::substrait
