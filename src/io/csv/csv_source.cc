#include "io/csv/csv_source.h"

#include "io/csv/csv_rows.h"

namespace tammar::internal {
namespace {

class CsvSource : public Source {
 public:
  CsvSource(const CsvInput& input, SchemaPtr columns, RunContext& run)
      : input_(input),
        columns_(std::move(columns)),
        run_(run),
        starts_(run.Shared<std::vector<CsvRowStarts>>(&input, input.files.size())) {
    for (const Field& field : columns_->fields())
      formats_.push_back(&input.columns.formats.at(field.name));
  }

  void Start(size_t item) override {
    const auto [file, range] = input_.items[item];
    rows_.reset();
    if (file_ != &input_.files[file]) Open(input_.files[file]);
    rows_.emplace(*reader_, file_->layout, input_.options, range, (*starts_)[file]);
  }

  bool Next(Batch& out) override {
    if (!rows_->Next(fields_, block_)) return false;
    out = {columns_, std::vector<Column>(columns_->size()), block_.offsets.size()};
    for (size_t i = 0; i < fields_.size(); ++i) {
      out.columns[targets_[i]] = Convert(block_.columns[i], targets_[i]);
    }
    for (size_t column = 0; column < columns_->size(); ++column) {
      if (out.columns[column].vector()) continue;
      out.columns[column] = Column::Nulls((*columns_)[column].type, out.rows);
    }
    return true;
  }

 private:
  void Open(const CsvFile& file) {
    reader_.emplace(file.text, &run_.bytes_read);
    file_ = &file;
    fields_.clear();
    targets_.clear();
    for (size_t field = 0; field < file.layout.names.size(); ++field) {
      if (const std::optional<size_t> column = columns_->Find(file.layout.names[field])) {
        fields_.push_back(field);
        targets_.push_back(*column);
      }
    }
  }

  Column Convert(std::span<const Cell> cells, size_t column) const {
    const CellFormat& format = *formats_[column];
    auto [vector, failed] = ConvertCells(cells, format);
    if (!vector) {
      FailAt(file_->text, block_.offsets[failed],
             DescribeFailure((*columns_)[column].name, cells[failed], format, "types"));
    }
    if (format.type.layout() == Layout::kString) vector->Retain(block_.text);
    return Column(std::move(vector));
  }

  const CsvInput& input_;
  SchemaPtr columns_;
  std::vector<const CellFormat*> formats_;
  RunContext& run_;
  std::shared_ptr<std::vector<CsvRowStarts>> starts_;

  const CsvFile* file_ = nullptr;
  std::vector<size_t> fields_;   // The file's fields that are wanted,
  std::vector<size_t> targets_;  // and the column that each becomes.
  std::optional<TextReader> reader_;
  std::optional<CsvRows> rows_;
  CsvBlock block_;
};

}  // namespace

std::unique_ptr<Source> OpenCsvSource(const CsvInput& input, const SchemaPtr& columns,
                                      ChannelContext& context) {
  return std::make_unique<CsvSource>(input, columns, context.run());
}

}  // namespace tammar::internal
