// Converts messages to packets and back.
#pragma once

#include "core/archive.h"
#include "net/network.h"

namespace tammar::internal {

/// The message goes into the packet's body, so that a broadcast does not copy its bytes.
template <class Message>
Packet ToPacket(const Message& message) {
  const std::string bytes = ToBytes(message);
  const auto body = std::make_shared<Buffer>(bytes.size());
  bytes.copy(body->as(), bytes.size());
  return {"", body};
}

/// Throws a data error if it is malformed.
template <class Message>
Message FromPacket(const Packet& packet) {
  if (!packet.body) Archive::FailMalformed();
  return FromBytes<Message>({packet.body->as(), packet.body->size()});
}

}  // namespace tammar::internal
