#include "io/csv/csv_types.h"

#include <deque>
#include <numeric>
#include <set>

#include "io/csv/csv_rows.h"
#include "io/parallel.h"

namespace tammar::internal {
namespace {

using CellsByName = std::map<std::string, std::vector<Cell>>;
// The formats under each of which a column's cells must convert.
using Checks = std::map<std::string, std::vector<CellFormat>>;

std::vector<size_t> AllFields(const CsvLayout& layout) {
  std::vector<size_t> fields(layout.names.size());
  std::iota(fields.begin(), fields.end(), 0);
  return fields;
}

// Whether a row holds units, or repeats the header. It is left out of inference, so that a scan
// reports it.
bool IsAboutColumns(const CsvLayout& layout, const CsvBlock& block, size_t row) {
  const auto repeats = [row](const std::string& name, const std::vector<Cell>& cells) {
    return RepeatsName(cells[row].text(), name);
  };
  return block.offsets[row] == layout.units_row ||
         std::ranges::equal(layout.names, block.columns, repeats);
}

// Cells from all over the input, by column.
struct CsvSample {
  std::vector<std::string> names;
  CellsByName columns;
  std::vector<Owner> texts;
  double input_rows = 0;

  void Add(const CsvFile& file, const CsvOptions& options, int64_t bytes);
};

void CsvSample::Add(const CsvFile& file, const CsvOptions& options, int64_t bytes) {
  std::vector<std::vector<Cell>*> targets;
  for (const std::string& name : file.layout.names) {
    if (!columns.contains(name)) names.push_back(name);
    targets.push_back(&columns[name]);
  }
  const std::vector<size_t> fields = AllFields(file.layout);
  TextReader reader(file.text);
  CsvRowStarts starts;
  CsvBlock block;
  size_t count = 0;
  const int64_t first_row = file.layout.first_row;
  for (const TextRange range : SampleRanges(file.text, first_row, file.text.is_plain(), bytes)) {
    try {
      CsvRows rows(reader, file.layout, options, range, starts, bytes / 256);
      while (rows.Next(fields, block)) {
        for (size_t row = 0; row < block.offsets.size(); ++row) {
          if (IsAboutColumns(file.layout, block, row)) continue;
          for (const size_t i : fields) targets[i]->push_back(block.columns[i][row]);
        }
        texts.push_back(block.text);
        count += block.offsets.size();
      }
    } catch (const Error&) {
      // A later range may have begun inside quotes. If its fault is real, the scan will meet it.
      if (range.begin == first_row) throw;
    }
  }
  input_rows += ExtrapolateRows(count, reader);
}

// If "Total" widened a column of numbers or dates to text, its row would pass for data and double
// every sum. Without it the column keeps its type, and a scan reports the row.
InferredColumn InferWithoutTotals(const std::vector<Cell>& sample, const FormatHints& hints) {
  const auto is_label = [](const Cell& cell) { return IsTotalLabel(cell.text()); };
  InferredColumn column = InferColumn(sample, hints);
  if (!column.format.type.is(TypeId::kString) || std::ranges::none_of(sample, is_label)) {
    return column;
  }
  std::vector<Cell> others = sample;
  std::erase_if(others, is_label);
  return InferColumn(others, hints);
}

// Such a column may be from another source, as coordinates beside prices with decimal commas are.
bool AllHavePoints(const std::vector<Cell>& cells) {
  return std::ranges::all_of(cells, [](const Cell& cell) {
    return IsMissing(cell, true) || std::ranges::count(cell.text(), '.') > 0;
  });
}

// Proposes types for a sample. What one column shows of the file's spelling settles the others.
class Proposal {
 public:
  Proposal(const CsvSample& sample, const CsvOptions& options, const std::vector<CsvFile>& files) {
    const CsvDialect& dialect = files[0].layout.dialect;
    const TypesByName given = GivenCsvTypes(options, sample.names);
    for (const std::string& name : sample.names) {
      FormatHints& hints = hints_.emplace_back(HintsFor(options, dialect));
      if (options.all_varchar) hints.type = TypeId::kString;
      if (given.contains(name)) hints.type = given.at(name);
      cells_.push_back(&sample.columns.at(name));
      columns_.push_back(InferWithoutTotals(*cells_.back(), hints));
    }
    const auto is_alike = [&](const CsvFile& file) {
      return file.layout.dialect.separator == dialect.separator;
    };
    if (!options.decimal) ShareDecimalSeparator(dialect.separator);
    if (!options.decimal && !std::ranges::all_of(files, is_alike)) MakeGroupedNumbersAmbiguous();
    ShareDateOrder();
  }

