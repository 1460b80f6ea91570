// ReadSubstrait: converts a plan's relations into Acero's declarations.
#include <arrow/scalar.h>
#include <arrow/type.h>

#include <set>

#include "core/arrow_kernels.h"
#include "core/arrow_status.h"
#include "storage/acero/substrait_expressions.h"

namespace tammar::internal::storage {
namespace {

using Expressions = std::vector<cp::Expression>;

struct Relation {
  acero::Declaration node;
  int width = 0;
};

Relation Above(Relation input, acero::Declaration node, int width) {
  node.inputs.emplace_back(std::move(input.node));
  return {std::move(node), width};
}

Relation Projection(Relation input, Expressions columns) {
  // Acero would name each column by the text of its expression.
  std::vector<std::string> names;
  for (size_t i = 0; i < columns.size(); ++i) names.push_back(Cat("column_", i));
  const auto width = static_cast<int>(columns.size());
  return Above(std::move(input),
               {"project", acero::ProjectNodeOptions(std::move(columns), std::move(names))}, width);
}

Relation Selection(Relation input, cp::Expression condition) {
  const int width = input.width;
  return Above(std::move(input), {"filter", acero::FilterNodeOptions(std::move(condition))}, width);
}

Expressions ColumnsUpTo(int width) {
  Expressions columns;
  for (int i = 0; i < width; ++i) columns.push_back(cp::field_ref(i));
  return columns;
}

template <class T>
std::vector<T> ItemsAt(const std::vector<T>& all, const std::vector<int64_t>& positions) {
  constexpr size_t kMaxColumns = 10000;
  if (positions.size() > kMaxColumns) {
    Fail(Fault::kQuery, "a relation has more than ", kMaxColumns, " columns");
  }
  std::vector<T> items;
  for (const int64_t position : positions) {
    if (position < 0 || position >= std::ssize(all)) {
      Fail(Fault::kQuery, "the plan refers to column ", position, " of ", all.size());
    }
    items.push_back(all[position]);
  }
  return items;
}

// Returns the position of a plain column reference, or -1 for any other expression.
int PositionOf(const cp::Expression& expression) {
  const arrow::FieldRef* column = expression.field_ref();
  return column != nullptr && column->field_path()->indices().size() == 1
             ? (*column->field_path())[0]
             : -1;
}

// Whether Substrait has this exact type. If not, the type that a plan declares is not compared.
bool IsNamedExactly(const arrow::DataType& type) {
  return arrow::is_numeric(type.id()) || type.id() == arrow::Type::DECIMAL128 ||
         arrow::is_base_binary_like(type.id()) || type.id() == arrow::Type::BOOL ||
         type.id() == arrow::Type::DATE32;
}

// Counts the names that Substrait lists for the struct fields inside `type`. A map's entries are
// structs to Arrow, but their key and value have no names in Substrait.
size_t NamesWithin(const arrow::DataType& type) {
  if (type.id() == arrow::Type::MAP) return NamesWithin(*type.field(0)->type()) - 2;
  size_t count = type.id() == arrow::Type::STRUCT ? type.num_fields() : 0;
  for (const auto& field : type.fields()) count += NamesWithin(*field->type());
  return count;
}

std::vector<std::string> ColumnNames(const Relation& result,
                                     const std::vector<std::string_view>& given) {
  if (given.empty() || std::ssize(given) == result.width) return {given.begin(), given.end()};
  std::vector<std::string> names;
  size_t next = 0;
  const ArrowSchema schema = SchemaOf(result.node);
  for (const auto& field : schema->fields()) {
    if (next < given.size()) names.emplace_back(given[next]);
    next += 1 + NamesWithin(*field->type());
  }
  if (next != given.size()) {
    Fail(Fault::kQuery, "the plan has ", given.size(), " names for ", result.width, " columns");
  }
  return names;
}

class RelationReader {
 public:
  RelationReader(const Message& plan, const FindSchema& find) : expressions_(plan), find_(find) {}

