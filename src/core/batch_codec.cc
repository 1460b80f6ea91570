#include "core/batch_codec.h"

#include <arrow/array/array_base.h>
#include <arrow/buffer.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/dictionary.h>
#include <arrow/ipc/reader.h>
#include <arrow/ipc/writer.h>
#include <arrow/record_batch.h>

#include "core/arrow_status.h"

namespace tammar::internal {
namespace {

// The bytes are a run of sections: a length, then that many bytes, each padded to the alignment.
constexpr size_t kAlignment = 16;

size_t Aligned(size_t bytes) { return (bytes + kAlignment - 1) / kAlignment * kAlignment; }

char* AddSection(size_t bytes, std::string& out) {
  const size_t start = out.size();
  out.resize(start + kAlignment + Aligned(bytes));
  std::memcpy(out.data() + start, &bytes, sizeof bytes);
  return out.data() + start + kAlignment;
}

void WriteSection(const void* data, size_t bytes, std::string& out) {
  std::copy_n(static_cast<const char*>(data), bytes, AddSection(bytes, out));
}

std::span<char> ReadSection(char*& next) {
  const std::span<char> section(next + kAlignment, Load<size_t>(next));
  next += kAlignment + Aligned(section.size());
  return section;
}

std::shared_ptr<arrow::Schema> SingleColumn(const Type& type) {
  return arrow::schema({arrow::field("", type.ToArrow())});
}

void EncodeVector(const Vector& vector, std::string& out) {
  const Layout layout = vector.type().layout();
  if (layout == Layout::kArrow) {
    const auto batch = arrow::RecordBatch::Make(SingleColumn(vector.type()),
                                                vector.array()->length(), {vector.array()});
    const auto message =
        Unwrap(arrow::ipc::SerializeRecordBatch(*batch, arrow::ipc::IpcWriteOptions()));
    WriteSection(message->data(), message->size(), out);
    return;
  }
  WriteSection(vector.validity(), vector.validity() != nullptr ? vector.size() : 0, out);
  WriteSection(vector.values<void>(), vector.size() * Width(layout), out);
  if (layout != Layout::kString) return;
  const std::span strings(vector.values<StringView>(), vector.size());
  size_t bytes = 0;
  for (const StringView& string : strings) bytes += string.is_inline() ? 0 : string.size();
  char* text = AddSection(bytes, out);
  for (const StringView& string : strings) {
    if (!string.is_inline()) text = std::copy_n(string.data(), string.size(), text);
  }
}

VectorPtr DecodeVector(char*& next, const Type& type, size_t rows, const Owner& owner) {
  if (type.layout() == Layout::kArrow) {
    const std::span<char> message = ReadSection(next);
    arrow::io::BufferReader reader(arrow::Buffer::FromString({message.begin(), message.end()}));
    const arrow::ipc::DictionaryMemo no_dictionaries;
    const auto batch =
        Unwrap(arrow::ipc::ReadRecordBatch(SingleColumn(type), &no_dictionaries, {}, &reader));
    return Vector::Wrap(type, batch->column(0));
  }
  const std::span<char> validity = ReadSection(next);
  char* values = ReadSection(next).data();
  if (type.layout() == Layout::kString) {
    const char* text = ReadSection(next).data();
    for (StringView& string : std::span(reinterpret_cast<StringView*>(values), rows)) {
      if (string.is_inline()) continue;
      string = StringView(text, string.size());
      text += string.size();
    }
  }
  return Vector::Borrow(type, rows, values,
                        validity.empty() ? nullptr : reinterpret_cast<uint8_t*>(validity.data()),
                        owner);
}

}  // namespace

std::string EncodeBatch(const Batch& batch) {
  std::string out;
  for (const Column& column : batch.columns) EncodeVector(*column.Flat(), out);
  return out;
}

Batch DecodeBatch(const std::shared_ptr<Buffer>& bytes, SchemaPtr schema, size_t rows) {
  Batch batch{std::move(schema), {}, rows};
  char* next = bytes->as();
  for (const Field& field : batch.schema->fields()) {
    batch.columns.emplace_back(DecodeVector(next, field.type, rows, bytes));
  }
  return batch;
}

}  // namespace tammar::internal
