#include "plan/sorted_table.h"

#include <algorithm>

#include "core/comparable.h"
#include "graph/lone_channel.h"
#include "io/file_table.h"
#include "io/parallel.h"
#include "plan/sorted_scan.h"

namespace tammar::internal {
namespace {

TablePtr MakeSortedTable(SortedFiles files);

class TableInOrder : public Table {
 public:
  explicit TableInOrder(SortedFiles files) : files_(std::move(files)) {}

  std::string Describe() const override {
    return Cat(files_.table->Describe(), " in order of ", files_.column);
  }
  SchemaPtr schema() const override { return files_.table->schema(); }
  double EstimateRows() const override { return files_.table->EstimateRows(); }
  ColumnStatistics Statistics(size_t column) const override {
    return files_.table->Statistics(column);
  }
  std::optional<std::string> SortedBy() const override { return files_.column; }
  const TableFiles* ListedFiles() const override { return files_.table->ListedFiles(); }
  SourceSpecPtr Scan(ScanRequest request) const override {
    return ScanSorted(shared_from_this(), files_, std::move(request));
  }
  void Save(Archive& archive) const override { archive.SaveCall<&MakeSortedTable>(files_); }

 private:
  SortedFiles files_;
};

TablePtr MakeSortedTable(SortedFiles files) {
  return std::make_shared<TableInOrder>(std::move(files));
}

using Spans = std::vector<std::optional<FileSpan>>;

Spans ReadSpans(const SourceSpec& scan, const std::vector<FileItems>& files) {
  RunContext run({}, std::make_shared<MemoryBudget>(SIZE_MAX));
  Spans spans(files.size());
  ForEachOnCores(files.size(), [&](size_t i) {
    LoneChannel context(run);
    const std::optional<Value> first = FirstValue(scan, files[i], context);
    const std::optional<Value> last = LastValue(scan, files[i], context);
    if (first && last) spans[i] = {0, *first, *last};
  });
  return spans;
}

// Sweeps over the files by their first rows. A file that begins after `reach`, the last row of all
// files so far, starts a new group.
std::map<std::string, FileSpan> GroupOverlaps(const std::vector<FileItems>& files,
                                              const Spans& spans) {
  // A row's place: its value, with nulls last, and then its file.
  using Place = std::pair<const Value*, size_t>;
  const auto precedes = [](const Place& a, const Place& b) {
    if (a.first->is_null() != b.first->is_null()) return b.first->is_null();
    const bool is_tie = a.first->is_null() || !(*a.first < *b.first || *b.first < *a.first);
    return is_tie ? a.second < b.second : *a.first < *b.first;
  };
  std::vector<std::pair<Place, Place>> extents;
  for (size_t i = 0; i < spans.size(); ++i) {
    if (const auto& span = spans[i]) extents.push_back({{&span->first, i}, {&span->last, i}});
  }
  std::ranges::sort(extents, precedes, &std::pair<Place, Place>::first);
  std::map<std::string, FileSpan> grouped;
  std::optional<Place> reach;
  size_t group = 0;
  for (const auto& [first, last] : extents) {
    if (reach && precedes(*reach, first)) ++group;
    if (!reach || precedes(*reach, last)) reach = last;
    grouped.emplace(files[first.second].path, FileSpan{group, *first.first, *last.first});
  }
  return grouped;
}

// A scan knows its files by their paths alone.
void CheckListedOnce(const Table& table) {
  const auto* listed = dynamic_cast<const FileTable*>(&table);
  if (listed == nullptr) return;
  NameSet paths;
  for (const DataFile& file : listed->files().files) {
    const bool is_new = paths.insert(file.path).second;
    if (is_new) continue;
    Fail(Fault::kQuery, '\'', file.path, "' is listed twice among files that are read in order");
  }
}

}  // namespace

TablePtr SortedTable(TablePtr files, const std::string& column) {
  const Type type = files->schema()->TypeOf(column);
  if (NeedsComparableForm(type)) {
    Fail(Fault::kQuery, "files cannot be read in order of '", column, "', which is ", type);
  }
  CheckListedOnce(*files);
  const SourceSpecPtr scan = files->Scan({{column}});
  const std::vector<FileItems> items = ItemsByFile(*scan);
  SortedFiles sorted{std::move(files), column};
  if (items.size() > 1) sorted.spans = GroupOverlaps(items, ReadSpans(*scan, items));
  return MakeSortedTable(std::move(sorted));
}

}  // namespace tammar::internal
