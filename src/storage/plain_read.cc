// A packet begins with its PlainPacketKind. For a row group, a compressed header follows, and then
// the bytes of the file ranges that the header lists.
#include "storage/plain_read.h"

#include <arrow/buffer.h>
#include <arrow/record_batch.h>
#include <parquet/metadata.h>

#include "core/arrow_bridge.h"
#include "core/arrow_status.h"
#include "storage/arrow_transport.h"
#include "storage/fetched_file.h"
#include "storage/packed_rows.h"
#include "substrait/protobuf.h"

namespace tammar::internal::storage {
namespace {

enum class PlainPacketKind : uint8_t { kRows, kRowGroup };

struct HeaderFields {
  enum {
    kPath = 1,
    kFileSize,
    kFooter,         // The Parquet footer, cut down to this row group.
    kFileColumns,    // The file's schema, as an empty batch.
    kAbsentColumns,  // The positions of the requested columns that the file lacks.
    kAbsentValues,   // One packed row with their values, which a Hive folder may give.
    kOffsets,
    kLengths,
  };
};

// A client holds a few row groups for each of its threads.
constexpr int64_t kLargestRowGroup = int64_t{64} << 20;

std::string EncodeColumns(const Schema& columns) {
  const ArrowSchema schema = ExportSchema(columns);
  return EncodeBatches(schema, {Unwrap(arrow::RecordBatch::MakeEmpty(schema))});
}

SchemaPtr DecodeColumns(std::string_view bytes) {
  const std::vector<ArrowBatch> empty = DecodeBatches(bytes, "the columns of a file");
  Unpacker::Require(empty.size() == 1);
  return ImportSchema(*empty[0]->schema());
}

// Returns the packet's header, and the ranges of the file that follow it.
std::pair<std::string, Ranges> DescribeRowGroup(const pq::FileSet& files, const pq::RowGroup& group,
                                                const Schema& columns) {
  using substrait::NumberField;
  using substrait::TextField;
  const pq::ParquetFile& file = *group.file;
  std::string header = TextField(HeaderFields::kPath, file.location().path) +
                       NumberField(HeaderFields::kFileSize, file.location().size) +
                       TextField(HeaderFields::kFooter,
                                 file.metadata()->Subset({group.index})->SerializeToString()) +
                       TextField(HeaderFields::kFileColumns, EncodeColumns(file.schema()));
  Ranges ranges;
  Batch absent{.rows = 1};
  for (int64_t position = 0; position < std::ssize(columns); ++position) {
    const size_t column = files.schema()->IndexOf(columns[position].name);
    if (const pq::FileColumn* stored = files.Locate(file, column).column) {
      for (const int leaf : stored->leaves) ranges.push_back(file.ChunkRange(group.index, leaf));
    } else {
      header += NumberField(HeaderFields::kAbsentColumns, position);
      absent.columns.push_back(files.AbsentValue(file, column).Repeat(1));
    }
  }
  Packer values;
  PackBatch(absent, values);
  header += TextField(HeaderFields::kAbsentValues, std::string_view(*values.Finish()));
  ranges = Coalesced(std::move(ranges));
  for (const auto& [offset, length] : ranges) {
    header += NumberField(HeaderFields::kOffsets, offset);
    header += NumberField(HeaderFields::kLengths, length);
  }
  return {std::move(header), std::move(ranges)};
}

std::map<size_t, Value> DecodeAbsentValues(const substrait::Message& header,
                                           const Schema& columns) {
  const std::vector<int64_t> positions = header.Numbers(HeaderFields::kAbsentColumns);
  std::vector<Field> fields;
  for (const int64_t position : positions) {
    Unpacker::Require(position >= 0 && position < std::ssize(columns));
    fields.push_back(columns[position]);
  }
  const Packet packed = std::make_shared<arrow::Buffer>(header.Text(HeaderFields::kAbsentValues));
  const std::optional<Batch> row = Unpacked(packed, MakeSchema(std::move(fields)))->Next();
  Unpacker::Require(row.has_value());
  std::map<size_t, Value> values;
  for (size_t i = 0; i < positions.size(); ++i) {
    if (row->columns[i].IsValid(0)) values[positions[i]] = Value::At(row->columns[i], 0);
  }
  return values;
}

pq::ParquetFile DecodeRowGroup(const Packet& packet, Unpacker in, const Schema& columns) {
  const Buffer header_bytes = in.TakeCompressed();
  const substrait::Message header({header_bytes.as(), header_bytes.size()});
  const DataFile location{std::string(header.Text(HeaderFields::kPath)),
                          header.Number(HeaderFields::kFileSize)};
  const auto chunks = std::make_shared<FetchedFile>(location.size, nullptr);
  const std::vector<int64_t> offsets = header.Numbers(HeaderFields::kOffsets);
  const std::vector<int64_t> lengths = header.Numbers(HeaderFields::kLengths);
  Unpacker::Require(offsets.size() == lengths.size());
  for (size_t i = 0; i < offsets.size(); ++i) {
    Unpacker::Require(offsets[i] >= 0);
    const int64_t start = in.TakeRaw(lengths[i]).data() - packet->data_as<char>();
    chunks->Add(offsets[i], arrow::SliceBuffer(packet, start, lengths[i]));
  }
  const SchemaPtr stored = DecodeColumns(header.Text(HeaderFields::kFileColumns));
  pq::ParquetFile file(location, chunks, header.Text(HeaderFields::kFooter), stored);
  file.SetView({.names = stored->names(), .defaults = DecodeAbsentValues(header, columns)});
  return file;
}

}  // namespace

Packet EncodeRowGroup(const pq::FileSet& files, size_t group, const Schema& columns) {
  const pq::ParquetFile& file = *files.groups()[group].file;
  const std::shared_ptr<arrow::io::RandomAccessFile> input = file.Open();
  try {
    const auto [header, ranges] = DescribeRowGroup(files, files.groups()[group], columns);
    int64_t size = 0;
    for (const arrow::io::ReadRange& range : ranges) size += range.length;
    Packer out;
    out.PutNumber(static_cast<int>(PlainPacketKind::kRowGroup));
    out.PutCompressed(header);
    if (size > kLargestRowGroup || std::cmp_less(size, out.size())) return nullptr;
    char* next = out.Extend(size);
    for (const auto& [offset, length] : ranges) {
      next += Unwrap(input->ReadAt(offset, length, /*allow_short_read=*/false, next), Fault::kIo);
    }
    return out.Finish();
  } catch (...) {
    file.Rethrow();
  }
}

Packet EncodePlainRows(const Packet& rows) {
  Packer out;
  out.PutNumber(static_cast<int>(PlainPacketKind::kRows));
  out.PutRaw(rows->data(), rows->size());
  return out.Finish();
}

FetchedRows DecodePlainPacket(const Packet& packet, const SchemaPtr& columns) {
  Unpacker in{std::string_view(*packet)};
  FetchedRows fetched{.bytes = static_cast<size_t>(packet->size())};
  if (static_cast<PlainPacketKind>(in.TakeNumber()) == PlainPacketKind::kRows) {
    fetched.rows = arrow::SliceBuffer(packet, 1);
  } else {
    fetched.parquet = std::make_shared<const pq::FileSet>(
        std::vector{DecodeRowGroup(packet, in, *columns)}, columns);
  }
  return fetched;
}

}  // namespace tammar::internal::storage
