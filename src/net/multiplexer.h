#pragma once

#include <map>

#include "net/network.h"

namespace tammar::internal {

/// Carries many streams over one connection. Only the side that connected opens them, so it alone
/// numbers them. Thread-safe.
class Multiplexer : public std::enable_shared_from_this<Multiplexer> {
 public:
  /// `accept` is null on the side that connected.
  Multiplexer(const std::shared_ptr<PacketSocket>& connection, Network::Acceptor accept)
      : connection_(connection), accept_(std::move(accept)) {}

  /// The connection keeps it alive from now until it is closed.
  void Start();
  /// If the connection has ended, throws an I/O error that says why.
  std::shared_ptr<PacketStream> Open(const Packet& first, const StreamCallbacks& callbacks);
  /// Drops the connection and its streams, without calling their callbacks.
  void Abandon();

 private:
  class Stream;
  using CallbacksPtr = std::shared_ptr<const StreamCallbacks>;

  void Receive(TaggedPacket tagged);
  void Accept(uint32_t stream, const Packet& first);
  void Send(uint32_t stream, std::vector<Packet> packets);
  CallbacksPtr End(uint32_t stream, std::string reason);
  CallbacksPtr Remove(uint32_t stream);
  std::map<uint32_t, CallbacksPtr> RemoveAll(const std::string& reason);
  void Write(const std::vector<TaggedPacket>& tagged_packets) const;

  const std::weak_ptr<PacketSocket> connection_;
  const Network::Acceptor accept_;
  std::mutex mutex_;
  std::map<uint32_t, CallbacksPtr> streams_;
  uint32_t next_stream_ = 0;
  std::optional<std::string> end_reason_;
};

}  // namespace tammar::internal