  std::vector<InferredColumn> TakeColumns() { return std::move(columns_); }

  // Returns the formats that the rest of the column must fit, or none if no further cell can change
  // its type.
  std::vector<CellFormat> ChecksOf(size_t column) const {
    const CellFormat& format = columns_[column].format;
    if (hints_[column].type && format.ambiguity == Ambiguity::kNone) return {};
    if (!format.type.is(TypeId::kString)) return ReadingsOf(format);
    const bool null_markers = hints_[column].null_markers;
    const auto shows_nothing = [=](const Cell& cell) {
      return IsMissing(cell, null_markers) || IsTotalLabel(cell.text());
    };
    if (!std::ranges::all_of(*cells_[column], shows_nothing)) return {};
    return {{.type = TypeId::kNull, .null_markers = null_markers}};
  }

 private:
  // Files with different separators may have different decimal separators, so 2,5 in one says
  // nothing of 1.125 in another.
  void MakeGroupedNumbersAmbiguous() {
    for (size_t i = 0; i < columns_.size(); ++i) {
      CellFormat& format = columns_[i].format;
      const char other = format.numbers.decimal_separator == '.' ? ',' : '.';
      const auto has_other = [=](const Cell& cell) {
        return std::ranges::count(cell.text(), other) > 0;
      };
      if (format.numbers.grouped && std::ranges::any_of(*cells_[i], has_other)) {
        format.ambiguity = Ambiguity::kDecimalSeparator;
      }
    }
  }

  // If some columns prove a decimal separator, it settles those that are ambiguous.
  void ShareDecimalSeparator(char separator) {
    std::set<char> shown;
    for (size_t i = 0; i < columns_.size(); ++i) {
      if (const auto decimal_separator = ShownDecimalSeparator(*cells_[i], columns_[i].format)) {
        shown.insert(*decimal_separator);
      }
    }
    for (size_t i = 0; i < columns_.size(); ++i) {
      CellFormat& format = columns_[i].format;
      // Beside numbers with decimal commas, 1.234 may well be a thousand and more.
      if (shown.contains(',') && format.type.is_numeric() &&
          format.numbers.decimal_separator == '.' && MayBeThousands(*cells_[i], '.')) {
        format.ambiguity = Ambiguity::kDecimalSeparator;
        format.numbers.grouped = true;
      }
      // Between tabs, what showed the comma may be a list such as 12,30.
      const bool keeps_points = shown.contains(',') && MayBeThousands(*cells_[i], '.') &&
                                (separator != ';' || AllHavePoints(*cells_[i]));
      if (shown.size() != 1 || keeps_points) continue;
      FormatHints hints = hints_[i];
      if (format.ambiguity == Ambiguity::kDecimalSeparator) {
        hints.decimal_separator = *shown.begin();
      } else if (shown.contains(',') && format.type.is(TypeId::kString) && !hints.decimal_commas) {
        hints.decimal_commas = true;
      } else {
        continue;
      }
      columns_[i] = InferWithoutTotals(*cells_[i], hints);
    }
  }

