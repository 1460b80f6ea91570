#pragma once

#include <cstdint>
#include <optional>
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

/// A place in SQL text. Both count from 1, and a column counts characters.
struct Position {
  int line = 0;
  int column = 0;
};

/// The only exception that Tammar throws. Exceptions of user code pass through unchanged.
class Error : public std::runtime_error {
 public:
  Error(Fault fault, const std::string& message, std::optional<Position> position = {})
      : std::runtime_error(message), fault_(fault), position_(position) {}

  Fault fault() const { return fault_; }
  /// The place of the mistake, for an error in SQL text.
  const std::optional<Position>& position() const { return position_; }

 private:
  Fault fault_;
  std::optional<Position> position_;
};

}  // namespace tammar
