// Scans a table of sorted files in order; see plan/sorted_table.h. Each work item is either one
// item of a file that overlaps no other, or a whole group of overlapping files, which it merges.
#pragma once

#include <map>

#include "io/table.h"

namespace tammar::internal {

/// The first and the last value of a file's sort column.
struct FileSpan {
  /// Files that overlap are in the same group. Groups are numbered in the order of their rows.
  size_t group = 0;
  Value first;
  Value last;
};

struct SortedFiles {
  TablePtr table;
  std::string column;
  /// The span of each file that has rows, by its path. Unset if there is only one file.
  std::optional<std::map<std::string, FileSpan>> spans;
};

/// The items [begin, end) of a scan, which are all of one file.
struct FileItems {
  std::string path;
  size_t begin = 0;
  size_t end = 0;
};

std::vector<FileItems> ItemsByFile(const SourceSpec& scan);

/// The first or the last value in the items of a scan of one column, if they have rows.
std::optional<Value> FirstValue(const SourceSpec& scan, const FileItems& items,
                                ChannelContext& context);
std::optional<Value> LastValue(const SourceSpec& scan, const FileItems& items,
                               ChannelContext& context);

int64_t OrdinalOfValue(const Value& value);

/// `files` must live as long as `owner`, which the scan keeps alive.
SourceSpecPtr ScanSorted(TablePtr owner, const SortedFiles& files, ScanRequest request);

}  // namespace tammar::internal