  // If other columns prove exactly one of an ambiguous column's date formats, it gets that.
  void ShareDateOrder() {
    std::set<std::string> shown;
    for (const InferredColumn& column : columns_) {
      if (column.format.ambiguity == Ambiguity::kNone) shown.insert(column.format.date_format);
    }
    for (InferredColumn& column : columns_) {
      if (column.format.ambiguity != Ambiguity::kDateOrder) continue;
      std::vector<CellFormat> readings = ReadingsOf(column.format);
      std::erase_if(readings,
                    [&](const CellFormat& it) { return !shown.contains(it.date_format); });
      if (readings.size() == 1) column.format = readings[0];
    }
  }

  std::vector<FormatHints> hints_;
  std::vector<const std::vector<Cell>*> cells_;
  std::vector<InferredColumn> columns_;
};

struct SurveyScope {
  // How many rows at the start of each file must fit the types.
  size_t rows = 0;
  // Whether that holds only for the columns in which the sample has no value. They would be text,
  // and never fail, whatever numbers they hold.
  bool only_empty_columns = false;
};

SurveyScope ScopeOfSurvey(const std::vector<CsvFile>& files, const CsvOptions& options) {
  constexpr int64_t kSmallBytes = int64_t{32} << 20;
  constexpr int64_t kLargeBytes = int64_t{1} << 30;
  constexpr int64_t kUsualCompression = 4;
  if (options.sample_size) return {*options.sample_size};
  int64_t bytes = 0;
  for (const CsvFile& file : files) {
    bytes += file.text.stored.size * (file.text.is_compressed() ? kUsualCompression : 1);
  }
  if (bytes <= kSmallBytes || options.on_bad_rows == OnBadRows::kReject) return {kAllRows};
  return {bytes <= kLargeBytes ? kAllRows : 0, true};
}

// Looks through the files, on all cores, for cells that fail their checks.
class CsvSurvey {
 public:
  CsvSurvey(const std::vector<CsvFile>& files, const CsvOptions& options, size_t rows,
            int64_t sampled_bytes)
      : options_(options), rows_(rows) {
    int64_t bytes = 0;
    for (const CsvFile& file : files) {
      const bool is_sampled =
          file.text.is_plain() && file.text.stored.size - file.layout.first_row <= sampled_bytes;
      if (is_sampled || rows_ == 0) continue;
      files_.emplace_back(file);
      bytes += file.text.stored.size;
    }
    ranges_ = TextItems(SurveyStride(bytes));
    for (const Surveyed& surveyed : files_) {
      const CsvFile& file = surveyed.file;
      ranges_.Add(file.text, file.layout.first_row, file.text.is_plain() && rows_ == kAllRows);
    }
  }

  // Adds a few such cells from each range to `sample`. Returns false if there are none.
  bool AddMismatches(const Checks& checks, CsvSample& sample) {
    std::vector<Mismatches> found(ranges_.size());
    ForEachOnCores(found.size(), [&](size_t i) {
      Surveyed& surveyed = files_[ranges_[i].file];
      try {
        if (!surveyed.is_damaged) Search(surveyed, ranges_[i].range, checks, found[i]);
      } catch (const Error& error) {
        if (error.fault() != Fault::kData) throw;
        surveyed.is_damaged = true;
      }
    });
    bool has_any = false;
    for (Mismatches& mismatches : found) {
      for (const auto& [name, cells] : mismatches.columns) {
        std::ranges::copy(cells, std::back_inserter(sample.columns[name]));
        has_any = true;
      }
      sample.texts.push_back(std::move(mismatches.text));
    }
    return has_any;
  }

 private:
  struct Surveyed {
    explicit Surveyed(const CsvFile& file) : file(file) {}

    const CsvFile& file;
    CsvRowStarts starts;
    std::atomic<bool> is_damaged = false;
  };

  struct Mismatches {
    CellsByName columns;
    std::shared_ptr<StringHeap> text = std::make_shared<StringHeap>();

