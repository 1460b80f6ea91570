// A blocking TCP connection, for clients of storage. Its waits have a time limit, and can be
// interrupted (core/interrupt.h).
#pragma once

#include <chrono>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>

struct addrinfo;

namespace tammar::internal {

class NetworkError : public std::runtime_error {
 public:
  enum class Kind : uint8_t {
    kUnreachable,  ///< No connection was made.
    kBroken,       ///< It was reset or closed, or fell silent.
    kLasting,      ///< Another try would fail alike, as with a certificate that is not trusted.
  };

  NetworkError(Kind kind, const std::string& what) : std::runtime_error(what), kind_(kind) {}
  Kind kind() const { return kind_; }

 private:
  Kind kind_;
};

using Addresses = std::unique_ptr<addrinfo, void (*)(addrinfo*)>;

/// A list of at least one address for TCP. Throws a NetworkError.
Addresses ResolveHost(const std::string& host, const std::string& port);

/// Bytes in both directions. Throws a NetworkError if none move for `timeout`.
class Transport {
 public:
  virtual ~Transport() = default;

  virtual void Send(std::string_view bytes, std::chrono::seconds timeout) = 0;
  /// Waits for at least one byte, and returns their number. That is 0 once the peer has closed.
  virtual size_t Receive(std::span<char> out, std::chrono::seconds timeout) = 0;
  /// Whether the peer has sent nothing that is unread, and has not closed. Does not wait.
  virtual bool IsQuiet() const = 0;
};

class Socket final : public Transport {
 public:
  /// Tries each address of `host` in turn.
  Socket(const std::string& host, int port);
  Socket(const Socket&) = delete;
  Socket& operator=(const Socket&) = delete;
  ~Socket() override;

  void Send(std::string_view bytes, std::chrono::seconds timeout) override;
  size_t Receive(std::span<char> out, std::chrono::seconds timeout) override;
  bool IsQuiet() const override;

 private:
  Socket() = default;
  /// False if `timeout` ran out first.
  bool WaitFor(short events, std::chrono::seconds timeout) const;
  // Called after a send or receive that failed. Waits if errno says to try again, and throws
  // otherwise.
  void WaitOrFail(short events, std::chrono::seconds timeout) const;

  int descriptor_ = -1;
};

}  // namespace tammar::internal
