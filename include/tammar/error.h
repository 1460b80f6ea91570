#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace tammar {

/// Who is at fault for an error.
enum class Fault : uint8_t {
  kQuery,      ///< The query or a call's arguments.
  kData,       ///< A value or a file's content.
  kResources,  ///< Memory, disk space or a stated limit ran out.
  kIo,         ///< A file could not be found, read or written.
  kEngine,     ///< A bug in Tammar.
};

/// The only exception that Tammar throws. Exceptions of user code pass through unchanged.
class Error : public std::runtime_error {
 public:
  Error(Fault fault, const std::string& message) : std::runtime_error(message), fault_(fault) {}

  Fault fault() const { return fault_; }

 private:
  Fault fault_;
};

}  // namespace tammar
