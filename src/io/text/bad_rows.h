// The malformed rows of text files, which a scan can set aside instead of failing.
#pragma once

#include <stdexcept>

#include "io/plain_file_table.h"
#include "io/text/text_file.h"

namespace tammar::internal {

/// An error at some offset of a text file. Finding its line means reading the file up to there, so
/// code that may meet many errors throws this instead. Its caller either records a BadRow or calls
/// Report.
class TextFault : public std::runtime_error {
 public:
  /// `reason` is what follows the line in a message: it starts with ": " or ", ".
  TextFault(int64_t offset, const std::string& reason) : runtime_error(reason), offset_(offset) {}

  [[noreturn]] void Report(const TextFile& file) const { FailAt(file, offset_, what()); }

 private:
  int64_t offset_;
};

struct BadRow {
  /// Where the row begins in the file.
  int64_t offset = 0;
  /// The reason, in the form that TextFault takes.
  std::string reason;
  std::string text;
};

using BadRows = std::vector<BadRow>;

/// A reader that leaves out bad rows. Which rows are bad must not depend on the columns that it
/// reads.
class RejectingSource : public Source {
 public:
  /// Returns the file of the current work item.
  virtual const TextFile& file() const = 0;
  /// Returns the rows that the last call of Next left out, in any order.
  virtual const BadRows& bad_rows() const = 0;
};

using OpenRejectingSource =
    std::function<std::unique_ptr<RejectingSource>(const SchemaPtr&, ChannelContext&)>;

/// Sets the reader of `spec` and, if `policy` keeps the bad rows, the reader of those.
void SetReaders(const OpenRejectingSource& open, OnBadRows policy, PlainFileSpec& spec);

}  // namespace tammar::internal
