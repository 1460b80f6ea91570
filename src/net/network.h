// Streams of packets between the processes of a cluster.
//
// One thread serves all of a process's streams, and those to one peer share a connection. Arrow
// Flight is not used here because it keeps a thread for each peer and several for each stream, and
// passes every small message through three of them.
#pragma once

#include "net/packet_socket.h"
#include "tammar/cluster.h"

namespace tammar::internal {

/// One end of a stream. Packets arrive in order. Thread-safe, and no call waits: the two ends must
/// agree on how much may be on its way.
class PacketStream {
 public:
  virtual ~PacketStream() = default;

  /// Does nothing once the stream has ended.
  virtual void Send(std::vector<Packet> packets) = 0;
  /// Ends the stream for both sides, and tells the other one why.
  virtual void End(std::string reason) = 0;
};

/// These run on the network's thread, and must not wait.
struct StreamCallbacks {
  /// What it throws ends the stream, and goes to both sides as the reason.
  std::function<void(Packet)> on_packet = [](const Packet& /*packet*/) {};
  /// Called once with the reason, unless this side has called End.
  std::function<void(const std::string&)> on_end = [](const std::string& /*reason*/) {};
};

/// A process's endpoint: it opens streams to other processes and, after Listen, accepts theirs.
/// Thread-safe.
class Network {
 public:
  /// Gets a new stream and its first packet. What it throws goes to the caller as the reason.
  using Acceptor = std::function<StreamCallbacks(std::shared_ptr<PacketStream>, const Packet&)>;

  /// Throws an I/O error if the credentials have an unusable certificate or key. With
  /// `gives_up_on_silence`, a connection that it has dialled ends once the other machine has not
  /// answered for some seconds. Otherwise TCP waits for many minutes.
  explicit Network(const Credentials& credentials, bool gives_up_on_silence = false);
  Network(const Network&) = delete;
  Network& operator=(const Network&) = delete;
  /// Drops all streams, without calling their callbacks.
  ~Network();

  EventLoop& loop() const;

  /// Listens on a free port, and returns "host:port". A caller without the token is dropped before
  /// anything that it sent is parsed. Call it at most once. Throws an I/O error.
  std::string Listen(const std::string& host, Acceptor accept);
  /// `address` is "host:port". A failure to reach it ends the stream.
  std::shared_ptr<PacketStream> Open(const std::string& address, const Packet& first,
                                     const StreamCallbacks& callbacks);

 private:
  class State;
  std::shared_ptr<State> state_;
};

}  // namespace tammar::internal
