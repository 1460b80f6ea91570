// Fuzzes our Snappy against Arrow's, and the Parquet decoders with damaged files.
#include <arrow/array/array_base.h>
#include <arrow/array/util.h>
#include <arrow/io/memory.h>
#include <arrow/table.h>
#include <arrow/type_traits.h>
#include <arrow/util/compression.h>
#include <parquet/arrow/writer.h>

#include <numeric>

#include "core/arrow_status.h"
#include "core/memory_budget.h"
#include "fuzz.h"
#include "io/parquet/column_reader.h"
#include "io/parquet/snappy.h"

namespace tammar::internal::fuzz {
namespace {

constexpr std::string_view kEdgeBytes{"\x00\x01\x02\x03\x20\x21\x40\x7F\x80\xF0\xFC\xFF", 12};

uint8_t* Raw(std::string& bytes) { return reinterpret_cast<uint8_t*>(bytes.data()); }

// Returns bytes that compress to literals of every length, and copies from near and far.
std::string RepetitiveBytes(Random& random) {
  std::string bytes;
  for (const size_t size = Below(size_t{2} << Below(14, random), random); bytes.size() < size;) {
    const size_t length = 1 + Below(size_t{2} << Below(8, random), random);
    const size_t reach = std::min(bytes.size(), size_t{2} << Below(13, random));
    const size_t back = Below(3, random) == 0 ? 0 : Below(reach + 1, random);
    for (size_t i = 0; i < length; ++i) {
      bytes += back == 0 ? static_cast<char>(random()) : bytes[bytes.size() - back];
    }
  }
  return bytes;
}

std::shared_ptr<arrow::Array> RandomArray(size_t rows, Random& random) {
  const std::vector<std::shared_ptr<arrow::DataType>> types{arrow::boolean(),
                                                            arrow::int8(),
                                                            arrow::int32(),
                                                            arrow::uint32(),
                                                            arrow::int64(),
                                                            arrow::uint64(),
                                                            arrow::float32(),
                                                            arrow::float64(),
                                                            arrow::decimal128(9, 2),
                                                            arrow::decimal128(18, 2),
                                                            arrow::decimal128(30, 2),
                                                            arrow::fixed_size_binary(5),
                                                            arrow::utf8(),
                                                            arrow::binary()};
  const auto type = types[Below(types.size(), random)];
  const size_t nulls = Below(3, random);
  const size_t bits = Below(type->id() == arrow::Type::DECIMAL128 ? 29 : 64, random);
  const size_t run = 1 + Below(20, random);
  const size_t width = type->id() == arrow::Type::BOOL ? 1 : std::max(0, type->byte_width());
  std::string values;
  std::vector<uint8_t> validity((rows / 8) + 1);
  std::vector<int32_t> offsets{0};
  UInt128 value = 0;
  for (size_t row = 0; row < rows; ++row) {
    if (Below(run, random) == 0) value = random() >> (63 - bits);
    validity[row / 8] |= (Below(4, random) >= nulls ? 1 : 0) << (row % 8);
    values += width > 0 ? std::string(reinterpret_cast<const char*>(&value), width)
                        : Cat(value % 3 == 0 ? "é" : "", static_cast<uint64_t>(value));
    offsets.push_back(static_cast<int32_t>(values.size()));
  }
  arrow::BufferVector buffers{arrow::Buffer::FromVector(std::move(validity))};
  if (width == 0) buffers.push_back(arrow::Buffer::FromVector(std::move(offsets)));
  buffers.push_back(arrow::Buffer::FromString(std::move(values)));
  return arrow::MakeArray(arrow::ArrayData::Make(type, static_cast<int64_t>(rows), buffers));
}

// Returns a file of one column, in any of the forms that our own decoders take.
std::string RandomFile(Random& random) {
  const auto array = RandomArray(1 + Below(1500, random), random);
  parquet::WriterProperties::Builder properties;
  const auto sometimes = [&] { return Below(2, random) == 0; };
  if (sometimes()) properties.data_page_version(parquet::ParquetDataPageVersion::V2);
  if (sometimes()) {
    properties.compression(sometimes() ? parquet::Compression::SNAPPY : parquet::Compression::ZSTD);
  }
  if (sometimes()) properties.enable_store_decimal_as_integer();
  if (sometimes()) {
    properties.data_pagesize(200)->write_batch_size(100)->dictionary_pagesize_limit(500);
  }
  if (sometimes()) {
    properties.disable_dictionary();
    if (arrow::is_integer(array->type_id()) && sometimes()) {
      properties.encoding(parquet::Encoding::DELTA_BINARY_PACKED);
    }
  }
  const bool is_nullable = array->null_count() > 0 || sometimes();
  const auto table =
      arrow::Table::Make(arrow::schema({arrow::field("c", array->type(), is_nullable)}), {array});
  const auto out = Unwrap(arrow::io::BufferOutputStream::Create());
  Check(parquet::arrow::WriteTable(*table, arrow::default_memory_pool(), out, 1000,
                                   properties.build()));
  return Unwrap(out->Finish())->ToString();
}

// Reads the first column whole, then through selections, which must give the same values.
bool ReadGroup(const pq::OpenGroup& group, Random& random) {
  group.file.Statistics(group.index, group.file.column(0));
  const size_t rows = std::min<size_t>(group.file.group_rows()[group.index], 5000);
  const auto reader = pq::OpenFlatReader(group, group.file.column(0));
  if (!reader || rows == 0) return false;
  // The selections go first, as they may pass over damage that the whole read refuses.
  std::vector<std::pair<size_t, Value>> selected;
  const size_t step = size_t{1} << Below(8, random);
  for (size_t first = 0; first < rows;) {
    const size_t width = 1 + Below(rows - first, random);
    std::vector<uint32_t> offsets;
    for (uint32_t i = 0; i < width; ++i) {
      if (Below(step, random) == 0) offsets.push_back(i);
    }
    const size_t count = offsets.size();
    offsets.resize(count + (Buffer::kPadding / sizeof(uint32_t)));
    const pq::Selection selection{first, step == 1 ? nullptr : offsets.data(), count};
    first += width + Below(10, random);
    if (count == 0) continue;
    const Column values = reader->Read(selection);
    for (size_t i = 0; i < count; ++i) selected.emplace_back(selection[i], Value::At(values, i));
  }
  const Column whole = pq::OpenFlatReader(group, group.file.column(0))->Read({.size = rows});
  for (const auto& [row, value] : selected) {
    Expect(value == Value::At(whole, row), Cat("a selection changes row ", row));
  }
  return true;
}

}  // namespace

bool SnappyTrial(Random& random) {
  static const auto kCodec = Unwrap(arrow::util::Codec::Create(arrow::Compression::SNAPPY));
  std::string plain = RepetitiveBytes(random);
  std::string packed(kCodec->MaxCompressedLen(std::ssize(plain), Raw(plain)), '\0');
  packed.resize(
      Unwrap(kCodec->Compress(std::ssize(plain), Raw(plain), std::ssize(packed), Raw(packed))));
  Mutate(packed, kEdgeBytes, false, random);

  std::string expected(size_t{1} << 16, '\0');
  const auto size =
      kCodec->Decompress(std::ssize(packed), Raw(packed), std::ssize(expected), Raw(expected));
  auto input = std::make_shared<Buffer>(packed.size());
  std::fill_n(input->as(), packed.size() + Buffer::kPadding, static_cast<char>(random()));
  packed.copy(input->as(), packed.size());
  pq::Bytes ours;
  try {
    ours = pq::SnappyDecompress(pq::Bytes::Of(std::move(input), packed.size()));
  } catch (const Error&) {
    Expect(!size.ok(), "Arrow's Snappy accepts what ours refuses");
    return false;
  }
  if (ours.size > expected.size()) return true;
  Expect(size.ok() &&
             std::ranges::equal(std::span(ours.data, ours.size), std::span(Raw(expected), *size)),
         "our Snappy differs from Arrow's");
  return true;
}

bool ParquetTrial(Random& random) {
  std::string bytes = RandomFile(random);
  Mutate(bytes, kEdgeBytes, true, random);
  const pq::ParquetFile file(FileOf(bytes), nullptr);
  RunContext run({}, std::make_shared<MemoryBudget>(size_t{1} << 30));
  bool has_read = false;
  try {
    const int groups = file.schema().size() > 0 ? static_cast<int>(file.group_rows().size()) : 0;
    for (int group = 0; group < groups; ++group) {
      has_read = ReadGroup({file, group, OpenFile(file.location()), run}, random);
    }
  } catch (...) {
    file.Rethrow();
  }
  return has_read;
}

}  // namespace tammar::internal::fuzz
