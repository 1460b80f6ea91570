#include "io/partitioned_table.h"

#include <list>
#include <mutex>
#include <numeric>

#include "core/builder.h"
#include "expr/evaluator.h"
#include "io/folder/part_names.h"
#include "io/hive.h"

namespace tammar::internal {
namespace {

using FilePositions = std::vector<size_t>;

double BytesOf(const TableFiles& files) {
  double bytes = 0;
  for (const DataFile& file : files.files) bytes += static_cast<double>(file.size);
  return std::max(1.0, bytes);
}

// Returns the partition values as a batch, with one row for each file.
Batch PartitionRows(const TableFiles& files) {
  Batch rows{MakeSchema(files.partition_columns), {}, files.files.size()};
  for (size_t column = 0; column < rows.schema->size(); ++column) {
    ColumnBuilder values((*rows.schema)[column].type);
    for (const auto& row : files.partition_values) values.Append(row[column].Repeat(1));
    rows.columns.emplace_back(values.Finish());
  }
  return rows;
}

TablePtr ReopenPartitioned(uint64_t id, const TableFiles& files, const FileFormatPtr& format);

class PartitionedTable : public FileTable {
 public:
  // Only planning needs `sample`, which may be null.
  PartitionedTable(TableFiles all, FileFormatPtr format, FileTablePtr sample)
      : FileTable(std::move(all)),
        format_(std::move(format)),
        sample_(std::move(sample)),
        empty_(format_->Open(files().Select({}))),
        schema_(empty_->schema()),
        partitions_(PartitionRows(files())),
        scale_(sample_ ? BytesOf(files()) / BytesOf(sample_->files()) : 1) {}

  FileFormatPtr format() const override { return format_; }
  TablePtr Rejects() const override {
    return empty_->Rejects() ? TableOf(FilesThatMayPass({}))->Rejects() : nullptr;
  }
  SchemaPtr schema() const override { return schema_; }
  const FieldColumns* field_columns() const override { return empty_->field_columns(); }
  std::optional<size_t> CountRows() const override {
    return IsColumnar() ? TableOf(FilesThatMayPass({}))->CountRows() : std::nullopt;
  }
  ColumnFacts FactsOf(size_t column) const override {
    return IsColumnar() ? TableOf(FilesThatMayPass({}))->FactsOf(column) : ColumnFacts();
  }
  bool IsColumnar() const override { return empty_->IsColumnar(); }
  double EstimateRows() const override { return sample_ ? sample_->EstimateRows() * scale_ : 1; }

  ColumnStatistics Statistics(size_t column) const override {
    if (const auto partition = files().FindPartition((*scannable_schema())[column].name)) {
      return PartitionStatistics(*partition);
    }
    if (!sample_) return {};
    ColumnStatistics statistics = sample_->Statistics(column);
    // Values that seldom repeat in the sample are probably new in the other files too.
    constexpr double kRowsPerRareValue = 10;
    if (statistics.distinct && *statistics.distinct * kRowsPerRareValue > sample_->EstimateRows()) {
      *statistics.distinct *= scale_;
    }
    return statistics;
  }

  FileTablePtr OpenedFor(const ScanRequest& request) const override {
    return TableOf(FilesThatMayPass(request.filters));
  }

  SourceSpecPtr Scan(ScanRequest request) const override {
    const FileTablePtr table = OpenedFor(request);
    return table->Scan(std::move(request));
  }

  void Save(Archive& archive) const override {
    if (archive.is_digest()) return FileTable::Save(archive);
    archive.SaveCall<&ReopenPartitioned>(id(), files(), format_);
  }

 private:
  ColumnStatistics PartitionStatistics(size_t column) const {
    std::set<Value> values;
    ColumnStatistics statistics;
    for (const auto& row : files().partition_values) {
      if (!row[column].is_null()) values.insert(row[column]);
      statistics.null_share += row[column].is_null() ? 1 : 0;
    }
    statistics.null_share /= static_cast<double>(partitions_.rows);
    if (values.empty()) return statistics;
    return {*values.begin(), *values.rbegin(), values.size(), statistics.null_share};
  }