  Relation Read(const Message& relation, int depth) {
    ++depth;
    substrait::CheckDepth(depth);
    const Message body = relation.Child(relation.kind());
    const Message common = body.Child(proto::AnyRel::kCommon);
    Relation result = ReadBody(relation.kind(), body, depth);
    Expressions columns = ColumnsUpTo(result.width);
    if (relation.kind() == proto::Rel::kProject) {
      for (const std::string_view added : body.Texts(proto::Project::kExpressions)) {
        columns.push_back(expressions_.Read(added, depth));
      }
    } else if (!common.Has(proto::Common::kEmit)) {
      return result;
    }
    if (common.Has(proto::Common::kEmit)) {
      const std::vector<int64_t> emitted = common.Child(proto::Common::kEmit).Numbers(proto::kOnly);
      if (std::set(emitted.begin(), emitted.end()).size() < emitted.size()) {
        // A column that is emitted several times is computed only once.
        result = Projection(std::move(result), std::move(columns));
        columns = ColumnsUpTo(result.width);
      }
      columns = ItemsAt(columns, emitted);
    }
    return Projection(std::move(result), std::move(columns));
  }

 private:
  Relation ReadInput(const Message& body, int depth) {
    return Read(body.Child(proto::AnyRel::kInput), depth);
  }

  Relation ReadBody(int kind, const Message& body, int depth) {
    switch (kind) {
      case proto::Rel::kRead:
        return ReadTable(body, depth);
      case proto::Rel::kProject:
        return ReadInput(body, depth);
      case proto::Rel::kFilter: {
        Relation input = ReadInput(body, depth);
        return Selection(std::move(input),
                         expressions_.Read(body.Text(proto::Filter::kCondition), depth));
      }
      case proto::Rel::kFetch:
        return ReadFetch(body, depth);
      case proto::Rel::kAggregate:
        return ReadAggregate(body, depth);
      case proto::Rel::kSort:
        return ReadSort(body, depth);
      case proto::Rel::kJoin:
        return ReadJoin(body, depth);
      case proto::Rel::kSet:
        return ReadUnion(body, depth);
      default:
        Fail(Fault::kQuery, "the plan has a relation of the unsupported kind ", kind);
    }
  }

  Relation ReadTable(const Message& read, int depth) {
    if (read.Has(proto::Read::kFiles)) {
      Fail(Fault::kQuery, "the plan names a file path; it may read only tables of the catalog");
    }
    if (!read.Has(proto::Read::kNamedTable)) {
      Fail(Fault::kQuery, "a plan may read only named tables");
    }
    const std::string name =
        JoinText(read.Child(proto::Read::kNamedTable).Texts(proto::kOnly), ".");
    const ArrowSchema stored = find_(name);
    const ArrowSchema declared = expressions_.ReadSchema(read.Text(proto::Read::kSchema));
    arrow::FieldVector fields;
    for (const auto& field : declared->fields()) {
      const auto actual = stored->GetFieldByName(field->name());
      if (!actual) FailUnknown("column", field->name(), stored->field_names());
      if (IsNamedExactly(*actual->type()) && !actual->type()->Equals(field->type())) {
        Fail(Fault::kQuery, "the column '", field->name(), "' of '", name, "' has the type ",
             *actual->type(), ", but the plan says ", *field->type());
      }
      fields.push_back(actual);
    }
    Relation table{{"named_table", acero::NamedTableNodeOptions({name}, arrow::schema(fields))},
                   declared->num_fields()};
    if (read.Has(proto::Read::kFilter)) {
      table =
          Selection(std::move(table), expressions_.Read(read.Text(proto::Read::kFilter), depth));
    }
    if (!read.Has(proto::Read::kMask)) return table;
    std::vector<int64_t> kept;
    for (const Message& item :
         read.Child(proto::Read::kMask).Child(proto::kOnly).Children(proto::kOnly)) {
      if (item.Has(proto::StructField::kChild)) {
        Fail(Fault::kQuery, "a read may pick only whole columns");
      }
      kept.push_back(item.Number(proto::StructField::kIndex));
    }
    return Projection(std::move(table), ItemsAt(ColumnsUpTo(declared->num_fields()), kept));
  }

