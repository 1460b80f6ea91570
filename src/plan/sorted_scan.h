#pragma once

#include <map>

#include "io/table.h"

namespace tammar::internal {

/// Where a file's rows lie in a sorted table.
struct FileSpan {
  /// Files that overlap have one group. Groups are numbered in the order of their rows.
  size_t group = 0;
  Value first;
  Value last;
};

struct SortedFiles {
  TablePtr table;
  std::string column;
  /// By path, for the files that have rows. Unset if there is only one file.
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

/// `files` belongs to `owner`.
SourceSpecPtr ScanSorted(TablePtr owner, const SortedFiles& files, ScanRequest request);

}  // namespace tammar::internal
