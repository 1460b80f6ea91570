// The stream of orders and reports between a driver and a worker, over Arrow Flight.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "core/archive.h"
#include "tammar/cluster.h"

namespace tammar::internal {

/// The bytes of a message, which all its receivers' queues share.
using LinkMessage = std::shared_ptr<const std::string>;

template <class Message>
LinkMessage ToLinkMessage(const Message& message) {
  return std::make_shared<const std::string>(ToBytes(message));
}

/// A message, and what keeps its bytes alive.
struct Received {
  std::string_view bytes;
  std::shared_ptr<const void> owner;
};

/// One end of a stream. One thread may send while another receives.
class Link {
 public:
  virtual ~Link() = default;

  /// Waits if the other end does not keep up. False if the stream has ended.
  virtual bool Send(const LinkMessage& message) = 0;
  /// Nothing once the stream has ended.
  virtual std::optional<Received> Receive() = 0;
};

/// The end that called.
class OutgoingLink : public Link {
 public:
  /// Ends the stream, and wakes the threads that wait on it. Any thread may call it.
  virtual void Cancel() = 0;
  /// Why Receive gave nothing.
  virtual std::string failure() const = 0;
};

/// `address` is "host:port". Throws an I/O error, which may take 20 seconds if the other side does
/// not answer.
std::shared_ptr<OutgoingLink> Dial(const std::string& address, const Credentials& credentials);

/// Takes streams from callers that have the token. Others are refused before anything is read.
class Listener {
 public:
  /// `serve` runs on a thread of its own for each stream, which ends when it returns. What it
  /// throws goes to the caller. Port 0 picks a free one. Throws an I/O error.
  Listener(const std::string& host, int port, const Credentials& credentials,
           std::function<void(Link&)> serve);
  /// Ends the streams, and waits for `serve` to return.
  ~Listener();

  const std::string& address() const { return address_; }

 private:
  class Server;
  std::unique_ptr<Server> server_;
  std::string address_;
};

}  // namespace tammar::internal
