// OPTIMIZE, which merges a lake table's small files and applies its delete files, and VACUUM.
#include "io/write/draft_output.h"
#include "plan/lakes.h"
#include "plan/rewrite.h"
#include "sql/constants.h"
#include "sql/definitions.h"
#include "sql/lakes.h"

namespace tammar::internal::sql {
namespace {

constexpr int64_t kCompactedBytes = int64_t{128} << 20;

// Files of one partition that are to become one.
struct FileBin {
  std::vector<size_t> files;
  int64_t bytes = 0;
  int64_t rows = 0;
  bool has_deletes = false;
};

// Packs the files into bins, each within one partition. A file that is over half full is left alone
// unless it has deletes, so that no row is rewritten again and again.
std::vector<FileBin> BinsOf(const TableSnapshot& snapshot) {
  std::vector<FileBin> bins;
  std::map<int64_t, size_t> open_bins;
  for (size_t i = 0; i < snapshot.files.size(); ++i) {
    const SnapshotFile& file = snapshot.files[i];
    const int64_t rows = file.rows.value_or(0);
    const bool has_deletes = !file.deleted_rows.empty() || !snapshot.equality_deletes.empty();
    if (!has_deletes && (2 * file.size > kCompactedBytes || 2 * rows > kRowsOfParquetFile)) {
      continue;
    }
    size_t& open = open_bins.try_emplace(file.partition, bins.size()).first->second;
    if (open == bins.size() || bins[open].bytes + file.size > kCompactedBytes ||
        bins[open].rows + rows > kRowsOfParquetFile) {
      open = bins.size();
      bins.emplace_back();
    }
    bins[open].files.push_back(i);
    bins[open].bytes += file.size;
    bins[open].rows += rows;
    bins[open].has_deletes |= has_deletes;
  }
  std::erase_if(bins, [](const FileBin& bin) { return bin.files.size() == 1 && !bin.has_deletes; });
  return bins;
}

}  // namespace

WriteResult BindOptimize(const Environment& env, const ast::Optimize& optimize) {
  const LakeTablePtr table = LakeTableToWrite(env, optimize.path);
  if (!table) env.Fail(SpanOf(optimize.path), "no Delta or Iceberg table has this name");
  LakeChange change{.operation = "OPTIMIZE", .reads = LakeChange::Reads::kRemovedFiles};
  // The files of a bin share a number, so their rows go to one writer.
  FileNumbers numbers;
  for (int64_t number = 0; const FileBin& bin : BinsOf(table->Snapshot())) {
    for (const size_t file : bin.files) numbers[file] = number;
    change.removed.insert(change.removed.end(), bin.files.begin(), bin.files.end());
    ++number;
  }
  std::vector<WrittenFile> added;
  if (!numbers.empty()) {
    added =
        env.statement->host->WriteLake(SnapshotPlan(*table, &numbers), table, std::move(change));
  }
  const auto count = [](const auto& files) { return ExprOf(OptionValue(std::ssize(files))); };
  return {NoChange, ValuesPlan({"files_removed", "files_added"}, {{count(numbers), count(added)}})};
}

WriteResult BindVacuum(const Environment& env, const ast::Vacuum& vacuum) {
  constexpr int64_t kHoursOfWeek = 168;
  const LakeTablePtr table = LakeTableToWrite(env, vacuum.path);
  if (!table) env.Fail(SpanOf(vacuum.path), "no Delta or Iceberg table has this name");
  const int64_t deleted = table->Vacuum(vacuum.retained_hours.value_or(kHoursOfWeek));
  return {NoChange, ValuesPlan({"files_deleted"}, {{ExprOf(OptionValue(deleted))}})};
}

}  // namespace tammar::internal::sql