  // Returns a condition on the partition columns alone that `filter` implies, or null if there is
  // none.
  ExprPtr PartitionTest(const ExprPtr& filter) const {
    const auto is_partition = [&](const std::string& name) {
      return partitions_.schema->Find(name).has_value();
    };
    if (std::ranges::all_of(ColumnsOf(filter), is_partition)) {
      return IsVolatile(filter) ? nullptr : filter;
    }
    if (!filter->is_call("and") && !filter->is_call("or")) return nullptr;
    std::vector<ExprPtr> tests;
    for (const ExprPtr& arg : filter->args) tests.push_back(PartitionTest(arg));
    const bool is_partial = std::erase(tests, nullptr) > 0;
    if (tests.empty() || (is_partial && filter->is_call("or"))) return nullptr;
    return tests.size() == 1 ? tests[0] : Call(filter->name, std::move(tests));
  }

  FilePositions FilesThatMayPass(const std::vector<ExprPtr>& filters) const {
    FilePositions kept(partitions_.rows);
    std::iota(kept.begin(), kept.end(), 0);
    Batch rows = partitions_;
    for (const ExprPtr& filter : filters) {
      const ExprPtr test = PartitionTest(filter);
      IndicesPtr passed;
      try {
        if (test) passed = Predicate(test, *rows.schema).Select(rows);
      } catch (const Error&) {
        continue;  // The filter raises this error itself, if any row reaches it.
      }
      if (!passed) continue;
      rows = rows.Select(passed);
      for (size_t i = 0; i < rows.rows; ++i) kept[i] = kept[(*passed)[i]];
      kept.resize(rows.rows);
    }
    format_->Prune(files(), *scannable_schema(), filters, kept);
    return kept;
  }

  // Opens the files at `positions`. The last few results are cached, so that repeated queries read
  // no footer again.
  FileTablePtr TableOf(const FilePositions& positions) const {
    constexpr size_t kMaxKept = 4;
    const std::scoped_lock lock(mutex_);
    const auto found = std::ranges::find(opened_, positions, &Opened::first);
    if (found != opened_.end()) {
      opened_.splice(opened_.begin(), opened_, found);
    } else {
      opened_.emplace_front(positions, format_->Open(files().Select(positions)));
      if (opened_.size() > kMaxKept) opened_.pop_back();
    }
    return opened_.front().second;
  }

  using Opened = std::pair<FilePositions, FileTablePtr>;

  FileFormatPtr format_;
  FileTablePtr sample_;
  FileTablePtr empty_;  // A table of no files, which has the schema.
  SchemaPtr schema_;
  Batch partitions_;
  double scale_;  // The bytes of all files over those of the sample.
  mutable std::mutex mutex_;
  mutable std::list<Opened> opened_;
};

TablePtr ReopenPartitioned(uint64_t id, const TableFiles& files, const FileFormatPtr& format) {
  return RecentTable(id,
                     [&] { return std::make_shared<PartitionedTable>(files, format, nullptr); });
}

// Damaged files are left out of the sample, unless all are damaged.
FileTablePtr OpenSample(const FileFormat& format, const TableFiles& files, size_t most) {
  FilePositions sample = SampleOfFiles(files.files, most);
  try {
    return format.Open(files.Select(sample));
  } catch (const Error& error) {
    const auto is_damaged = [&](size_t file) {
      try {
        format.Open(files.Select({&file, 1}));
        return false;
      } catch (const Error&) {
        return true;
      }
    };
    if (error.fault() != Fault::kData) throw;
    const size_t damaged = std::erase_if(sample, is_damaged);
    if (damaged == 0 || sample.empty()) throw;
  }
  return format.Open(files.Select(sample));
}

}  // namespace

TablePtr OpenPartitioned(const FileFormat& format, TableFiles files, size_t sample_files) {
  const FileTablePtr sample = OpenSample(format, files, sample_files);
  sample->CheckFilename();
  TypePartitions(sample->StatedTypes(), sample->AreStatedByFiles(), files);
  return std::make_shared<PartitionedTable>(std::move(files), sample->format(), sample);
}

TablePtr OpenTypedPartitions(const FileFormat& format, TableFiles files, size_t sample_files) {
  const FileTablePtr sample = OpenSample(format, files, sample_files);
  return std::make_shared<PartitionedTable>(std::move(files), sample->format(), sample);
}

}  // namespace tammar::internal
