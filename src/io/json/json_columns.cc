#include "io/json/json_columns.h"

#include <arrow/array/array_base.h>
#include <arrow/array/util.h>
#include <arrow/buffer.h>
#include <arrow/type.h>

#include <numeric>

#include "core/arrow_bridge.h"

namespace tammar::internal {
namespace {

using Form = JsonShape::Form;

std::shared_ptr<arrow::Buffer> ValidityOf(const JsonValues& values) {
  std::vector<uint8_t> bits((values.size() / 8) + 1);
  for (size_t i = 0; i < values.size(); ++i) bits[i / 8] |= (IsNull(values[i]) ? 0 : 1) << (i % 8);
  return arrow::Buffer::FromVector(std::move(bits));
}

ArrowArrayPtr Assemble(const std::shared_ptr<arrow::DataType>& type, size_t size,
                       arrow::BufferVector buffers, const std::vector<ArrowArrayPtr>& children) {
  arrow::ArrayDataVector data;
  for (const ArrowArrayPtr& child : children) data.push_back(child->data());
  return arrow::MakeArray(
      arrow::ArrayData::Make(type, static_cast<int64_t>(size), std::move(buffers), data));
}

class Converter {
 public:
  Converter(const JsonFile& file, const JsonBlock& block)
      : file_(file.text),
        has_objects_(file.has_objects),
        block_(block),
        heap_(block.text->unescaped) {}

  std::vector<Column> Columns(const JsonValues& records, const JsonShape& shape,
                              std::span<const size_t> wanted) const {
    if (has_objects_) return Fields(records, shape, wanted);
    if (wanted.empty()) return {};
    return {Convert(records, shape.children[0])};
  }

 private:
  std::vector<Column> Fields(const JsonValues& objects, const JsonShape& shape,
                             std::span<const size_t> wanted) const {
    std::vector<JsonValues> fields(shape.children.size());
    for (const size_t field : wanted) fields[field].resize(objects.size());
    for (size_t row = 0; row < objects.size(); ++row) {
      if (!IsNull(objects[row])) Distribute(*objects[row], shape, row, fields);
    }
    std::vector<Column> columns;
    for (const size_t field : wanted) {
      columns.push_back(Convert(fields[field], shape.children[field]));
    }
    return columns;
  }

  // Puts the members of `object` in `row` of their fields. Fields that are not wanted have no rows.
  void Distribute(const JsonValue& object, const JsonShape& shape, size_t row,
                  std::vector<JsonValues>& fields) const {
    size_t likely = 0;
    for (const JsonValue* key = object.first(); key != object.next(); key = key[1].next()) {
      const std::optional<size_t> field = shape.Find(key->Content(heap_), likely);
      if (!field && shape.format.is_given) continue;
      if (!field) {
        KeyFault(*key, shape,
                 "is new to the sample; give a schema, or raise sample_size or sample_files")
            .Report(file_);
      }
      likely = *field + 1;
      if (fields[*field].empty()) continue;
      if (fields[*field][row] != nullptr) throw KeyFault(*key, shape, "occurs twice in one object");
      fields[*field][row] = key + 1;
    }
  }

  TextFault KeyFault(const JsonValue& key, const JsonShape& shape, std::string_view reason) const {
    return {block_.OffsetOf(key), Cat(shape.path.empty() ? "" : Cat(", column '", shape.path, "'"),
                                      ": the key ", Excerpt(key.Content(heap_)), " ", reason)};
  }

  [[noreturn]] void Reject(const JsonValue& value, const JsonShape& shape) const {
    const Cell cell{value.text.data(), static_cast<uint32_t>(value.text.size())};
    const std::string reason = DescribeFailure(shape.path, cell, shape.format, "schema");
    // If an inferred type does not fit, the type is at fault and not the record.
    if (!shape.format.is_given) FailAt(file_, block_.OffsetOf(value), reason);
    throw TextFault{block_.OffsetOf(value), reason};
  }

  Column Convert(const JsonValues& values, const JsonShape& shape) const {
    if (shape.form == Form::kScalar) return Scalars(values, shape);
    const JsonKind kind = shape.form == Form::kList ? JsonKind::kArray : JsonKind::kObject;
    for (const JsonValue* value : values) {
      if (!IsNull(value) && value->kind != kind) Reject(*value, shape);
    }
    return ImportArray(shape.form == Form::kStruct ? Structs(values, shape) : Lists(values, shape));
  }

