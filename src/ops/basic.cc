#include "ops/basic.h"

#include <algorithm>

#include "expr/evaluator.h"
#include "expr/print.h"
#include "graph/pending_input.h"
#include "ops/common/batch_columns.h"
#include "ops/common/row_order.h"

namespace tammar::internal {
namespace {

class Filter : public BatchMapper {
 public:
  Filter(const ExprPtr& condition, ChannelContext& /*context*/, MemoryMeter& /*meter*/)
      : condition_(condition) {}

 private:
  Batch Map(Batch batch) override {
    // The types of user code's output are not known in advance, and can change between batches.
    if (!predicate_ || (batch.schema != bound_ && *batch.schema != *bound_)) {
      predicate_.emplace(condition_, *batch.schema);
    }
    bound_ = batch.schema;
    return predicate_->Filter(std::move(batch));
  }

  const ExprPtr& condition_;
  SchemaPtr bound_;
  std::optional<Predicate> predicate_;
};

// A short input row can give a long text or list. To keep output batches bounded in bytes, the
// operator evaluates a slice at a time, and sizes each slice by the rows that the last one gave.
class Project : public Operator {
 public:
  Project(const std::vector<NamedExpr>& columns, ChannelContext& /*context*/,
          MemoryMeter& /*meter*/)
      : columns_(columns) {}

  void Push(Batch batch, int /*stream*/) override {
    if (!evaluator_) Bind(*batch.schema);
    input_ = std::move(batch);
    taken_ = 0;
  }
  void Finish(int /*stream*/) override { has_ended_ = true; }
  void AdvanceWatermark(Mark mark, int /*stream*/) override { watermark_ = mark; }
  Mark Watermark() const override { return watermark_; }

  Poll Pull(Batch& out) override {
    if (!input_.schema) return has_ended_ ? Poll::kFinished : Poll::kNeedsInput;
    const size_t rows = std::min(slice_rows_, input_.rows - taken_);
    out = {output_, evaluator_->Evaluate(input_.Slice(taken_, rows)), rows};
    taken_ += rows;
    if (taken_ == input_.rows) input_ = {};
    // The factor of two keeps a full batch whole when its rows are only a little too long.
    if (makes_long_values_ && rows > 0) slice_rows_ = 2 * RowsInBatch(SIZE_MAX, RowBytes(out));
    return Poll::kOutput;
  }

 private:
  void Bind(const Schema& input) {
    constexpr size_t kFirstSliceRows = 64;
    std::vector<ExprPtr> exprs;
    for (const NamedExpr& column : columns_) exprs.push_back(column.expr);
    evaluator_.emplace(exprs, input);
    std::vector<Field> fields;
    for (size_t i = 0; i < columns_.size(); ++i) {
      const Type& type = evaluator_->types()[i];
      fields.push_back({columns_[i].name, type});
      const bool may_be_long = type.layout() == Layout::kString || type.layout() == Layout::kArrow;
      makes_long_values_ |= may_be_long && !exprs[i]->is(Expr::Kind::kColumn);
    }
    output_ = MakeSchema(std::move(fields));
    if (makes_long_values_) slice_rows_ = kFirstSliceRows;
  }

  const std::vector<NamedExpr>& columns_;
  std::optional<Evaluator> evaluator_;
  SchemaPtr output_;
  bool makes_long_values_ = false;
  size_t slice_rows_ = SIZE_MAX;
  Batch input_;
  size_t taken_ = 0;
  Mark watermark_;
  bool has_ended_ = false;
};

class AddOrigin : public BatchMapper {
 public:
  AddOrigin(const std::string& column, ChannelContext& context, MemoryMeter& /*meter*/)
      : column_(column), context_(context) {}

 private:
  Batch Map(Batch batch) override {
    if (!output_) output_ = WithAddedFields(*batch.schema, {{column_, TypeId::kInt64}});
    const int64_t origin = OriginAsInteger(context_);
    batch.columns.push_back(Value::Integer(TypeId::kInt64, origin).Repeat(batch.rows));
    batch.schema = output_;
    return batch;
  }

