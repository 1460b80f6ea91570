// How the object class and a runner talk.
//
// A plan may call any function, and some take unbounded time or memory within one call. A crash
// would take the OSD down. So plans run in *runners*: processes that the class starts, and kills
// when they take too long. Only the OSD can read objects, so it copies the bytes that a runner asks
// for into memory that they share.
//
//   class                                    runner
//   kRequest: the object's size, a request ->
//                                          <- kRead: some CopyRanges   (any number of times)
//   kDone, or kFailed                      ->
//                                          <- kReply: what the client gets
//
// This header needs nothing but the standard library, so that the OSD need not load Arrow.
#pragma once

#include <poll.h>
#include <sys/socket.h>

#include <cerrno>
#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

namespace tammar::internal::storage {

inline constexpr const char* kRunnerProgram = "tammar-runner";
/// The descriptors that a runner is started with.
inline constexpr int kRunnerSocket = 3;
inline constexpr int kRunnerMemory = 4;
/// The size of the shared memory, which is Ceph's default limit for an object.
inline constexpr size_t kSharedBytes = size_t{128} << 20;
inline constexpr size_t kReplyBytes = size_t{8} << 20;
/// Ceph reports a thread as unhealthy after 15 seconds.
inline constexpr std::chrono::seconds kLongestRun{5};

/// Asks the OSD to copy a range of the object to `destination` in the shared memory.
struct CopyRange {
  uint64_t offset;
  uint64_t size;
  uint64_t destination;
};

struct RunnerMessage {
  enum class Kind : uint64_t { kRequest, kRead, kDone, kFailed, kReply };

  Kind kind;
  std::string bytes;
};

/// One end of the socket, which it does not own. Nothing waits past its deadline.
class RunnerLink {
 public:
  RunnerLink(int socket, std::chrono::steady_clock::duration timeout)
      : socket_(socket), deadline_(std::chrono::steady_clock::now() + timeout) {}

  /// Returns false if the other side has gone, or is too slow.
  bool Send(RunnerMessage message) const {
    Header header{message.kind, message.bytes.size()};
    if (!Transmit(POLLOUT, &header, sizeof header)) return false;
    return Transmit(POLLOUT, message.bytes.data(), header.size);
  }

  /// Returns nothing in the same cases, and for a message that is larger than any valid one.
  std::optional<RunnerMessage> Receive() const {
    Header header{};
    if (!Transmit(POLLIN, &header, sizeof header)) return std::nullopt;
    if (header.size > 2 * kReplyBytes) return std::nullopt;
    RunnerMessage message{header.kind, std::string(header.size, '\0')};
    if (!Transmit(POLLIN, message.bytes.data(), header.size)) return std::nullopt;
    return message;
  }

 private:
  struct Header {
    RunnerMessage::Kind kind;
    uint64_t size;
  };

  bool Transmit(int16_t direction, void* data, size_t size) const {
    for (auto* next = static_cast<char*>(data); size > 0;) {
      const auto left = std::chrono::ceil<std::chrono::milliseconds>(
          deadline_ - std::chrono::steady_clock::now());
      if (left.count() <= 0) return false;
      ssize_t moved = 0;
      if (direction == POLLIN) {
        moved = recv(socket_, next, size, MSG_DONTWAIT);
      } else {
        moved = send(socket_, next, size, MSG_DONTWAIT | MSG_NOSIGNAL);
      }
      if (moved > 0) {
        next += moved;
        size -= moved;
      } else if (moved < 0 && (errno == EAGAIN || errno == EINTR)) {
        pollfd wanted{socket_, direction, 0};
        poll(&wanted, 1, static_cast<int>(left.count()));
      } else {
        return false;
      }
    }
    return true;
  }

  int socket_;
  std::chrono::steady_clock::time_point deadline_;
};

}  // namespace tammar::internal::storage
