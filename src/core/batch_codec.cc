// A batch is a run of sections. Each is a length and that many bytes, both padded to 16 bytes, so
// that a decoded column can use its values where they lie. The sections of a column are:
//
//   fixed width:  validity (empty without nulls), values
//   string:       validity, a 32-bit length for each row, the text of all rows
//   nested:       an Arrow IPC message
#include "core/batch_codec.h"

#include <arrow/array/array_base.h>
#include <arrow/buffer.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/dictionary.h>
#include <arrow/ipc/reader.h>
#include <arrow/ipc/writer.h>
#include <arrow/record_batch.h>

#include <numeric>

#include "core/arrow_status.h"
#include "core/lz4.h"

namespace tammar::internal {
namespace {

constexpr size_t kAlignment = 16;
constexpr std::string_view kMalformedBatch = "the bytes of a batch are malformed";

void CheckBatch(bool condition) {
  if (!condition) Fail(Fault::kData, kMalformedBatch);
}

size_t Aligned(size_t bytes) { return (bytes + kAlignment - 1) / kAlignment * kAlignment; }

std::shared_ptr<arrow::Schema> SingleColumn(const Type& type) {
  return arrow::schema({arrow::field("", type.ToArrow())});
}

// A section that has been measured, and has yet to be written.
struct Section {
  enum class Content : uint8_t { kBytes, kLengths, kText };

  size_t size = 0;
  // For kLengths and kText, this points to the StringViews.
  const void* data = nullptr;
  Owner owner;
  Content content = Content::kBytes;
};

void AddSections(const VectorPtr& vector, std::vector<Section>& sections) {
  const Layout layout = vector->type().layout();
  const size_t rows = vector->size();
  if (layout == Layout::kArrow) {
    const auto batch = arrow::RecordBatch::Make(SingleColumn(vector->type()),
                                                vector->array()->length(), {vector->array()});
    const auto message =
        Unwrap(arrow::ipc::SerializeRecordBatch(*batch, arrow::ipc::IpcWriteOptions()));
    sections.push_back({static_cast<size_t>(message->size()), message->data(), message});
    return;
  }
  sections.push_back({vector->validity() != nullptr ? rows : 0, vector->validity(), vector});
  if (layout != Layout::kString) {
    sections.push_back({rows * Width(layout), vector->values<void>(), vector});
    return;
  }
  const auto* strings = vector->values<StringView>();
  size_t text_bytes = 0;
  for (size_t row = 0; row < rows; ++row) text_bytes += strings[row].size();
  sections.push_back({rows * sizeof(uint32_t), strings, vector, Section::Content::kLengths});
  sections.push_back({text_bytes, strings, vector, Section::Content::kText});
}

// May write a few bytes past the section, into the next one or into the buffer's padding.
void WriteContent(const Section& section, size_t rows, char* out) {
  if (section.content == Section::Content::kBytes) {
    std::copy_n(static_cast<const char*>(section.data), section.size, out);
    return;
  }
  const std::span strings(static_cast<const StringView*>(section.data), rows);
  if (section.content == Section::Content::kLengths) {
    std::ranges::transform(strings, reinterpret_cast<uint32_t*>(out), &StringView::size);
    return;
  }
  for (const StringView& string : strings) {
    if (string.is_inline()) {
      std::memcpy(out, string.data(), StringView::kInlineSize);
    } else {
      std::memcpy(out, string.data(), string.size());
    }
    out += string.size();
  }
}

// Does what StringView's constructor does, but with no branches on the length of a short string. It
// may read 16 bytes from `text`, whatever `size` is.
StringView ViewOfPadded(const char* text, uint32_t size) {
  if (size > StringView::kInlineSize) return {text, size};
  const UInt128 kept = Load<UInt128>(text) & ((UInt128{1} << (8 * size)) - 1);
  return std::bit_cast<StringView>(kept << 32 | size);
}

class SectionReader {
 public:
  SectionReader(std::shared_ptr<const Buffer> bytes, size_t rows)
      : bytes_(std::move(bytes)), rest_(bytes_->as(), bytes_->size()), rows_(rows) {}

  bool is_at_end() const { return rest_.empty(); }

  VectorPtr ReadVector(const Type& type) {
    if (type.layout() == Layout::kArrow) return ReadNested(type);
    const std::string_view validity = ReadSection();
    CheckBatch(validity.empty() || validity.size() == rows_);
    const auto* valid =
        validity.empty() ? nullptr : reinterpret_cast<const uint8_t*>(validity.data());
    if (type.layout() == Layout::kString) return ReadStrings(type, valid);
    const std::string_view values = ReadSection();
    CheckBatch(values.size() == rows_ * Width(type.layout()));
    return Vector::Borrow(type, rows_, values.data(), valid, bytes_);
  }

