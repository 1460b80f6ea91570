#include "ops/unnest.h"

#include "expr/evaluator.h"
#include "expr/print.h"
#include "graph/pending_input.h"
#include "ops/common/column_access.h"
#include "ops/common/flat_lists.h"

namespace tammar::internal {
namespace {

// One column's lists for the current batch.
class ListColumn {
 public:
  explicit ListColumn(const Column& column)
      : column_(column),
        lists_(column.type().is(TypeId::kNull) ? FlatLists{column} : FlatLists::Of(column)) {}

  size_t LengthAt(size_t row) const {
    return column_.IsValid(row) ? lists_.offsets[row + 1] - lists_.offsets[row] : 0;
  }

  // For each i, gives element elements[i] of the list in rows[i], or null beyond that list's end.
  Column Elements(const Indices& rows, std::vector<uint32_t> elements) const {
    for (size_t i = 0; i < elements.size(); ++i) {
      elements[i] =
          elements[i] < LengthAt(rows[i]) ? lists_.offsets[rows[i]] + elements[i] : kNoRow;
    }
    return TakeOrNull(lists_.values, elements);
  }

 private:
  Column column_;
  FlatLists lists_;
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

  // Makes one batch of output. A long list can span several, so `row_` and `element_` say where to
  // go on.
  Batch Next() {
    std::vector<uint32_t> rows;
    std::vector<uint32_t> elements;
    while (row_ < current_.rows && rows.size() < batch_rows_) {
      size_t length = options_.keeps_empty ? 1 : 0;
      for (const ListColumn& list : lists_) length = std::max(length, list.LengthAt(row_));
      for (; element_ < length && rows.size() < batch_rows_; ++element_) {
        rows.push_back(row_);
        elements.push_back(element_);
      }
      if (element_ < length) break;
      ++row_;
      element_ = 0;
    }
    const IndicesPtr repeated = Indices::Copy(rows);
    Batch batch = current_.Select(repeated);
    for (const ListColumn& list : lists_) {
      batch.columns.push_back(list.Elements(*repeated, elements));
    }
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
  uint32_t element_ = 0;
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
