// Holds the output of user code to the schema that was declared for it.
#include "expr/cast.h"
#include "ops/user/user.h"

namespace tammar::internal {
namespace {

struct ConformOptions {
  std::string code;
  std::vector<Field> outputs;
};

class Conform : public Operator {
 public:
  Conform(const ConformOptions& options, ChannelContext& /*context*/, MemoryMeter& /*meter*/)
      : options_(options) {}

  void Push(Batch batch, int /*stream*/) override {
    if (batch.rows == 0) return;
    std::vector<Column> columns;
    for (const Field& field : options_.outputs) columns.push_back(ConformedColumn(batch, field));
    Emit(std::move(columns), batch.rows);
  }

  void Finish(int /*stream*/) override {
    finished_ = true;
    if (schema_) return;
    std::vector<Column> columns;
    for (const Field& field : options_.outputs) {
      const Type type = field.type.is(TypeId::kUnknown) ? TypeId::kNull : field.type;
      columns.emplace_back(Vector::Nulls(type, 0));
    }
    Emit(std::move(columns), 0);
  }

  Poll Pull(Batch& out) override {
    if (!output_.schema) return finished_ ? Poll::kFinished : Poll::kNeedsInput;
    out = std::exchange(output_, {});
    return Poll::kOutput;
  }

  bool TransferState(Archive& archive) override {
    archive(schema_);
    return true;
  }

 private:
  Column ConformedColumn(const Batch& batch, const Field& field) const {
    const std::optional<size_t> index = batch.schema->Find(field.name);
    if (!index) {
      Fail(Fault::kQuery, "the output of ", options_.code, " lacks column '", field.name,
           "' of its new_schema; it has: ", JoinText(batch.schema->names()));
    }
    const Column& column = batch.columns[*index];
    if (field.type.is(TypeId::kUnknown) || field.type == column.type()) return column;
    try {
      return Cast(column, field.type, CastMode::kLossless);
    } catch (const Error& error) {
      Fail(Fault::kData, options_.code, " emitted ", column.type(), " for column '", field.name,
           "', which is declared ", field.type, ": ", error.what());
    }
  }

  void Emit(std::vector<Column> columns, size_t rows) {
    std::vector<Field> fields = options_.outputs;
    for (size_t i = 0; i < fields.size(); ++i) fields[i].type = columns[i].type();
    if (!schema_ || schema_->fields() != fields) schema_ = MakeSchema(std::move(fields));
    output_ = {schema_, std::move(columns), rows};
  }

  const ConformOptions& options_;
  SchemaPtr schema_;  // The schema of the last output.
  Batch output_;
  bool finished_ = false;
};

}  // namespace

OperatorSpecPtr ConformSpec(std::string code, std::vector<Field> outputs) {
  return MakeOperatorSpec<Conform>("Conform", ConformOptions{std::move(code), std::move(outputs)});
}

}  // namespace tammar::internal
