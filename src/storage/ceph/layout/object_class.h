// The methods of the object class, as a client sees them.
#pragma once

namespace tammar::internal::storage {

inline constexpr const char* kObjectClass = "tammar";
/// Takes nothing. Gives the class's identity (see OwnIdentity), or nothing if it has no runner.
inline constexpr const char* kVersionMethod = "version";
/// Takes a request for one object. Gives a ReplyKind, and then its content.
inline constexpr const char* kRunMethod = "run";

enum class ReplyKind : char {
  kLastRows = 'L',  ///< A count of rows in 8 bytes follows, and then a packet with those rows.
  kMoreRows = 'M',  ///< The same, but the client must ask again, and skip the rows so far.
  kBusy = 'B',      ///< The OSD declines the plan.
  kError = 'E',     ///< A Fault follows, and then the message.
};

}  // namespace tammar::internal::storage
