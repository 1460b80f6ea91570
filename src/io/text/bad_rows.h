// Rows of text files that are set aside rather than fail a scan.
#pragma once

#include <stdexcept>

#include "io/plain_file_table.h"
#include "io/text/text_file.h"

namespace tammar::internal {

/// A fault in some text. Finding its line means reading the file up to it, so code that may meet
/// many throws this, and its caller either notes a BadRow or calls Report.
class TextFault : public std::runtime_error {
 public:
  /// `reason` is what follows the line in a message: it starts with ": " or ", ".
  TextFault(int64_t offset, const std::string& reason) : runtime_error(reason), offset_(offset) {}

  [[noreturn]] void Report(const TextFile& file) const { FailAt(file, offset_, what()); }

 private:
  int64_t offset_;
};

struct BadRow {
  /// Where it begins.
  int64_t offset = 0;
  /// As for a TextFault.
  std::string reason;
  std::string text;
};

using BadRows = std::vector<BadRow>;

/// A reader that leaves out bad rows. Which they are must not depend on the columns that it reads.
class SiftingSource : public Source {
 public:
  /// Of the current work item.
  virtual const TextFile& file() const = 0;
  /// Those that the last call of Next left out, in any order.
  virtual const BadRows& bad_rows() const = 0;
};

using OpenSifting =
    std::function<std::unique_ptr<SiftingSource>(const SchemaPtr&, ChannelContext&)>;

/// Sets how `parts` reads its rows and, if `policy` keeps them, the bad ones.
void SetReaders(const OpenSifting& open, OnBadRows policy, PlainFileParts& parts);

}  // namespace tammar::internal