  int64_t ReadCount(const Message& fetch, int plain, int computed, int64_t otherwise, int depth) {
    if (!fetch.Has(computed)) return fetch.Has(plain) ? fetch.Number(plain) : otherwise;
    const cp::Expression count = expressions_.Read(fetch.Text(computed), depth);
    if (count.literal() == nullptr || !arrow::is_integer(count.type()->id())) {
      Fail(Fault::kQuery, "a fetch takes literal integers");
    }
    const auto wide = Unwrap(count.literal()->scalar()->CastTo(arrow::int64()), Fault::kQuery);
    return wide->is_valid ? static_cast<const arrow::Int64Scalar&>(*wide).value : otherwise;
  }

  Relation ReadFetch(const Message& fetch, int depth) {
    using Fields = proto::Fetch;
    Relation input = ReadInput(fetch, depth);
    const int64_t offset = ReadCount(fetch, Fields::kOffset, Fields::kOffsetExpression, 0, depth);
    const int64_t count = ReadCount(fetch, Fields::kCount, Fields::kCountExpression, -1, depth);
    const int width = input.width;
    return Above(std::move(input),
                 {"fetch", acero::FetchNodeOptions(offset, count == -1 ? INT64_MAX : count)},
                 width);
  }

  Relation ReadAggregate(const Message& body, int depth) {
    Relation input = ReadInput(body, depth);
    if (body.Texts(proto::Aggregate::kGroupings).size() > 1) {
      Fail(Fault::kQuery, "the plan has grouping sets, which Acero lacks");
    }
    const Message grouping = body.Child(proto::Aggregate::kGroupings);
    std::vector<std::string_view> listed = grouping.Texts(proto::Grouping::kKeys);
    if (listed.empty()) {
      listed = ItemsAt(body.Texts(proto::Aggregate::kKeys),
                       grouping.Numbers(proto::Grouping::kKeyReferences));
    }
    Expressions inputs;
    std::vector<arrow::FieldRef> keys;
    for (const std::string_view key : listed) {
      keys.emplace_back(static_cast<int>(inputs.size()));
      inputs.push_back(expressions_.Read(key, depth));
    }
    std::vector<cp::Aggregate> aggregates;
    for (const Message& measure : body.Children(proto::Aggregate::kMeasures)) {
      cp::Aggregate& added =
          aggregates.emplace_back(expressions_.ReadMeasure(measure, depth, inputs));
      added.name = Cat("measure_", aggregates.size());
      if (!keys.empty()) added.function.insert(0, "hash_");
    }
    const auto width = static_cast<int>(keys.size() + aggregates.size());
    if (width == 0) Fail(Fault::kQuery, "an aggregate has neither keys nor measures");
    return Above(Projection(std::move(input), std::move(inputs)),
                 {"aggregate", acero::AggregateNodeOptions(aggregates, keys)}, width);
  }

  Relation ReadSort(const Message& sort, int depth) {
    using Direction = proto::Direction;
    Relation input = ReadInput(sort, depth);
    const int width = input.width;
    Expressions columns = ColumnsUpTo(width);
    std::vector<cp::SortKey> keys;
    for (const Message& key : sort.Children(proto::Sort::kKeys)) {
      const int64_t direction = key.Number(proto::SortKey::kDirection);
      if (direction < Direction::kAscNullsFirst || direction > Direction::kDescNullsLast) {
        Fail(Fault::kQuery, "a sort key is neither ascending nor descending");
      }
      const bool ascends = direction <= Direction::kAscNullsLast;
      const bool nulls_first =
          direction == Direction::kAscNullsFirst || direction == Direction::kDescNullsFirst;
      keys.emplace_back(static_cast<int>(columns.size()),
                        ascends ? cp::SortOrder::Ascending : cp::SortOrder::Descending,
                        nulls_first ? cp::NullPlacement::AtStart : cp::NullPlacement::AtEnd);
      columns.push_back(expressions_.Read(key.Text(proto::SortKey::kExpression), depth));
    }
    return Projection(Above(Projection(std::move(input), std::move(columns)),
                            {"order_by", acero::OrderByNodeOptions(cp::Ordering(keys))}, width),
                      ColumnsUpTo(width));
  }