    void Add(const std::string& name, Cell cell) {
      char* const copy = text->Allocate(cell.size + 1);
      cell.text().copy(copy, cell.size);
      cell.data = copy;
      columns[name].push_back(cell);
    }
  };

  // A column that has a mismatch will get another format, so it is checked no further.
  void Search(Surveyed& surveyed, TextRange range, const Checks& checks,
              Mismatches& mismatches) const {
    const CsvLayout& layout = surveyed.file.layout;
    const std::vector<size_t> fields = AllFields(layout);
    std::vector<size_t> open = fields;
    std::erase_if(open, [&](size_t field) { return !checks.contains(layout.names[field]); });
    TextReader reader(surveyed.file.text);
    CsvRows rows(reader, layout, options_, range, surveyed.starts);
    CsvBlock block;
    for (size_t count = 0; !open.empty() && count < rows_ && rows.Next(fields, block);) {
      InterruptScope::Check();
      for (const size_t field : open) {
        for (const CellFormat& format : checks.at(layout.names[field])) {
          AddFirstMismatch(layout, block, field, format, mismatches);
        }
      }
      std::erase_if(open, [&](size_t it) { return mismatches.columns.contains(layout.names[it]); });
      count += block.offsets.size();
    }
  }

  static void AddFirstMismatch(const CsvLayout& layout, const CsvBlock& block, size_t field,
                               const CellFormat& format, Mismatches& mismatches) {
    const std::vector<Cell>& cells = block.columns[field];
    if (ConvertCells(cells, format).vector) return;
    for (const size_t row : FindFailures(cells, format)) {
      if (IsTotalLabel(cells[row].text()) || IsAboutColumns(layout, block, row)) continue;
      mismatches.Add(layout.names[field], cells[row]);
      return;
    }
  }

  const CsvOptions& options_;
  size_t rows_;
  std::deque<Surveyed> files_;
  TextItems ranges_{1};
};

}  // namespace

CsvTypes InferCsvTypes(const std::vector<CsvFile>& files, const CsvOptions& options) {
  const int64_t bytes = SampleBytes(files.size());
  CsvSample sample;
  for (const CsvFile& file : files) {
    InterruptScope::Check();
    sample.Add(file, options, bytes);
  }
  const SurveyScope scope = ScopeOfSurvey(files, options);
  CsvSurvey survey(files, options, scope.rows, bytes);
  Checks surveyed;
  while (true) {
    Proposal proposal(sample, options, files);
    // A wider type may refuse what the last one took, as a double does a long integer.
    Checks changed;
    for (size_t i = 0; i < sample.names.size(); ++i) {
      const std::vector<CellFormat> checks = proposal.ChecksOf(i);
      const std::string& name = sample.names[i];
      if (checks.empty()) continue;
      const bool is_or_was_empty = checks[0].type.is(TypeId::kNull) || surveyed.contains(name);
      if (scope.only_empty_columns && !is_or_was_empty) continue;
      if (checks != surveyed[name]) changed[name] = checks;
      surveyed[name] = checks;
    }
    bool has_grown = false;
    if (!changed.empty()) has_grown = survey.AddMismatches(changed, sample);
    if (!has_grown) return {sample.names, proposal.TakeColumns(), sample.input_rows, sample.texts};
  }
}

TypesByName GivenCsvTypes(const CsvOptions& options, const std::vector<std::string>& names) {
  TypesByName types;
  for (const auto& given : TypesOf(options.types)) {
    const auto is_alike = [&](const std::string& it) {
      return EqualsIgnoringCase(it, given.first);
    };
    auto found = std::ranges::find(names, given.first);
    if (found == names.end()) found = std::ranges::find_if(names, is_alike);
    const std::string& name = found == names.end() ? given.first : *found;
    const bool is_new = types.emplace(name, given.second).second;
    if (!is_new) Fail(Fault::kQuery, "the column '", name, "' is given two types");
  }
  return types;
}

}  // namespace tammar::internal
