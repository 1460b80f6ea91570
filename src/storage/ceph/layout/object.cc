#include "storage/ceph/layout/object.h"

#include <arrow/io/memory.h>
#include <arrow/table.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/arrow/schema.h>
#include <parquet/arrow/writer.h>
#include <parquet/metadata.h>

#include <algorithm>

#include "core/arrow_bridge.h"
#include "core/arrow_status.h"
#include "storage/catalog.h"
#include "storage/ceph/layout/intervals.h"

namespace tammar::internal::storage {
namespace {

constexpr const char* kNameKey = "tammar.object";
constexpr const char* kVersionKey = "tammar.version";

template <class... Args>
[[noreturn]] void FailDamaged(const std::string& name, const Args&... args) {
  Fail(Fault::kData, "the object ", name, " is damaged: ", args...);
}

// A Parquet file ends with its footer, the footer's length in four bytes, and the magic bytes.
pq::ParquetFile OpenFooter(const DataFile& location, const std::shared_ptr<FetchedFile>& bytes) {
  constexpr std::string_view kMagic = "PAR1";
  constexpr int64_t kTrailerBytes = 8;
  constexpr int64_t kUsualFooterBytes = 8 << 10;
  const int64_t tail_size = std::min(location.size, kUsualFooterBytes);
  const Packet tail = Unwrap(bytes->ReadAt(location.size - tail_size, tail_size, false));
  if (tail_size < kTrailerBytes || !std::string_view(*tail).ends_with(kMagic)) {
    FailDamaged(location.path, "it is no Parquet file");
  }
  const int64_t size = Load<uint32_t>(tail->data() + tail_size - kTrailerBytes);
  if (size > location.size - kTrailerBytes) FailDamaged(location.path, "its footer is too long");
  const Packet footer = Unwrap(bytes->ReadAt(location.size - kTrailerBytes - size, size, false));
  return {location, bytes, std::string_view(*footer), nullptr};
}

// Returns the footer's Arrow types. Unlike the engine's, they tell hidden intervals from blobs.
ArrowSchema StoredSchema(const pq::ParquetFile& file) try {
  ArrowSchema schema;
  Check(parquet::arrow::FromParquetSchema(file.metadata()->schema(), pq::ArrowProperties(),
                                          file.metadata()->key_value_metadata(), &schema));
  return schema;
} catch (...) {
  file.Rethrow();
}

}  // namespace

OpenObject::OpenObject(const std::string& name, int64_t size, FetchRanges fetch)
    : bytes_(std::make_shared<FetchedFile>(size, std::move(fetch))),
      file_(OpenFooter({name, size}, bytes_)) {
  const ArrowSchema stored = StoredSchema(file_);
  const auto labels = stored->metadata();
  if (!labels || labels->Get(kNameKey).ValueOr("") != name) {
    FailDamaged(name, "it holds another object's rows");
  }
  CheckLayout(std::strtoll(labels->Get(kVersionKey).ValueOr("").c_str(), nullptr, 10),
              "the object " + name);
  const std::vector<size_t>& groups = file_.group_rows();
  if (groups.size() != 1 || std::cmp_not_equal(groups[0], file_.metadata()->num_rows())) {
    FailDamaged(name, "its counts of rows differ");
  }
  const ArrowSchema restored = RestoreIntervals(*stored);
  schema_ = ImportSchema(*restored);
  pq::FileView view{.names = file_.schema().names()};
  for (int i = 0; i < stored->num_fields(); ++i) {
    if (stored->field(i)->Equals(restored->field(i))) continue;
    view.shapes[view.names[i]] = [type = (*schema_)[i].type](const Column& blobs) {
      return WithIntervals(blobs, type);
    };
  }
  file_.SetView(std::move(view));
}

FetchedRows OpenObject::Fetch(const SchemaPtr& columns) const {
  Ranges chunks;
  for (const Field& field : columns->fields()) {
    const std::optional<size_t> position = schema_->Find(field.name);
    if (!position || (*schema_)[*position] != field ||
        file_.schema()[*position].name != field.name) {
      FailDamaged(file_.location().path, "its columns are not the table's");
    }
    try {
      for (const int leaf : file_.column(*position).leaves) {
        chunks.push_back(file_.ChunkRange(0, leaf));
      }
    } catch (...) {
      file_.Rethrow(field.name);
    }
  }
  bytes_->Fetch(std::move(chunks));
  return {std::make_shared<const pq::FileSet>(std::vector{file_}, columns), nullptr,
          bytes_->held_bytes()};
}

std::string ObjectName(const std::string& table_id, int64_t fragment) {
  return Cat("tammar.", table_id, '.', fragment);
}

std::string EncodeObject(const std::string& name, const Batch& rows) {
  const ArrowSchema stored = HideIntervals(*ExportSchema(*rows.schema));
  std::vector<ArrowBatch> batches;
  ExportBatch(rows, batches);
  for (ArrowBatch& batch : batches) batch = ViewAs(*batch, stored);
  const auto table = Unwrap(arrow::Table::FromRecordBatches(stored, batches));
  const auto labels =
      arrow::key_value_metadata({kNameKey, kVersionKey}, {name, Cat(kLayoutVersion)});
  parquet::WriterProperties::Builder pages;
  pages.compression(parquet::Compression::SNAPPY)
      ->enable_page_checksum()
      ->enable_store_decimal_as_integer()
      ->max_row_group_length(INT64_MAX);
  const auto sink = Unwrap(arrow::io::BufferOutputStream::Create());
  Check(parquet::arrow::WriteTable(
            *table->ReplaceSchemaMetadata(labels), arrow::default_memory_pool(), sink, INT64_MAX,
            pages.build(), parquet::ArrowWriterProperties::Builder().store_schema()->build()),
        Fault::kQuery, "the table cannot be stored as Parquet");
  return Unwrap(sink->Finish())->ToString();
}

SchemaPtr StorableSchema(const Schema& schema) {
  const Packet bytes =
      arrow::Buffer::FromString(EncodeObject("", Batch::Empty(MakeSchema(schema.fields()))));
  const auto fetch = [&](const Ranges& ranges) {
    std::vector<Packet> slices;
    for (const auto& [offset, length] : ranges) {
      slices.push_back(arrow::SliceBuffer(bytes, offset, length));
    }
    return slices;
  };
  return OpenObject("", bytes->size(), fetch).schema();
}

}  // namespace tammar::internal::storage
