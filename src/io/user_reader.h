// Runs a user's Reader as the source of a task graph.
#pragma once

#include "graph/source.h"
#include "tammar/user_code.h"

namespace tammar::internal {

/// A reader that can be sent to workers after it has listed its work items.
class PortableReader : public Reader, public Portable {
 public:
  virtual std::shared_ptr<Reader> Copy() const = 0;
};

using ReaderCopier = std::shared_ptr<Reader> (*)(const Reader&);

/// Asks `reader` for its work items at once. Each channel then reads through a `copy` of it.
/// `code` names the reader in messages, as in "reader 'Numbers'".
SourceSpecPtr UserReaderSpec(std::string code, std::shared_ptr<Reader> reader, ReaderCopier copy,
                             int channels);

}  // namespace tammar::internal
