#pragma once

#include "graph/source.h"
#include "tammar/user_code.h"

namespace tammar::internal {

/// Asks `reader` for its work items at once. Each channel then reads through a `copy` of it.
/// `code` names it, such as "reader 'Numbers'".
SourceSpecPtr UserReaderSpec(std::string code, std::shared_ptr<Reader> reader,
                             AnyReader::Copier copy, int channels);

}  // namespace tammar::internal
