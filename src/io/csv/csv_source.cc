#include "io/csv/csv_source.h"

#include "io/csv/csv_rows.h"

namespace tammar::internal {
namespace {

class CsvSource : public RejectingSource {
 public:
  CsvSource(const CsvInput& input, SchemaPtr columns, RunContext& run)
      : input_(input),
        columns_(std::move(columns)),
        rejects_(input.options.on_bad_rows == OnBadRows::kReject),
        run_(run),
        starts_(run.Shared<std::vector<CsvRowStarts>>(&input, input.files.size())) {}

  const TextFile& file() const override { return file_->text; }
  const BadRows& bad_rows() const override { return block_.bad_rows; }

  void Start(size_t item) override {
    const auto [file, range] = input_.items[item];
    rows_.reset();
    if (file_ != &input_.files[file]) Open(input_.files[file]);
    rows_.emplace(*reader_, file_->layout, input_.options, range, (*starts_)[file]);
    // When rows are rejected, all of these fields are converted anyway.
    if (!rejects_) rows_->Watch(typed_fields_);
  }

  bool Next(Batch& out) override {
    if (!rows_->Next(fields_, block_)) return false;
    CheckStrays();
    out = {columns_, std::vector<Column>(columns_->size()), block_.offsets.size()};
    is_good_.clear();
    for (size_t i = 0; i < fields_.size(); ++i) {
      Column values = Convert(i);
      if (targets_[i].column) out.columns[*targets_[i].column] = std::move(values);
    }
    for (size_t column = 0; column < columns_->size(); ++column) {
      if (out.columns[column].vector()) continue;
      out.columns[column] = Column::Nulls((*columns_)[column].type, out.rows);
    }
    if (!is_good_.empty()) out = out.Select(Indices::FromMask(is_good_.data(), out.rows));
    return true;
  }

 private:
  struct Target {
    const CellFormat* format;
    // Unset if the field is converted only to find bad rows.
    std::optional<size_t> column;
  };

  void Open(const CsvFile& file) {
    reader_.emplace(file.text, &run_.bytes_read);
    file_ = &file;
    fields_.clear();
    targets_.clear();
    typed_fields_.clear();
    for (size_t field = 0; field < file.layout.names.size(); ++field) {
      const auto format = input_.columns.formats.find(file.layout.names[field]);
      if (format == input_.columns.formats.end()) continue;
      const Target target{&format->second, columns_->Find(format->first)};
      const bool is_typed = !target.format->type.is(TypeId::kString);
      if (is_typed) typed_fields_.push_back(field);
      if (target.column || (rejects_ && is_typed)) {
        fields_.push_back(field);
        targets_.push_back(target);
      }
    }
  }

  Column Convert(size_t i) {
    const CellFormat& format = *targets_[i].format;
    Converted converted = ConvertCells(block_.columns[i], format);
    if (!converted.vector) {
      if (!rejects_) Report(i, converted.failed_cell);
      RejectFailures(i);
      converted = ConvertCells(block_.columns[i], format);
    }
    if (format.type.layout() == Layout::kString) converted.vector->Retain(block_.text);
    return Column(std::move(converted.vector));
  }

  // A row that is not data would spoil the sums and counts of all columns, so it is an error even
  // if the query does not read the cell that shows it.
  void CheckStrays() const {
    for (const StrayCell& stray : block_.strays) {
      const CellFormat& format = input_.columns.formats.at(file_->layout.names[stray.field]);
      if (ConvertCells({&stray.cell, 1}, format).vector) continue;
      FailAt(file(), stray.offset, Explain(stray, format));
    }
  }

  StrayCell CellAt(size_t i, size_t row) const {
    return {block_.offsets[row], fields_[i], block_.columns[i][row]};
  }

  std::string Explain(const StrayCell& failed, const CellFormat& format) const {
    const std::string& name = file_->layout.names[failed.field];
    const std::optional<std::string_view> kind = DescribeStrayRow(failed, file_->layout);
    if (!kind) return DescribeFailure(name, failed.cell, format, "types");
    return Cat(", column '", name, "': ", Excerpt(failed.cell.text()), " seems to be in ", *kind,
               "; make the column text in types, or set on_bad_rows to 'reject' to drop the row");
  }

  [[noreturn]] void Report(size_t i, size_t row) const {
    FailAt(file(), block_.offsets[row], Explain(CellAt(i, row), *targets_[i].format));
  }

  // Records the rows whose cells do not convert as bad, and replaces those cells by nulls.
  void RejectFailures(size_t i) {
    is_good_.resize(block_.offsets.size() + Buffer::kPadding, 1);
    const CellFormat& format = *targets_[i].format;
    for (const size_t row : FindFailures(block_.columns[i], format)) {
      const StrayCell failed = CellAt(i, row);
      // An ambiguous column is no row's fault, and neither is a type that was inferred wrongly.
      if (IsAmbiguous(failed.cell, format) ||
          (!format.is_given && !DescribeStrayRow(failed, file_->layout))) {
        Report(i, row);
      }
      if (is_good_[row] != 0) {
        is_good_[row] = 0;
        block_.bad_rows.push_back(
            {block_.offsets[row], Explain(failed, format), std::string(block_.written[row])});
      }
      block_.columns[i][row] = {};
    }
  }

  const CsvInput& input_;
  SchemaPtr columns_;
  bool rejects_;
  RunContext& run_;
  std::shared_ptr<std::vector<CsvRowStarts>> starts_;

  const CsvFile* file_ = nullptr;
  std::vector<size_t> fields_;        // The file's fields that are converted.
  std::vector<Target> targets_;       // What each of them becomes.
  std::vector<size_t> typed_fields_;  // The file's fields that are not text.
  std::optional<TextReader> reader_;
  std::optional<CsvRows> rows_;
  CsvBlock block_;
  std::vector<uint8_t> is_good_;  // Empty while all rows of the block are good.
};

}  // namespace

std::unique_ptr<RejectingSource> OpenCsvSource(const CsvInput& input, const SchemaPtr& columns,
                                               ChannelContext& context) {
  return std::make_unique<CsvSource>(input, columns, context.run());
}

}  // namespace tammar::internal