  Column Scalars(const JsonValues& values, const JsonShape& shape) const {
    const Type& type = shape.format.type;
    if (!shape.format.is_given && (type.is_numeric() || type.is(TypeId::kBool))) {
      for (const JsonValue* value : values) {
        if (value != nullptr && value->kind == JsonKind::kString) Reject(*value, shape);
      }
    }
    std::vector<Cell> cells = CellsOf(values, heap_);
    const bool takes_raw_text = type.is(TypeId::kNull) || type.is(TypeId::kJson);
    for (size_t i = 0; takes_raw_text && i < cells.size(); ++i) {
      if (cells[i].is_null()) continue;
      const JsonValue& value = *values[i];
      // The type JSON keeps the quotes of a string.
      cells[i] = {value.text.data(), static_cast<uint32_t>(value.text.size())};
      if (type.is(TypeId::kNull) && value.is_object() && value.count == 1) cells[i] = {};
    }
    auto [vector, failed] = ConvertCells(cells, shape.format);
    if (!vector) Reject(*values[failed], shape);
    if (type.layout() == Layout::kString) vector->Retain(block_.text);
    return Column(std::move(vector));
  }

  ArrowArrayPtr Structs(const JsonValues& objects, const JsonShape& shape) const {
    std::vector<size_t> all(shape.children.size());
    std::iota(all.begin(), all.end(), 0);
    std::vector<ArrowArrayPtr> fields;
    for (const Column& field : Fields(objects, shape, all)) fields.push_back(ExportColumn(field));
    return Assemble(shape.format.type.ToArrow(), objects.size(), {ValidityOf(objects)}, fields);
  }

  // A map is converted as a list whose members alternate between keys and values.
  ArrowArrayPtr Lists(const JsonValues& lists, const JsonShape& shape) const {
    const std::shared_ptr<arrow::DataType> type = shape.format.type.ToArrow();
    const auto* fixed = dynamic_cast<const arrow::FixedSizeListType*>(type.get());
    std::vector<JsonValues> members(shape.children.size());
    std::vector<int32_t> offsets{0};
    for (const JsonValue* list : lists) {
      const JsonValue* at = IsNull(list) ? nullptr : list->first();
      while (at != nullptr && at != list->next()) {
        for (JsonValues& member : members) {
          member.push_back(at);
          at = at->next();
        }
      }
      if (fixed != nullptr) {
        const size_t size = offsets.back() + fixed->list_size();
        if (!IsNull(list) && members[0].size() != size) Reject(*list, shape);
        members[0].resize(size);
      }
      offsets.push_back(static_cast<int32_t>(members[0].size()));
    }
    std::vector<ArrowArrayPtr> children;
    for (size_t i = 0; i < members.size(); ++i) {
      children.push_back(ExportColumn(Convert(members[i], shape.children[i])));
    }
    if (shape.form == Form::kMap) {
      children = {Assemble(type->field(0)->type(), members[0].size(), {nullptr}, children)};
    }
    arrow::BufferVector buffers{ValidityOf(lists)};
    if (fixed == nullptr) buffers.push_back(arrow::Buffer::FromVector(std::move(offsets)));
    return Assemble(type, lists.size(), std::move(buffers), children);
  }

  const TextFile& file_;
  bool has_objects_;
  const JsonBlock& block_;
  StringHeap& heap_;
};

// Bisects `records` until each range either converts or is one bad record. Appends the good records
// and the bad ones to `block`.
void SeparateBadRecords(const Converter& converter, const JsonValues& records,
                        const JsonShape& shape, std::span<const size_t> fields, JsonBlock& block) {
  try {
    converter.Columns(records, shape, fields);
    block.records.insert(block.records.end(), records.begin(), records.end());
    return;
  } catch (const TextFault& fault) {
    if (records.size() == 1) {
      block.bad_rows.push_back(
          {block.OffsetOf(*records[0]), fault.what(), std::string(records[0]->text)});
      return;
    }
  }
  const auto middle = records.begin() + (std::ssize(records) / 2);
  SeparateBadRecords(converter, {records.begin(), middle}, shape, fields, block);
  SeparateBadRecords(converter, {middle, records.end()}, shape, fields, block);
}

}  // namespace

std::vector<Column> ConvertRecords(JsonBlock& block, const JsonShape& shape,
                                   std::span<const size_t> wanted, const JsonFile& file) {
  const Converter converter(file, block);
  if (file.rejects) {
    std::vector<size_t> all(shape.children.size());
    std::iota(all.begin(), all.end(), 0);
    const JsonValues records = std::exchange(block.records, {});
    SeparateBadRecords(converter, records, shape, all, block);
  }
  try {
    return converter.Columns(block.records, shape, wanted);
  } catch (const TextFault& fault) {
    fault.Report(file.text);
  }
}

}  // namespace tammar::internal