  const std::string& column_;
  ChannelContext& context_;
  SchemaPtr output_;
};

class KeepColumns : public BatchMapper {
 public:
  KeepColumns(const std::vector<std::string>& names, ChannelContext& /*context*/,
              MemoryMeter& /*meter*/)
      : names_(names) {}

 private:
  Batch Map(Batch batch) override {
    if (batch.schema != bound_) {
      bound_ = batch.schema;
      kept_ = bound_->IndicesOf(names_);
      std::ranges::sort(kept_);
      kept_.erase(std::unique(kept_.begin(), kept_.end()), kept_.end());
      std::vector<Field> fields;
      for (const size_t index : kept_) fields.push_back((*bound_)[index]);
      output_ = MakeSchema(std::move(fields));
    }
    return batch.Project(kept_, output_);
  }

  const std::vector<std::string>& names_;
  SchemaPtr bound_;
  SchemaPtr output_;
  std::vector<size_t> kept_;
};

struct RowRange {
  size_t offset;
  size_t count;
};

class Limit : public BatchMapper {
 public:
  Limit(const RowRange& range, ChannelContext& /*context*/, MemoryMeter& /*meter*/)
      : left_(range) {}

 private:
  Batch Map(Batch batch) override {
    const size_t skipped = std::min(left_.offset, batch.rows);
    const size_t taken = std::min(left_.count, batch.rows - skipped);
    left_.offset -= skipped;
    left_.count -= taken;
    if (left_.count == 0) StopEarly();
    return batch.Slice(skipped, taken);
  }

  RowRange left_;
};

class Forward : public Operator {
 public:
  Forward(const int& streams, ChannelContext& /*context*/, MemoryMeter& /*meter*/)
      : open_streams_(streams) {}

  void Push(Batch batch, int /*stream*/) override { batch_ = std::move(batch); }
  void Finish(int /*stream*/) override { --open_streams_; }
  // Watermarks matter only if there is a single stream, since a union has no order.
  void AdvanceWatermark(Mark mark, int /*stream*/) override { watermark_ = mark; }
  Mark Watermark() const override { return watermark_; }
  Poll Pull(Batch& out) override {
    if (!batch_.schema) return open_streams_ == 0 ? Poll::kFinished : Poll::kNeedsInput;
    out = std::exchange(batch_, {});
    return Poll::kOutput;
  }

 private:
  int open_streams_;
  Batch batch_;
  Mark watermark_;
};

}  // namespace

OperatorSpecPtr FilterSpec(ExprPtr condition) {
  std::string description = "Filter " + ToSql(condition);
  return MakeOperatorSpec<Filter>(std::move(description), std::move(condition));
}

OperatorSpecPtr ProjectSpec(std::vector<NamedExpr> columns) {
  std::string description = "Project " + ToSql(columns);
  return MakeOperatorSpec<Project>(std::move(description), std::move(columns));
}

OperatorSpecPtr KeepColumnsSpec(std::vector<std::string> names) {
  std::string description = "Keep " + JoinText(names);
  return MakeOperatorSpec<KeepColumns>(std::move(description), std::move(names));
}

OperatorSpecPtr AddOriginSpec(std::string column) {
  return MakeOperatorSpec<AddOrigin>("Add the origin", std::move(column));
}

OperatorSpecPtr LimitSpec(size_t offset, size_t count) {
  return MakeOperatorSpec<Limit>(Cat("Limit ", count == SIZE_MAX ? "all" : Cat(count),
                                     offset == 0 ? "" : Cat(" offset ", offset)),
                                 RowRange{offset, count});
}

OperatorSpecPtr ForwardSpec(int streams) {
  return MakeOperatorSpec<Forward>(streams == 1 ? "Forward" : "Union", streams);
}

}  // namespace tammar::internal
