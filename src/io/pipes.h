// Reads standard input and other pipes. They give their bytes only once, whereas readers sample a
// file and seek in it, so a pipe is first copied to a temporary file.
#pragma once

#include "io/files.h"

namespace tammar::internal {

class Archive;

/// Whether `location` is standard input, another open descriptor such as /dev/fd/63, or a FIFO.
bool IsPipe(const std::string& location);

/// Owns the copies of pipes. They are temporary files without a name, which last as long as any
/// copy of this object. Other processes on this machine can read them meanwhile.
class PipeCopies {
 public:
  /// Reads the pipe at `location` to its end, and returns a file that stands for it.
  DataFile Add(const std::string& location);

  /// The copies stay with the process that made them.
  friend void Transfer(Archive& /*archive*/, PipeCopies& /*copies*/) {}

 private:
  std::vector<std::shared_ptr<const void>> files_;
};

}  // namespace tammar::internal
