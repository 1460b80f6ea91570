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

bool EdgeTypes::is_complete() const { return schema && std::ranges::count(is_final, 0) == 0; }

bool EdgeTypes::Merge(EdgeTypes later) {
  if (!later.schema) return false;
  if (!schema) {
    *this = std::move(later);
    return true;
  }
  std::vector<Field> fields = schema->fields();
  bool has_changed = false;
  for (size_t i = 0; i < fields.size(); ++i) {
    const std::optional<size_t> index = later.schema->Find(fields[i].name);
    if (is_final.at(i) != 0 || !index) continue;
    const Type& type = (*later.schema)[*index].type;
    is_final[i] = later.is_final.at(*index);
    if (is_final[i] == 0 && (type.is(TypeId::kNull) || !fields[i].type.is(TypeId::kNull))) continue;
    fields[i].type = type;
    has_changed = true;
  }
  if (has_changed) schema = MakeSchema(std::move(fields));
  return has_changed;
}

bool EdgeSchema::Learn(const Batch& batch) {
  if (is_settled_) return false;
  EdgeTypes seen{batch.schema, {}};
  for (const Column& column : batch.columns) {
    seen.is_final.push_back(untyped_code_.empty() || HasValue(column) ? 1 : 0);
  }
  std::unique_lock lock(mutex_);
  const bool has_changed = learnt_.Merge(std::move(seen));
  const SchemaPtr complete = learnt_.is_complete() ? learnt_.schema : nullptr;
  lock.unlock();
  if (complete && (untyped_code_.empty() || !is_distributed_)) Settle(complete);
  return has_changed;
}

EdgeTypes EdgeSchema::learnt() const {
  const std::scoped_lock lock(mutex_);
  return learnt_;
}

void EdgeSchema::Settle(SchemaPtr schema) {
  const std::scoped_lock lock(mutex_);
  if (is_settled_) return;
  settled_ = std::move(schema);
  is_settled_ = true;
}

Batch EdgeSchema::Complete(Batch batch) const {
  if (untyped_code_.empty()) return batch;
  const SchemaPtr& schema = settled_;
  TAMMAR_CHECK(schema != nullptr);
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
