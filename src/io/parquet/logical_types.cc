#include "io/parquet/logical_types.h"

#include <arrow/extension/opaque.h>
#include <arrow/util/key_value_metadata.h>
#include <arrow/util/utf8.h>
#include <parquet/arrow/schema.h>
#include <parquet/column_page.h>
#include <parquet/column_reader.h>
#include <parquet/file_reader.h>

#include "core/arrow_bridge.h"
#include "core/categories.h"

namespace tammar::internal::pq {
namespace {

bool IsWhollyCoded(const parquet::ColumnChunkMetaData& chunk) {
  return chunk.has_dictionary_page() &&
         std::ranges::none_of(chunk.encoding_stats(), [](const parquet::PageEncodingStats& pages) {
           return pages.page_type != parquet::PageType::DICTIONARY_PAGE &&
                  pages.encoding == parquet::Encoding::PLAIN;
         });
}

std::vector<std::string> EntriesOf(const parquet::DictionaryPage& page) {
  std::string_view rest(reinterpret_cast<const char*>(page.data()), page.size());
  std::vector<std::string> entries;
  arrow::util::InitializeUTF8();
  while (std::ssize(entries) < page.num_values()) {
    const size_t size = rest.size() < 4 ? rest.size() : Load<uint32_t>(rest.data());
    if (size + 4 > rest.size()) Fail(Fault::kData, "a dictionary page is cut short");
    entries.emplace_back(rest.substr(4, size));
    if (!arrow::util::ValidateUTF8(entries.back())) Fail(Fault::kData, "text is not UTF-8");
    rest.remove_prefix(4 + size);
  }
  return entries;
}

class TypeReader {
 public:
  TypeReader(const std::shared_ptr<parquet::FileMetaData>& footer,
             const std::shared_ptr<arrow::io::RandomAccessFile>& input)
      : footer_(footer), input_(input) {}

  Type TypeOf(const parquet::arrow::SchemaField& column) const {
    if (column.is_leaf()) return TypeOfLeaf(*column.field, column.column_index);
    return Type::FromArrow(*WithExactMembers(column));
  }

 private:
  std::shared_ptr<arrow::Field> WithExactMembers(const parquet::arrow::SchemaField& column) const {
    if (column.is_leaf()) return column.field->WithType(TypeOf(column).ToArrow());
    const arrow::DataType& type = *column.field->type();
    if (!HasMembers(type) || std::ssize(column.children) != type.num_fields()) return column.field;
    arrow::FieldVector members;
    for (const auto& child : column.children) members.push_back(WithExactMembers(child));
    return column.field->WithType(WithFields(type, members));
  }

  Type TypeOfLeaf(const arrow::Field& field, int leaf) const {
    Type type = Type::FromArrow(field);
    const parquet::LogicalType& logical = *footer_->schema()->Column(leaf)->logical_type();
    if (type.is(TypeId::kString) && HasOrderedDictionary(*field.type())) {
      const std::optional<std::vector<std::string>> categories = StoredCategories(leaf);
      return categories ? Type::Enum(*categories) : type;
    }
    if (IsPandasPeriod(field)) {
      return Type::FromArrow(arrow::extension::opaque(arrow::int64(), "period", "pandas"));
    }
    if (type.layout() != Layout::kString) return type;
    if (logical.is_UUID()) return TypeId::kUuid;
    if (logical.is_JSON()) return TypeId::kJson;
    if (logical.is_enum()) return TypeId::kString;
    return logical.is_interval() ? TypeId::kInterval : type;
  }

  // A period is stored as a count of its own units, which would pass for a number. The name is
  // usually in the field's metadata. But a build with TAMMAR_SYSTEM_ARROW may share its Arrow with
  // pandas, which registers the extension type.
  static bool IsPandasPeriod(const arrow::Field& field) {
    constexpr std::string_view kName = "pandas.period";
    if (field.type()->storage_id() != arrow::Type::INT64) return false;
    if (field.type()->id() == arrow::Type::EXTENSION) {
      return static_cast<const arrow::ExtensionType&>(*field.type()).extension_name() == kName;
    }
    return field.metadata() && field.metadata()->Get("ARROW:extension:name").ValueOr("") == kName;
  }

  // Arrow writes all the categories, in their order, as the dictionary of each row group. Returns
  // nothing if the row groups disagree on the order, or are not wholly dictionary-encoded.
  std::optional<std::vector<std::string>> StoredCategories(int leaf) const {
    parquet::ReaderProperties properties;
    properties.enable_buffered_stream();
    const auto reader = parquet::ParquetFileReader::Open(input_, properties, footer_);
    std::optional<std::vector<std::string>> all(std::in_place);
    for (int group = 0; all && group < footer_->num_row_groups(); ++group) {
      const auto chunk = footer_->RowGroup(group)->ColumnChunk(leaf);
      if (chunk->num_values() == 0) continue;
      if (!IsWhollyCoded(*chunk)) return std::nullopt;
      const auto pages = reader->RowGroup(group)->GetColumnPageReader(leaf);
      const std::shared_ptr<parquet::Page> page = pages->NextPage();
      if (!page || page->type() != parquet::PageType::DICTIONARY_PAGE) return std::nullopt;
      all = MergeCategories(*all, EntriesOf(static_cast<const parquet::DictionaryPage&>(*page)));
    }
    return all;
  }

  const std::shared_ptr<parquet::FileMetaData>& footer_;
  const std::shared_ptr<arrow::io::RandomAccessFile>& input_;
};

}  // namespace

Type TypeOfColumn(const parquet::arrow::SchemaField& column,
                  const std::shared_ptr<parquet::FileMetaData>& footer,
                  const std::shared_ptr<arrow::io::RandomAccessFile>& input) {
  return TypeReader(footer, input).TypeOf(column);
}

}  // namespace tammar::internal::pq
