#include "parquet/fixtures.h"

#include <arrow/chunked_array.h>
#include <arrow/io/file.h>
#include <arrow/table.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/writer.h>

#include <cmath>
#include <fstream>

#include "core/arrow_bridge.h"
#include "core/arrow_status.h"

namespace tammar::internal {
namespace {

template <class T, class Made>
T HeldAs(const Made& value, Vector& owner) {
  if constexpr (std::is_same_v<T, StringView> == std::is_arithmetic_v<Made>) {
    throw std::logic_error("the values do not suit the column's type");
  } else if constexpr (std::is_same_v<T, StringView>) {
    return owner.heap().Copy(value);
  } else {
    return static_cast<T>(value);
  }
}

// The column has runs of equal values and of nulls, between ranges without runs.
template <class Make>
Column RandomColumn(const Type& type, size_t rows, double null_share, std::mt19937_64& random,
                    Make make) {
  auto vector = Vector::Make(type, rows);
  uint8_t* valid = vector->mutable_validity();
  VisitLayout(type.layout(), [&]<class T>() {
    T* values = vector->mutable_values<T>();
    for (size_t row = 0; row < rows; ++row) {
      const bool repeats = row % 200 > 150 && random() % 20 != 0;
      valid[row] = repeats ? valid[row - 1] : random() % 1000 >= null_share * 1000;
      values[row] = repeats ? values[row - 1] : HeldAs<T>(make(), *vector);
    }
  });
  return Column(vector);
}

std::shared_ptr<parquet::WriterProperties> PropertiesOf(const FileStyle& format) {
  using parquet::Encoding;
  parquet::WriterProperties::Builder builder;
  builder.compression(Unwrap(arrow::util::Codec::GetCompressionType(format.codec)))
      ->data_pagesize(format.page_bytes)
      ->write_batch_size(std::min(format.page_bytes / 8, 1024))
      ->dictionary_pagesize_limit(format.dictionary_bytes);
  if (format.version2) builder.data_page_version(parquet::ParquetDataPageVersion::V2);
  if (!format.dictionary) builder.disable_dictionary();
  if (!format.statistics) builder.disable_statistics();
  if (format.integer_decimals) builder.enable_store_decimal_as_integer();
  if (format.rare_encodings) {
    builder.encoding("id", Encoding::DELTA_BINARY_PACKED)
        ->encoding("text", Encoding::DELTA_BYTE_ARRAY)
        ->encoding("word", Encoding::DELTA_LENGTH_BYTE_ARRAY)
        ->encoding("f64", Encoding::BYTE_STREAM_SPLIT);
  }
  return builder.build();
}

}  // namespace

std::vector<FileStyle> ManyFormats() {
  return {
      {},
      {.version2 = true, .integer_decimals = true, .page_bytes = 64, .group_rows = 700},
      {.dictionary = false, .page_bytes = 300},
      {.codec = "uncompressed", .page_bytes = 200, .dictionary_bytes = 600},
      {.codec = "zstd", .version2 = true, .dictionary = false, .integer_decimals = true},
      {.codec = "gzip", .statistics = false, .dictionary_bytes = 2000, .group_rows = 900},
      {.codec = "lz4_raw", .dictionary = false, .rare_encodings = true, .group_rows = 1100},
  };
}

Batch RandomRows(size_t rows, double null_share, unsigned seed) {
  std::mt19937_64 random(seed);
  std::vector<Field> fields = {{"id", TypeId::kInt64}};
  auto ids = Vector::Make(TypeId::kInt64, rows);
  std::iota(ids->mutable_values<int64_t>(), ids->mutable_values<int64_t>() + rows, 0);
  std::vector<Column> columns = {Column(ids)};
  const auto add = [&](const std::string& name, const Type& type, auto make) {
    fields.push_back({name, type});
    columns.push_back(RandomColumn(type, rows, null_share, random, make));
  };
  const auto between = [&](int64_t low, int64_t high) {
    return [&random, low, high] { return low + static_cast<int64_t>(random() % (high - low + 1)); };
  };
  add("flag", TypeId::kBool, between(0, 1));
  add("i8", TypeId::kInt8, between(-128, 127));
  add("i16", TypeId::kInt16, between(-32768, 32767));
  add("percent", TypeId::kInt32, between(0, 99));
  add("same", TypeId::kInt32, between(7, 7));
  add("i64", TypeId::kInt64, [&] { return static_cast<int64_t>(random()); });
  add("u8", TypeId::kUInt8, between(0, 255));
  add("u16", TypeId::kUInt16, between(0, 65535));
  add("u32", TypeId::kUInt32, between(0, UINT32_MAX));
  add("u64", TypeId::kUInt64, [&] { return random(); });
  add("f32", TypeId::kFloat32, [&] { return between(-99, 99)() / 4.0; });
  add("f64", TypeId::kFloat64, [&] { return random() % 50 == 0 ? NAN : between(-9, 9)() / 3.0; });
  add("d4", Type::Decimal(4, 2), between(-9999, 9999));
  add("d15", Type::Decimal(15, 2), between(-999'999'999'999'999, 999'999'999'999'999));
  add("d20", Type::Decimal(20, 0), [&] { return static_cast<int64_t>(random()); });
  add("d38", Type::Decimal(38, 5), [&] { return static_cast<int64_t>(random()); });
  add("day", TypeId::kDate, between(-400, 400));
  add("time", TypeId::kTime, between(0, 86'399'999'999));
  add("moment", Type::Timestamp(TimeUnit::kMicro), between(0, 1LL << 50));
  add("word", TypeId::kString, [&] { return Cat("word ", std::string(random() % 12, 'w')); });
  add("text", TypeId::kString, [&] {
    const size_t length = random() % 30 == 0 ? 200 : random() % 20;
    return length == 0 ? "" : Cat(random() % 999, std::string(length, 'x'), length == 7 ? "é" : "");
  });
  add("blob", TypeId::kBinary, [&] { return std::string(random() % 16, char(random())); });
  return {MakeSchema(std::move(fields)), std::move(columns), rows};
}

void Mutate(std::string& bytes, std::mt19937& random) {
  for (size_t left = 1 + random() % 3; left > 0 && !bytes.empty(); --left) {
    char& byte = bytes[random() % bytes.size()];
    const auto choices = std::to_array<uint64_t>({random(), 0, 0xFF, byte ^ 1U << random() % 8});
    byte = static_cast<char>(choices[random() % choices.size()]);
  }
  if (random() % 16 == 0) bytes.resize(random() % (bytes.size() + 8));
}

void ParquetTest::SetUp() {
  folder_ = std::filesystem::temp_directory_path() / "tammar-parquet-XXXXXX";
  ASSERT_NE(mkdtemp(folder_.data()), nullptr);
}

std::string ParquetTest::Write(const Batch& rows, const FileStyle& format,
                               const std::string& name) const {
  const std::string path = Cat(folder_, '/', name);
  const auto file = Unwrap(arrow::io::FileOutputStream::Open(path));
  parquet::ArrowWriterProperties::Builder arrow_properties;
  if (format.rare_encodings) arrow_properties.enable_deprecated_int96_timestamps();
  Check(parquet::arrow::WriteTable(*ExportTable(rows), arrow::default_memory_pool(), file,
                                   format.group_rows, PropertiesOf(format),
                                   arrow_properties.build()));
  Check(file->Close());
  return path;
}

std::string ParquetTest::WriteBytes(const std::string& bytes, const std::string& name) const {
  const std::string path = Cat(folder_, '/', name);
  std::ofstream(path, std::ios::binary) << bytes;
  return path;
}

std::string ParquetTest::BytesOf(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

Batch ParquetTest::ReadWithArrow(const std::string& path) {
  parquet::ArrowReaderProperties properties;
  // The thread sanitizer cannot see how Arrow synchronises with its I/O threads.
  properties.set_pre_buffer(false);
  properties.set_coerce_int96_timestamp_unit(arrow::TimeUnit::MICRO);
  parquet::arrow::FileReaderBuilder builder;
  Check(builder.OpenFile(path));
  const auto table = Unwrap(Unwrap(builder.properties(properties)->Build())->ReadTable());
  return Concatenate(ImportTable(*table, INT32_MAX));
}

void ParquetTest::ExpectRows(const std::vector<Batch>& actual, const Batch& expected) {
  const Batch all = actual.empty() ? Batch::Empty(expected.schema) : Concatenate(actual);
  ASSERT_EQ(all.schema->ToString(), expected.schema->ToString());
  ASSERT_EQ(all.rows, expected.rows);
  const auto options = arrow::EqualOptions().nans_equal(true);
  for (size_t i = 0; i < all.columns.size(); ++i) {
    const arrow::ChunkedArray got(ExportColumn(all.columns[i]));
    const arrow::ChunkedArray wanted(ExportColumn(expected.columns[i]));
    EXPECT_TRUE(got.Equals(wanted, options)) << (*all.schema)[i].name;
  }
}

}  // namespace tammar::internal
