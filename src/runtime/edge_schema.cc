#include "runtime/edge_schema.h"

#include <algorithm>

#include "expr/cast.h"

namespace tammar::internal {
namespace {

bool HasValue(const Column& column) {
  for (size_t row = 0; row < column.size(); ++row) {
    if (column.IsValid(row)) return true;
  }
  return false;
}

}  // namespace

SchemaPtr EdgeSchema::schema() const {
  const std::scoped_lock lock(mutex_);
  return schema_;
}

Batch EdgeSchema::Admit(Batch batch) {
  const SchemaPtr schema = Learn(batch);
  return untyped_code_.empty() ? std::move(batch) : Conform(batch, schema);
}

Batch EdgeSchema::Complete(Batch batch) const {
  return untyped_code_.empty() ? std::move(batch) : Conform(batch, schema());
}

SchemaPtr EdgeSchema::Learn(const Batch& batch) {
  if (settled_) return schema_;
  const std::scoped_lock lock(mutex_);
  if (settled_) return schema_;
  if (!schema_) {
    schema_ = batch.schema;
    has_value_.assign(schema_->size(), untyped_code_.empty());
  }
  std::vector<Field> fields = schema_->fields();
  for (size_t i = 0; i < fields.size(); ++i) {
    const std::optional<size_t> index = batch.schema->Find(fields[i].name);
    if (has_value_[i] || !index) continue;
    const Column& column = batch.columns[*index];
    has_value_[i] = HasValue(column);
    if (has_value_[i] || fields[i].type.is(TypeId::kNull)) fields[i].type = column.type();
  }
  if (fields != schema_->fields()) schema_ = MakeSchema(std::move(fields));
  settled_ = std::ranges::find(has_value_, false) == has_value_.end();
  return schema_;
}

Batch EdgeSchema::Conform(const Batch& batch, const SchemaPtr& schema) const {
  Batch conformed{schema, {}, batch.rows};
  for (const Field& field : schema->fields()) {
    const std::optional<size_t> index = batch.schema->Find(field.name);
    if (!index || batch.schema->size() != schema->size()) {
      Fail(Fault::kQuery, untyped_code_, " gave the columns [", JoinText(batch.schema->names()),
           "] after giving [", JoinText(schema->names()), ']');
    }
    const Column& column = batch.columns[*index];
    if (column.type() == field.type) {
      conformed.columns.push_back(column);
    } else if (!HasValue(column)) {
      conformed.columns.push_back(Column::Nulls(field.type, batch.rows));
    } else {
      try {
        conformed.columns.push_back(Cast(column, field.type, CastMode::kLossless));
      } catch (const Error& error) {
        Fail(Fault::kData, untyped_code_, " gave column '", field.name, "' as ", column.type(),
             " after giving it as ", field.type, ", and ", error.what());
      }
    }
  }
  return conformed;
}

}  // namespace tammar::internal
