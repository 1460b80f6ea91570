// WriteSubstrait: converts Acero's declarations into a plan.
#include <arrow/array/array_base.h>
#include <arrow/compute/api_scalar.h>
#include <arrow/compute/cast.h>
#include <arrow/compute/function.h>
#include <arrow/compute/registry.h>
#include <arrow/engine/substrait/serde.h>

#include "core/arrow_status.h"
#include "storage/acero/substrait_expressions.h"
#include "substrait/sort_keys.h"

namespace tammar::internal::storage {
namespace {

constexpr std::string_view kStringFunctions =
    "https://github.com/substrait-io/substrait/blob/main/extensions/functions_string.yaml";

std::string Serialized(const arrow::Result<std::shared_ptr<arrow::Buffer>>& result) {
  return Unwrap(result, Fault::kQuery, "the plan cannot be written as Substrait")->ToString();
}

std::string Reference(const arrow::FieldRef& column, const arrow::Schema& input) {
  const std::vector<int> path = Unwrap(column.FindOne(input), Fault::kQuery).indices();
  std::string segment;
  for (size_t i = path.size(); i-- > 0;) {
    const std::string child = segment.empty() ? "" : TextField(proto::StructField::kChild, segment);
    segment = TextField(proto::Segment::kStructField,
                        NumberField(proto::StructField::kIndex, path[i]) + child);
  }
  return TextField(proto::Expression::kSelection, TextField(proto::Selection::kDirect, segment) +
                                                      TextField(proto::Selection::kRoot, ""));
}

void CheckDefaultOptions(const std::string& name, const cp::FunctionOptions* options) {
  const auto function = Unwrap(cp::GetFunctionRegistry()->GetFunction(name), Fault::kQuery);
  const cp::FunctionOptions* defaults = function->default_options();
  if (options != nullptr && (defaults == nullptr || !options->Equals(*defaults))) {
    Fail(Fault::kQuery, "Substrait cannot carry the options of '", name, "': ", *options);
  }
}

class PlanWriter {
 public:
  std::string Write(const acero::Declaration& plan) {
    DeclareUri(kArrowFunctions);
    std::string root = TextField(proto::Root::kInput, WriteRelation(plan, 0));
    for (const std::string& name : SchemaOf(plan)->field_names()) {
      root += TextField(proto::Root::kNames, name);
    }
    for (uint32_t anchor = 0; anchor < types_.num_types(); ++anchor) {
      const arrow::engine::Id id = Unwrap(types_.DecodeType(anchor)).id;
      Declare(proto::Extension::kType, id.uri, anchor, id.name);
    }
    constexpr int kSubstraitMinorVersion = 44;
    return extensions_ +
           TextField(proto::PlanMessage::kRelations, TextField(proto::PlanRel::kRoot, root)) +
           TextField(proto::PlanMessage::kVersion,
                     NumberField(proto::Version::kMinor, kSubstraitMinorVersion) +
                         TextField(proto::Version::kProducer, "tammar"));
  }

 private:
  int64_t DeclareUri(std::string_view uri) {
    const auto [known, is_new] = uris_.try_emplace(std::string(uri), uris_.size() + 1);
    if (is_new) {
      extensions_ +=
          TextField(proto::PlanMessage::kUris, NumberField(proto::Uri::kAnchor, known->second) +
                                                   TextField(proto::Uri::kText, uri));
    }
    return known->second;
  }

  void Declare(int kind, std::string_view uri, int64_t anchor, std::string_view name) {
    const int64_t uri_anchor = DeclareUri(uri);
    extensions_ += TextField(proto::PlanMessage::kExtensions,
                             TextField(kind, NumberField(proto::Mapping::kUri, uri_anchor) +
                                                 NumberField(proto::Mapping::kAnchor, anchor) +
                                                 TextField(proto::Mapping::kName, name)));
  }

  int64_t AnchorOf(std::string_view uri, std::string_view name) {
    const auto [known, is_new] = functions_.try_emplace(Cat(uri, '#', name), functions_.size() + 1);
    if (is_new) Declare(proto::Extension::kFunction, uri, known->second, name);
    return known->second;
  }

  // The storage side knows its columns' types, so binary can stand in for one that Substrait lacks.
  std::shared_ptr<arrow::DataType> ExpressibleType(const std::shared_ptr<arrow::DataType>& type) {
    return arrow::engine::SerializeType(*type, &types_).ok() ? type : arrow::binary();
  }

  std::string WriteType(const std::shared_ptr<arrow::DataType>& type) {
    return Serialized(arrow::engine::SerializeType(*ExpressibleType(type), &types_));
  }