 private:
  std::string_view ReadSection() {
    CheckBatch(rest_.size() >= kAlignment);
    const auto size = Load<size_t>(rest_.data());
    rest_.remove_prefix(kAlignment);
    CheckBatch(size <= rest_.size() && Aligned(size) <= rest_.size());
    const std::string_view section = rest_.substr(0, size);
    rest_.remove_prefix(Aligned(size));
    return section;
  }

  VectorPtr ReadNested(const Type& type) {
    arrow::io::BufferReader reader(arrow::Buffer::FromString(std::string(ReadSection())));
    const arrow::ipc::DictionaryMemo no_dictionaries;
    const auto batch =
        Unwrap(arrow::ipc::ReadRecordBatch(SingleColumn(type), &no_dictionaries, {}, &reader),
               Fault::kData, kMalformedBatch);
    Check(batch->Validate(), Fault::kData, kMalformedBatch);
    CheckBatch(std::cmp_equal(batch->num_rows(), rows_));
    return Vector::Wrap(type, batch->column(0));
  }

  VectorPtr ReadStrings(const Type& type, const uint8_t* valid) {
    const std::string_view length_bytes = ReadSection();
    CheckBatch(length_bytes.size() == rows_ * sizeof(uint32_t));
    const std::span lengths(reinterpret_cast<const uint32_t*>(length_bytes.data()), rows_);
    const std::string_view text = ReadSection();
    CheckBatch(std::accumulate(lengths.begin(), lengths.end(), size_t{0}) == text.size());
    const auto strings = Vector::Make(type, rows_);
    auto* out = strings->mutable_values<StringView>();
    const char* next = text.data();
    for (size_t row = 0; row < rows_; ++row) {
      out[row] = ViewOfPadded(next, lengths[row]);
      next += lengths[row];
    }
    if (valid != nullptr) std::copy_n(valid, rows_, strings->mutable_validity());
    strings->Retain(bytes_);
    return strings;
  }

  std::shared_ptr<const Buffer> bytes_;
  std::string_view rest_;
  size_t rows_;
};

std::shared_ptr<const Buffer> PlainBytes(const EncodedBatch& encoded) {
  if (encoded.plain_size == 0) return encoded.bytes;
  const Buffer& packed = *encoded.bytes;
  std::optional<Buffer> plain = DecompressLz4({packed.as(), packed.size()}, encoded.plain_size);
  if (!plain) Fail(Fault::kData, kMalformedBatch);
  return std::make_shared<Buffer>(*std::move(plain));
}

}  // namespace

EncodedBatch EncodeBatch(const Batch& batch) {
  std::vector<Section> sections;
  for (const Column& column : batch.columns) AddSections(column.Flat(), sections);
  size_t size = 0;
  for (const Section& section : sections) size += kAlignment + Aligned(section.size);
  const auto bytes = std::make_shared<Buffer>(size);
  char* next = bytes->as();
  for (const Section& section : sections) {
    const UInt128 padded_length = section.size;
    std::memcpy(next, &padded_length, kAlignment);
    next += kAlignment;
    WriteContent(section, batch.rows, next);
    std::fill(next + section.size, next + Aligned(section.size), 0);
    next += Aligned(section.size);
  }
  return {batch.schema, batch.rows, bytes};
}

EncodedBatch Compress(EncodedBatch plain) {
  const Buffer& bytes = *plain.bytes;
  Buffer scratch;
  const std::optional<std::string_view> block = CompressLz4({bytes.as(), bytes.size()}, scratch);
  if (!block) return plain;
  const auto packed = std::make_shared<Buffer>(block->size());
  block->copy(packed->as(), block->size());
  return {plain.schema, plain.rows, packed, bytes.size()};
}

Batch DecodeBatch(const EncodedBatch& encoded) {
  CheckBatch(encoded.schema != nullptr && encoded.rows <= INT32_MAX);
  Batch batch{encoded.schema, {}, encoded.rows};
  SectionReader reader(PlainBytes(encoded), encoded.rows);
  for (const Field& field : batch.schema->fields()) {
    batch.columns.emplace_back(reader.ReadVector(field.type));
  }
  CheckBatch(reader.is_at_end());
  return batch;
}

}  // namespace tammar::internal
