#pragma once

#include <deque>
#include <mutex>
#include <vector>

#include "core/buffer.h"
#include "net/event_loop.h"
#include "net/tls_session.h"

namespace tammar::internal {

/// A message: a few bytes that say what it is, and perhaps many more, which are not copied.
struct Packet {
  std::string head;
  /// May be null. It arrives as an aligned buffer.
  std::shared_ptr<const Buffer> body;
};

/// A packet with its place on a connection.
struct PacketFrame {
  enum class Kind : uint32_t {
    kToken,   ///< A caller's first frame.
    kOpen,    ///< A stream's first frame.
    kPacket,  ///< Each later one,
    kEnd,     ///< but for its last, whose head says why it ends.
  };

  Kind kind = Kind::kPacket;
  uint32_t stream = 0;
  Packet packet;
};

/// Frames in both directions over a TCP socket that never blocks. Thread-safe.
class FramedSocket : public std::enable_shared_from_this<FramedSocket> {
 public:
  /// These run on the loop's thread, with no lock held. What `on_frame` throws closes the
  /// connection. `on_close` comes last, and once.
  struct Callbacks {
    std::function<void(PacketFrame)> on_frame;
    std::function<void(const std::string& reason)> on_close;
  };

  /// Takes over `descriptor`, which may still be connecting. With `token`, the peer's first frame
  /// must hold it, and come soon. Until then nothing is allocated for the peer's sake.
  FramedSocket(std::shared_ptr<EventLoop> loop, int descriptor, std::optional<TlsSession> tls,
               std::optional<std::string> token);
  FramedSocket(const FramedSocket&) = delete;
  FramedSocket& operator=(const FramedSocket&) = delete;
  ~FramedSocket();

  /// The loop keeps the connection alive from now until it is closed.
  void Start(Callbacks callbacks);
  /// Writes what the socket takes, and queues the rest without a bound.
  void Send(const std::vector<PacketFrame>& frames);
  /// Drops the connection without calling `on_close`.
  void Abandon();

 private:
  struct Header {
    PacketFrame::Kind kind = PacketFrame::Kind::kToken;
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
  void FinishFrame();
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
  Field field_ = Field::kHeader;
  std::span<char> unfilled_;  // Of that field.

  std::mutex mutex_;
  std::optional<TlsSession> tls_;
  std::deque<Bytes> unencrypted_;
  std::deque<Bytes> outgoing_;
  bool awaits_room_ = false;
  bool is_closed_ = false;
};

}  // namespace tammar::internal