  std::string WriteCast(const std::string& value, const arrow::DataType& type) {
    return TextField(
        proto::Expression::kCast,
        TextField(proto::Cast::kType, Serialized(arrow::engine::SerializeType(type, &types_))) +
            TextField(proto::Cast::kInput, value) +
            NumberField(proto::Cast::kOnFailure, proto::Cast::kThrow));
  }

  std::string WriteLiteral(arrow::Datum value) {
    // Arrow writes timestamps in microseconds only.
    const auto* time = dynamic_cast<const arrow::TimestampType*>(value.type().get());
    if (time != nullptr && time->unit() != arrow::TimeUnit::MICRO) {
      return WriteCast(WriteLiteral(Unwrap(cp::Cast(value, arrow::int64()))), *time);
    }
    return Serialized(arrow::engine::SerializeExpression(cp::literal(std::move(value)), &types_));
  }

  std::string WriteCall(std::string_view uri, std::string_view name,
                        const std::vector<std::string>& args,
                        const std::shared_ptr<arrow::DataType>& type) {
    std::string call = NumberField(proto::Call::kFunction, AnchorOf(uri, name)) +
                       TextField(proto::Call::kType, WriteType(type));
    for (const std::string& arg : args) {
      call += TextField(proto::Call::kArguments, TextField(proto::Argument::kValue, arg));
    }
    return TextField(proto::Expression::kCall, call);
  }

  // Unlike SQL's IN, is_in is never null.
  std::string WriteLookup(const std::string& value, const arrow::Array& items) {
    std::string list = TextField(proto::OrList::kValue, value);
    for (int64_t i = 0; i < items.length(); ++i) {
      list += TextField(proto::OrList::kItems, WriteLiteral(Unwrap(items.GetScalar(i))));
    }
    return WriteCall(
        kArrowFunctions, "coalesce",
        {TextField(proto::Expression::kOrList, list), WriteLiteral(arrow::Datum(false))},
        arrow::boolean());
  }

  std::string WriteBound(const cp::Expression& expression, const arrow::Schema& input, int depth) {
    ++depth;
    substrait::CheckDepth(depth);
    if (const arrow::Datum* value = expression.literal()) return WriteLiteral(*value);
    if (const arrow::FieldRef* column = expression.field_ref()) return Reference(*column, input);
    const cp::Expression::Call& call = *expression.call();
    const auto type = call.type.GetSharedPtr();
    std::vector<std::string> args;
    for (const cp::Expression& arg : call.arguments) args.push_back(WriteBound(arg, input, depth));
    const cp::FunctionOptions* options = call.options.get();
    if (const auto* cast = dynamic_cast<const cp::CastOptions*>(options); cast && cast->is_safe()) {
      return WriteCast(args[0], *type);
    }
    const auto* match = dynamic_cast<const cp::MatchSubstringOptions*>(options);
    for (const auto& [arrow, substrait] : kPatternFunctions) {
      if (call.function_name != arrow || match == nullptr || match->ignore_case) continue;
      args.push_back(WriteLiteral(arrow::Datum(match->pattern)));
      return WriteCall(kStringFunctions, substrait, args, type);
    }
    const auto* lookup = dynamic_cast<const cp::SetLookupOptions*>(options);
    if (call.function_name == "is_in" && lookup != nullptr && lookup->value_set.is_array() &&
        lookup->value_set.null_count() == 0 &&
        lookup->GetNullMatchingBehavior() <= cp::SetLookupOptions::SKIP) {
      return WriteLookup(args[0], *lookup->value_set.make_array());
    }
    CheckDefaultOptions(call.function_name, options);
    return WriteCall(kArrowFunctions, call.function_name, args, type);
  }

  std::string WriteExpression(const cp::Expression& expression, const arrow::Schema& input) {
    return WriteBound(Unwrap(expression.Bind(input), Fault::kQuery), input, 0);
  }

  std::string WriteTable(const acero::NamedTableNodeOptions& table) {
    if (!table.schema) Fail(Fault::kQuery, "a named table has no schema");
    arrow::FieldVector fields;
    for (const auto& field : table.schema->fields()) {
      fields.push_back(arrow::field(field->name(), ExpressibleType(field->type())));
    }
    std::string names;
    for (const std::string& name : table.names) names += TextField(proto::kOnly, name);
    return TextField(proto::Read::kSchema,
                     Serialized(arrow::engine::SerializeSchema(arrow::Schema(fields), &types_))) +
           TextField(proto::Read::kNamedTable, names);
  }