  static void AddJoinKeys(const cp::Expression& condition, int left_width,
                          acero::HashJoinNodeOptions& join) {
    const cp::Expression::Call* call = condition.call();
    if (call != nullptr && call->function_name == "and_kleene") {
      for (const cp::Expression& operand : call->arguments) AddJoinKeys(operand, left_width, join);
      return;
    }
    if (call != nullptr && call->function_name == "equal" && call->arguments.size() == 2) {
      const auto [left, right] =
          std::minmax({PositionOf(call->arguments[0]), PositionOf(call->arguments[1])});
      if (left >= 0 && left < left_width && right >= left_width) {
        join.left_keys.emplace_back(left);
        join.right_keys.emplace_back(right - left_width);
        join.key_cmp.push_back(acero::JoinKeyCmp::EQ);
        return;
      }
    }
    Fail(Fault::kQuery, "a join's condition must be equalities between columns of its two sides");
  }

  Relation ReadJoin(const Message& body, int depth) {
    using enum acero::JoinType;
    using Number = proto::LogicalJoinType;
    static const std::map<int64_t, acero::JoinType> kTypes = {
        {Number::kInner, INNER},        {Number::kOuter, FULL_OUTER},
        {Number::kLeft, LEFT_OUTER},    {Number::kRight, RIGHT_OUTER},
        {Number::kLeftSemi, LEFT_SEMI}, {Number::kLeftAnti, LEFT_ANTI}};
    const auto type = kTypes.find(body.Number(proto::Join::kKind));
    if (type == kTypes.end() || body.Has(proto::Join::kPostFilter)) {
      Fail(Fault::kQuery, "the plan has a join of an unsupported kind, or with a filter");
    }
    Relation left = ReadInput(body, depth);
    Relation right = Read(body.Child(proto::Join::kRight), depth);
    acero::HashJoinNodeOptions options;
    options.join_type = type->second;
    options.output_all = true;
    AddJoinKeys(expressions_.Read(body.Text(proto::Join::kCondition), depth), left.width, options);
    const bool is_filter = options.join_type == LEFT_SEMI || options.join_type == LEFT_ANTI;
    const int width = left.width + (is_filter ? 0 : right.width);
    return Above(std::move(right), Above(std::move(left), {"hashjoin", options}, 0).node, width);
  }

  Relation ReadUnion(const Message& set, int depth) {
    if (set.Number(proto::Set::kOperation) != proto::Set::kUnionAll ||
        !set.Has(proto::AnyRel::kInput)) {
      Fail(Fault::kQuery, "the only set operation that Acero has is UNION ALL");
    }
    Relation all{{"union", acero::ExecNodeOptions()}};
    for (const Message& rel : set.Children(proto::AnyRel::kInput)) {
      Relation input = Read(rel, depth);
      const int width = input.width;
      // Acero needs the inputs to have the same column names, which the projection gives them.
      all = Above(Projection(std::move(input), ColumnsUpTo(width)), std::move(all.node), width);
    }
    return all;
  }

  ExpressionReader expressions_;
  const FindSchema& find_;
};

}  // namespace

bool IsForAcero(std::string_view plan) {
  substrait::CheckSize(plan);
  return std::ranges::any_of(
      Message(plan).Children(proto::PlanMessage::kUris),
      [](const Message& uri) { return uri.Text(proto::Uri::kText) == kArrowFunctions; });
}

DeclaredPlan ReadSubstrait(std::string_view bytes, const FindSchema& find) {
  substrait::CheckSize(bytes);
  InitializeArrowCompute();
  const Message plan(bytes);
  const std::vector<Message> relations = plan.Children(proto::PlanMessage::kRelations);
  if (relations.size() != 1) {
    Fail(Fault::kQuery, "not a Substrait plan with one relation: it has ", relations.size());
  }
  const Message root = relations[0].Child(proto::PlanRel::kRoot);
  const Message top = relations[0].Has(proto::PlanRel::kRoot)
                          ? root.Child(proto::Root::kInput)
                          : relations[0].Child(proto::PlanRel::kRel);
  Relation result = RelationReader(plan, find).Read(top, 0);
  std::vector<std::string> names = ColumnNames(result, root.Texts(proto::Root::kNames));
  return {std::move(result.node), std::move(names)};
}

}  // namespace tammar::internal::storage
