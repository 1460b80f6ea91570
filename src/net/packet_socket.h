#pragma once

#include <deque>
#include <mutex>
#include <vector>

#include "core/buffer.h"
#include "net/event_loop.h"
#include "net/tls_session.h"

namespace tammar::internal {

/// One message on the wire: a small head that says what it is, and perhaps a large body, which is
/// sent without a copy.
struct Packet {
  std::string head;
  /// May be null. It arrives as an aligned buffer.
  std::shared_ptr<const Buffer> body;
};

/// A packet with the stream that it belongs to, and its role there.
struct TaggedPacket {
  enum class Kind : uint32_t {
    kToken,   ///< The first packet of a connection, whose head is the caller's token.
    kOpen,    ///< The first packet of a stream.
    kPacket,  ///< Any packet between the first and the last.
    kEnd,     ///< The last packet of a stream, whose head says why it ends.
  };

  Kind kind = Kind::kPacket;
  uint32_t stream = 0;
  Packet packet;
};

/// Sends and receives packets over a TCP socket that never blocks. On the wire, each is a Header of
/// fixed size followed by its head and its body. Thread-safe.
class PacketSocket : public std::enable_shared_from_this<PacketSocket> {
 public:
  /// These run on the loop's thread, with no lock held. If `on_packet` throws, the connection
  /// closes. `on_close` is called last, and once.
  struct Callbacks {
    std::function<void(TaggedPacket)> on_packet;
    std::function<void(const std::string& reason)> on_close;
  };

  /// Takes over `descriptor`, which may still be connecting. With `token`, the peer's first packet
  /// must hold it, and come soon. Until then, no size that the peer names is allocated.
  PacketSocket(std::shared_ptr<EventLoop> loop, int descriptor, std::optional<TlsSession> tls,
               std::optional<std::string> token);
  PacketSocket(const PacketSocket&) = delete;
  PacketSocket& operator=(const PacketSocket&) = delete;
  ~PacketSocket();

  /// The loop keeps the connection alive from now until it is closed.
  void Start(Callbacks callbacks);
  /// Writes what the socket takes, and queues the rest without a bound.
  void Send(const std::vector<TaggedPacket>& tagged_packets);
  /// Drops the connection without calling `on_close`.
  void Abandon();

 private:
  struct Header {
    TaggedPacket::Kind kind = TaggedPacket::Kind::kToken;
    uint32_t stream = 0;
    uint64_t head_bytes = 0;
    uint64_t body_bytes = 0;  // kNoBody without one.
  };
  struct Bytes {
    std::string_view unsent;
    std::shared_ptr<const void> owner;
  };
  enum class Field : uint8_t { kHeader, kHead, kBody };

  void OnReady();
  bool Receive();
  void Decrypt(std::string_view bytes);
  void Consume(std::string_view bytes);
  void FinishFields();
  void BeginHead();
  void FinishPacket();
  void Close(const std::string& reason);

  static void Queue(std::string bytes, std::deque<Bytes>& queue);
  // These two need the lock.
  void Encrypt();
  void Flush();

  const std::shared_ptr<EventLoop> loop_;
  const int descriptor_;

  // Only the loop's thread uses these.
  Callbacks callbacks_;
  std::optional<std::string> awaited_token_;
  Header header_;
  std::string head_;
  std::shared_ptr<Buffer> body_;
  // The field that is being received, and the room in it that is still to be filled.
  Field field_ = Field::kHeader;
  std::span<char> unfilled_;

  std::mutex mutex_;
  std::optional<TlsSession> tls_;
  std::deque<Bytes> unencrypted_;
  std::deque<Bytes> outgoing_;
  bool awaits_room_ = false;
  bool is_closed_ = false;
};

}  // namespace tammar::internal
