// Rows of text files that are set aside rather than fail a scan.
#pragma once

#include "io/plain_file_table.h"
#include "io/text/text_file.h"

namespace tammar::internal {

/// A fault in some text. Finding its line means reading the file up to it, so code that may meet
/// many throws this, and its caller either notes a BadRow or calls Report.
struct TextFault {
  int64_t offset = 0;
  /// What follows the line in a message: it starts with ": " or ", ".
  std::string reason;

  [[noreturn]] void Report(const TextFile& file) const { FailAt(file, offset, reason); }
};

struct BadRow {
  /// Where the row begins, and what is wrong with it.
  TextFault fault;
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