  std::string WriteProject(const acero::ProjectNodeOptions& project, const arrow::Schema& input) {
    std::string added;
    std::string emitted;
    int position = input.num_fields();
    for (const cp::Expression& expression : project.expressions) {
      added += TextField(proto::Project::kExpressions, WriteExpression(expression, input));
      emitted += NumberField(proto::kOnly, position);
      ++position;
    }
    return TextField(proto::AnyRel::kCommon, TextField(proto::Common::kEmit, emitted)) + added;
  }

  std::string WriteAggregate(const acero::Declaration& node, const arrow::Schema& input) {
    using Fields = proto::AggregateCall;
    const auto& options = OptionsOf<acero::AggregateNodeOptions>(node);
    if (!options.segment_keys.empty()) Fail(Fault::kQuery, "Substrait has no segment keys");
    std::string keys;
    for (const arrow::FieldRef& key : options.keys) {
      keys += TextField(proto::Grouping::kKeys, Reference(key, input));
    }
    std::string body = keys.empty() ? "" : TextField(proto::Aggregate::kGroupings, keys);
    const ArrowSchema output = SchemaOf(node);
    auto position = static_cast<int>(options.keys.size());
    for (const cp::Aggregate& aggregate : options.aggregates) {
      CheckDefaultOptions(aggregate.function, aggregate.options.get());
      std::string_view name = aggregate.function;
      if (name.starts_with("hash_")) name.remove_prefix(name.find('_') + 1);
      std::string call = NumberField(Fields::kFunction, AnchorOf(kArrowFunctions, name)) +
                         NumberField(Fields::kPhase, Fields::kInitialToResult) +
                         TextField(Fields::kType, WriteType(output->field(position)->type()));
      ++position;
      for (const arrow::FieldRef& target : aggregate.target) {
        call += TextField(Fields::kArguments,
                          TextField(proto::Argument::kValue, Reference(target, input)));
      }
      body += TextField(proto::Aggregate::kMeasures, TextField(proto::Measure::kFunction, call));
    }
    return body;
  }

  static std::string WriteSort(const cp::Ordering& ordering, const arrow::Schema& input) {
    std::string keys;
    for (const cp::SortKey& key : ordering.sort_keys()) {
      const int direction = substrait::DirectionOf(key.order == cp::SortOrder::Descending,
                                                   key.null_placement != cp::NullPlacement::AtEnd);
      keys += TextField(proto::Sort::kKeys,
                        TextField(proto::SortKey::kExpression, Reference(key.target, input)) +
                            NumberField(proto::SortKey::kDirection, direction));
    }
    return keys;
  }

  std::string WriteRelation(const acero::Declaration& node, int depth) {
    ++depth;
    substrait::CheckDepth(depth);
    const std::string& kind = node.factory_name;
    if (kind == "named_table") {
      return TextField(proto::Rel::kRead,
                       WriteTable(OptionsOf<acero::NamedTableNodeOptions>(node)));
    }
    if (kind != "filter" && kind != "project" && kind != "aggregate" && kind != "order_by" &&
        kind != "fetch") {
      Fail(Fault::kQuery, "the node '", kind, "' cannot be sent to storage, which takes ",
           "named_table, filter, project, aggregate, order_by and fetch");
    }
    const std::string below = TextField(proto::AnyRel::kInput, WriteRelation(InputOf(node), depth));
    const ArrowSchema input = SchemaOf(InputOf(node));
    if (kind == "filter") {
      const cp::Expression& condition = OptionsOf<acero::FilterNodeOptions>(node).filter_expression;
      return TextField(proto::Rel::kFilter, below + TextField(proto::Filter::kCondition,
                                                              WriteExpression(condition, *input)));
    }
    if (kind == "project") {
      return TextField(proto::Rel::kProject,
                       below + WriteProject(OptionsOf<acero::ProjectNodeOptions>(node), *input));
    }
    if (kind == "aggregate") {
      return TextField(proto::Rel::kAggregate, below + WriteAggregate(node, *input));
    }
    if (kind == "order_by") {
      return TextField(
          proto::Rel::kSort,
          below + WriteSort(OptionsOf<acero::OrderByNodeOptions>(node).ordering, *input));
    }
    const auto& fetch = OptionsOf<acero::FetchNodeOptions>(node);
    return TextField(proto::Rel::kFetch, below + NumberField(proto::Fetch::kOffset, fetch.offset) +
                                             NumberField(proto::Fetch::kCount, fetch.count));
  }

  arrow::engine::ExtensionSet types_;
  std::map<std::string, int64_t> uris_;
  std::map<std::string, int64_t> functions_;
  std::string extensions_;
};

}  // namespace

std::string WriteSubstrait(const acero::Declaration& plan) { return PlanWriter().Write(plan); }

}  // namespace tammar::internal::storage
