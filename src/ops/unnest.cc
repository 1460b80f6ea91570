#include "ops/unnest.h"

#include "expr/evaluator.h"
#include "expr/print.h"
#include "ops/aggregate/lists.h"
#include "ops/sort/holding.h"

namespace tammar::internal {
namespace {

// The lists of one column, for some rows.
class ListColumn {
 public:
  explicit ListColumn(const Column& column)
      : column_(column),
        lists_(column.type().is(TypeId::kNull) ? ListParts{column} : ListParts::Of(column)) {}

  size_t LengthAt(size_t row) const {
    return column_.IsValid(row) ? lists_.offsets[row + 1] - lists_.offsets[row] : 0;
  }

  // Element places[i] of the list in rows[i], or null beyond its end.
  Column Elements(const Indices& rows, std::vector<uint32_t> places) const {
    for (size_t i = 0; i < places.size(); ++i) {
      places[i] = places[i] < LengthAt(rows[i]) ? lists_.offsets[rows[i]] + places[i] : kNoRow;
    }
    return TakeOrNull(lists_.values, places);
  }

 private:
  Column column_;
  ListParts lists_;
};

class Unnest final : public Operator {
 public:
  Unnest(const UnnestOptions& options, ChannelContext& context, MemoryMeter& /*meter*/)
      : options_(options), batch_rows_(context.settings().batch_rows) {}

  void Push(Batch batch, int /*stream*/) override {
    if (!schema_) Bind(*batch.schema);
    input_.Set(std::move(batch));
  }
  void Finish(int /*stream*/) override { has_ended_ = true; }

  Poll Pull(Batch& out) override {
    if (row_ == current_.rows && input_.has_rows()) Start(input_.Take(batch_rows_));
    if (row_ < current_.rows) {
      out = Next();
    } else if (schema_ && !has_emitted_) {
      out = Batch::Empty(schema_);
    } else {
      return has_ended_ ? Poll::kFinished : Poll::kNeedsInput;
    }
    has_emitted_ = true;
    return Poll::kOutput;
  }

 private:
  void Bind(const Schema& input) {
    std::vector<Field> fields = input.fields();
    std::vector<ExprPtr> exprs;
    for (const NamedExpr& list : options_.lists) {
      fields.push_back({list.name, ElementTypeOf(list.expr, input)});
      exprs.push_back(list.expr);
    }
    evaluator_.emplace(exprs, input);
    schema_ = MakeSchema(std::move(fields));
  }

  void Start(Batch batch) {
    current_ = std::move(batch);
    row_ = 0;
    lists_.clear();
    for (const Column& column : evaluator_->Evaluate(current_)) lists_.emplace_back(column);
  }

  Batch Next() {
    std::vector<uint32_t> rows;
    std::vector<uint32_t> places;
    while (row_ < current_.rows && rows.size() < batch_rows_) {
      size_t length = options_.keeps_empty ? 1 : 0;
      for (const ListColumn& list : lists_) length = std::max(length, list.LengthAt(row_));
      for (; place_ < length && rows.size() < batch_rows_; ++place_) {
        rows.push_back(row_);
        places.push_back(place_);
      }
      if (place_ < length) break;
      ++row_;
      place_ = 0;
    }
    const IndicesPtr repeated = Indices::Copy(rows);
    Batch batch = current_.Select(repeated);
    for (const ListColumn& list : lists_) batch.columns.push_back(list.Elements(*repeated, places));
    batch.schema = schema_;
    return batch;
  }

  const UnnestOptions& options_;
  size_t batch_rows_;
  SchemaPtr schema_;
  std::optional<Evaluator> evaluator_;
  PendingInput input_;
  Batch current_;
  std::vector<ListColumn> lists_;
  uint32_t row_ = 0;
  uint32_t place_ = 0;
  bool has_ended_ = false;
  bool has_emitted_ = false;
};

}  // namespace

OperatorSpecPtr UnnestSpec(UnnestOptions options) {
  std::string description = Cat("Unnest ", ToSql(options.lists));
  return MakeOperatorSpec<Unnest>(std::move(description), std::move(options));
}

Type ElementTypeOf(const ExprPtr& list, const Schema& input) {
  Type type = TypeOf(list, input);
  if (type.is(TypeId::kNull) || type.is(TypeId::kUnknown)) return type;
  if (!IsList(type)) {
    Fail(Fault::kQuery, "only a list can be unnested, but ", ToSql(list), " has the type ", type);
  }
  return ElementType(type);
}

}  // namespace tammar::internal
