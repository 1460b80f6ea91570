#include "io/parquet/parquet_file.h"

#include <arrow/util/key_value_metadata.h>
#include <parquet/arrow/schema.h>
#include <parquet/file_reader.h>
#include <parquet/statistics.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/arrow_bridge.h"
#include "core/arrow_status.h"
#include "expr/nested.h"
#include "io/parquet/logical_types.h"

namespace tammar::internal::pq {
namespace {

void CollectLeaves(const parquet::arrow::SchemaField& field, std::vector<int>& leaves) {
  if (field.is_leaf()) leaves.push_back(field.column_index);
  for (const auto& child : field.children) CollectLeaves(child, leaves);
}

std::optional<Storage> StorageOf(const Type& type, const parquet::ColumnDescriptor& leaf) {
  const auto stored_if = [&](bool fits, Physical physical, size_t width) {
    return fits ? std::optional(Storage{type, physical, width}) : std::nullopt;
  };
  if (type.is(TypeId::kEnum) || type.is(TypeId::kInterval)) return std::nullopt;
  const Layout layout = type.layout();
  const bool is_decimal = type.is(TypeId::kDecimal);
  const bool is_short_decimal = is_decimal && layout == Layout::kInt64;
  const int length = leaf.type_length();
  switch (leaf.physical_type()) {
    case parquet::Type::BOOLEAN:
      return stored_if(type.is(TypeId::kBool), Physical::kBit, 1);
    case parquet::Type::INT32:
      return stored_if(layout == Layout::kInt32 || type.is(TypeId::kUInt32) || is_short_decimal,
                       Physical::kInt32, 4);
    case parquet::Type::INT64:
      return stored_if(layout == Layout::kInt64 || type.is(TypeId::kUInt64), Physical::kInt64, 8);
    case parquet::Type::FLOAT:
      return stored_if(type.is(TypeId::kFloat32), Physical::kFloat, 4);
    case parquet::Type::DOUBLE:
      return stored_if(type.is(TypeId::kFloat64), Physical::kDouble, 8);
    case parquet::Type::BYTE_ARRAY:
      return stored_if(layout == Layout::kString, Physical::kBytes, 4);
    case parquet::Type::FIXED_LEN_BYTE_ARRAY:
      return stored_if(length > 0 && (layout == Layout::kString || (is_decimal && length <= 16)),
                       Physical::kFixedBytes, length);
    default:
      return std::nullopt;
  }
}

std::vector<Type> MemberTypesOf(const Type& type) {
  if (const std::optional<Type> item = ItemType(type)) return {*item};
  std::vector<Type> types;
  for (const Field& field : StructFields(type).value_or(std::vector<Field>())) {
    types.push_back(field.type);
  }
  return types;
}

FileColumn DescribeColumn(const parquet::arrow::SchemaField& field, Type type,
                          const parquet::SchemaDescriptor& schema) {
  FileColumn column{.type = std::move(type),
                    .present_level = field.level_info.repeated_ancestor_def_level,
                    .defined_level = field.level_info.def_level,
                    .repetition_level = field.level_info.rep_level};
  CollectLeaves(field, column.leaves);
  if (field.is_leaf()) {
    column.storage = StorageOf(column.type, *schema.Column(field.column_index));
    return column;
  }
  const std::vector<Type> types = MemberTypesOf(column.type);
  if (types.size() != field.children.size()) return column;
  for (size_t i = 0; i < types.size(); ++i) {
    column.members.push_back(DescribeColumn(field.children[i], types[i], schema));
  }
  return column;
}

// Arrow's types depend on the metadata too, where writers keep a schema of their own.
bool DeclareSameColumns(const parquet::FileMetaData& a, const parquet::FileMetaData& b) {
  const auto& entries = a.key_value_metadata();
  const auto& others = b.key_value_metadata();
  return (entries && others ? entries->Equals(*others) : entries == others) &&
         a.schema()->group_node()->Equals(b.schema()->group_node());
}

// Without a declared order, writers compared bytes and unsigned integers as if they were signed.
// Those that call themselves parquet-cpp did so with the bytes of decimals in any case.
bool HasReliableSortOrder(const parquet::FileMetaData& file, const parquet::ColumnDescriptor& leaf,
                          const Storage& storage) {
  const bool is_bytes =
      storage.physical == Physical::kBytes || storage.physical == Physical::kFixedBytes;
  if (!is_bytes && leaf.sort_order() == parquet::SortOrder::SIGNED) return true;
  if (storage.type.is(TypeId::kDecimal) && file.writer_version().application_ == "parquet-cpp") {
    return false;
  }
  return leaf.column_order().get_order() == parquet::ColumnOrder::TYPE_DEFINED_ORDER;
}

// Returns null for NaN, and for bytes that are not exactly one value.
Value DecodeBound(const Storage& storage, std::string bytes) {
  if (storage.physical == Physical::kBytes) return Value::String(std::move(bytes), storage.type);
  if (bytes.size() != storage.width) return {};
  if (storage.physical == Physical::kBit) return Value::Bool((bytes[0] & 1) != 0);
  auto buffer = std::make_shared<Buffer>(bytes.size());
  std::memcpy(buffer->as(), bytes.data(), bytes.size());
  PlainDecoder decoder(storage, Bytes::Of(std::move(buffer), bytes.size()));
  Value bound = Value::At(Column(decoder.ReadAll(1)), 0);
  return storage.type.is_float() && std::isnan(bound.real()) ? Value() : bound;
}

// The footer does not count a dictionary's entries, but the bytes of the codes tell their width,
// and those of the dictionary page roughly how many values it has.
std::optional<double> GuessDistinct(const parquet::ColumnChunkMetaData& chunk,
                                    const Storage& storage) {
  if (!chunk.has_dictionary_page() || chunk.dictionary_page_offset() <= 0) return std::nullopt;
  const auto values = static_cast<double>(chunk.num_values());
  const double dictionary_bytes = static_cast<double>(chunk.data_page_offset()) -
                                  static_cast<double>(chunk.dictionary_page_offset());
  const double code_bytes = static_cast<double>(chunk.total_compressed_size()) - dictionary_bytes;
  if (values <= 0 || dictionary_bytes <= 0) return std::nullopt;
  constexpr double kHeaderBytes = 14;
  const double entry_bytes = storage.physical == Physical::kBytes ? 5 : 4;
  const double by_dictionary = std::max(1.0, (dictionary_bytes - kHeaderBytes) / entry_bytes);
  // Sorted codes take few bits however many there are, so they only correct a small dictionary.
  const double code_bits = 8 * code_bytes / values;
  const bool trusts_codes = storage.physical == Physical::kBytes && code_bits >= 0.9;
  return std::min({values, by_dictionary, trusts_codes ? 0.8 * std::exp2(code_bits) : values});
}

}  // namespace

parquet::ArrowReaderProperties ArrowProperties() {
  parquet::ArrowReaderProperties properties(/*use_threads=*/false);
  properties.set_pre_buffer(false);
  // In nanoseconds, years past 2262 would wrap around.
  properties.set_coerce_int96_timestamp_unit(arrow::TimeUnit::MICRO);
  return properties;
}

ParquetFile::ParquetFile(DataFile location, const ParquetFile* neighbour)
    : location_(std::move(location)) {
  const auto file = OpenFile(location_);
  try {
    metadata_ = parquet::ReadMetaData(file);
    if (neighbour != nullptr && !neighbour->has_types_from_pages_ &&
        DeclareSameColumns(*metadata_, *neighbour->metadata_)) {
      schema_ = neighbour->schema_;
      columns_ = neighbour->columns_;
    } else {
      ReadColumns(file, nullptr);
    }
    ReadGroupRows();
  } catch (...) {
    Rethrow();
  }
}

ParquetFile::ParquetFile(DataFile location, std::shared_ptr<arrow::io::RandomAccessFile> fetched,
                         std::string_view footer, const SchemaPtr& columns)
    : location_(std::move(location)), fetched_(std::move(fetched)) {
  try {
    metadata_ = parquet::FileMetaData::Make(footer.data(), std::ssize(footer));
    ReadColumns(fetched_, columns);
    ReadGroupRows();
  } catch (...) {
    Rethrow();
  }
}

std::shared_ptr<arrow::io::RandomAccessFile> ParquetFile::Open() const {
  return fetched_ ? fetched_ : OpenFile(location_);
}

void ParquetFile::SetView(FileView view) {
  view_ = std::move(view);
  std::vector<Field> fields = schema_->fields();
  for (size_t i = 0; i < fields.size(); ++i) fields[i].name = view_.names[i];
  schema_ = MakeSchema(std::move(fields));
}

int64_t ParquetFile::RowsBefore(int group) const {
  return static_cast<int64_t>(std::reduce(group_rows_.begin(), group_rows_.begin() + group));
}

IndicesPtr ParquetFile::LiveRows(int group, size_t first, size_t count) const {
  if (!has_deleted_rows()) return nullptr;
  const int64_t begin = RowsBefore(group) + static_cast<int64_t>(first);
  const auto from = std::ranges::lower_bound(*view_.deleted_rows, begin);
  const auto to =
      std::ranges::lower_bound(*view_.deleted_rows, begin + static_cast<int64_t>(count));
  if (from == to) return nullptr;
  Buffer is_live(count);
  std::memset(is_live.as(), 1, count);
  for (const int64_t row : std::span(from, to)) is_live.as()[row - begin] = 0;
  return Indices::FromMask(is_live.as<uint8_t>(), count);
}

void ParquetFile::ReadColumns(const std::shared_ptr<arrow::io::RandomAccessFile>& input,
                              const SchemaPtr& known) {
  parquet::arrow::SchemaManifest manifest;
  Check(parquet::arrow::SchemaManifest::Make(metadata_->schema(), metadata_->key_value_metadata(),
                                             ArrowProperties(), &manifest));
  if (known && known->size() != manifest.schema_fields.size()) {
    Fail(Fault::kData, "its footer has other columns than expected");
  }
  std::vector<Field> fields;
  std::vector<FileColumn> columns;
  for (const parquet::arrow::SchemaField& field : manifest.schema_fields) {
    fields.push_back(known ? (*known)[fields.size()]
                           : Field{field.field->name(), TypeOfColumn(field, metadata_, input)});
    columns.push_back(DescribeColumn(field, fields.back().type, *metadata_->schema()));
    if (HasOrderedDictionary(*field.field->type())) has_types_from_pages_ = true;
  }
  columns_ = std::make_shared<const std::vector<FileColumn>>(std::move(columns));
  schema_ = MakeSchema(std::move(fields));
}

void ParquetFile::ReadGroupRows() {
  for (int index = 0; index < metadata_->num_row_groups(); ++index) {
    const auto group = metadata_->RowGroup(index);
    const int64_t rows = group->num_rows();
    if (rows < 0 || group->num_columns() != metadata_->num_columns()) {
      Fail(Fault::kData, "the footer of row group ", index, " is damaged");
    }
    // A count of rows reads no page, so this is the only check that it gets.
    if (rows > 0 && group->num_columns() > 0) {
      const int64_t values = group->ColumnChunk(0)->num_values();
      const bool repeats = metadata_->schema()->Column(0)->max_repetition_level() > 0;
      if (repeats ? values < rows : values != rows) {
        Fail(Fault::kData, "row group ", index, " has ", rows, " rows but ", values, " values");
      }
    }
    group_rows_.push_back(rows);
  }
}

size_t ParquetFile::GroupBytes(int group) const {
  return std::max<int64_t>(0, metadata_->RowGroup(group)->total_byte_size());
}

size_t ParquetFile::ChunkBytes(int group, const FileColumn& column) const {
  const auto row_group = metadata_->RowGroup(group);
  size_t bytes = 0;
  for (const int leaf : column.leaves) {
    bytes += std::max<int64_t>(0, row_group->ColumnChunk(leaf)->total_uncompressed_size());
  }
  return bytes;
}

arrow::io::ReadRange ParquetFile::ChunkRange(int group, int leaf) const {
  const auto chunk = metadata_->RowGroup(group)->ColumnChunk(leaf);
  int64_t begin = chunk->data_page_offset();
  if (chunk->has_dictionary_page() && chunk->dictionary_page_offset() > 0) {
    begin = std::min(begin, chunk->dictionary_page_offset());
  }
  int64_t size = chunk->total_compressed_size();
  if (begin < 0 || size < 0 || size > location_.size - begin) {
    Fail(Fault::kData, "its pages lie outside the file");
  }
  // Early writers left the dictionary page's header out of the size.
  constexpr int64_t kMaxDictionaryHeaderBytes = 100;
  const parquet::ApplicationVersion& writer = metadata_->writer_version();
  if (writer.VersionLt(parquet::ApplicationVersion::PARQUET_816_FIXED_VERSION())) {
    size = std::min(size + kMaxDictionaryHeaderBytes, location_.size - begin);
  }
  return {begin, size};
}

void ParquetFile::DecodeBounds(const FileColumn& column, std::string min, std::string max,
                               ChunkStatistics& out) const {
  const Storage& storage = column.storage.value();
  if (!HasReliableSortOrder(*metadata_, *metadata_->schema()->Column(column.leaves[0]), storage)) {
    return;
  }
  Value least = DecodeBound(storage, std::move(min));
  Value greatest = DecodeBound(storage, std::move(max));
  if (least.is_null() || greatest.is_null() || greatest < least) return;
  out.min = std::move(least);
  out.max = std::move(greatest);
}

ChunkStatistics ParquetFile::Statistics(int group, const FileColumn& column) const {
  ChunkStatistics result;
  try {
    const auto row_group = metadata_->RowGroup(group);
    result.bytes = static_cast<double>(ChunkBytes(group, column));
    if (!column.storage) return result;
    const parquet::ColumnDescriptor& leaf = *metadata_->schema()->Column(column.leaves[0]);
    const auto chunk = row_group->ColumnChunk(column.leaves[0]);
    result.distinct = GuessDistinct(*chunk, *column.storage);
    if (leaf.max_definition_level() == 0) result.nulls = 0;
    // On the storage side, the catalog's bounds have already ruled out what they can. The footer's
    // bounds have no checksum, so damage to them would silently lose rows.
    if (fetched_) return result;
    const auto statistics = chunk->type() == leaf.physical_type() ? chunk->statistics() : nullptr;
    if (!statistics) return result;
    // Writers disagree on whether a null struct counts among the nulls of its fields.
    const bool is_field = leaf.schema_node()->parent() != metadata_->schema()->group_node();
    if (!result.nulls && !is_field && statistics->HasNullCount() &&
        static_cast<size_t>(statistics->null_count()) <= group_rows_[group]) {
      result.nulls = statistics->null_count();
    }
    if (!statistics->HasMinMax()) return result;
    DecodeBounds(column, statistics->EncodeMin(), statistics->EncodeMax(), result);
    const bool is_number = column.storage->physical != Physical::kBytes &&
                           column.storage->physical != Physical::kFixedBytes;
    result.are_bounds_exact = !result.min.is_null() &&
                              statistics->is_min_value_exact().value_or(is_number) &&
                              statistics->is_max_value_exact().value_or(is_number);
  } catch (const parquet::ParquetException&) {  // NOLINT(bugprone-empty-catch)
    // The rows can be read without statistics.
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
                            // A bound that is no value of the type is ignored in the same way.
  }
  return result;
}

void ParquetFile::Rethrow(std::string_view column) const {
  std::string subject = Cat("cannot read ", column.empty() ? "" : Cat("column '", column, "' of "),
                            "Parquet file '", location_.path, "': ");
  // A zero byte in a damaged name would end the message.
  std::ranges::replace(subject, '\0', ' ');
  try {
    throw;
  } catch (const Error& error) {
    const bool keeps_fault = error.fault() == Fault::kResources || error.fault() == Fault::kIo;
    Fail(keeps_fault ? error.fault() : Fault::kData, subject, error.what());
  } catch (const std::bad_alloc&) {
    Fail(Fault::kResources, subject, "out of memory");
  } catch (const std::exception& error) {
    Fail(Fault::kData, subject, error.what());
  }
}

}  // namespace tammar::internal::pq
