#include "io/http/http.h"

#include <arrow/util/io_util.h>
#include <arrow/util/string.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <deque>
#include <mutex>

#include "core/ascii.h"
#include "core/error.h"
#include "net/tls.h"

namespace tammar::internal {
namespace {

// Keeps idle connections for later requests. Thread-safe.
class ConnectionPool {
 public:
  static ConnectionPool& Get() {
    static auto* const kPool = new ConnectionPool;
    return *kPool;
  }

  // Returns null if there is no usable connection.
  std::unique_ptr<Transport> Take(const HttpOrigin& origin) {
    // Servers close idle connections, and routers forget them without a word.
    constexpr std::chrono::seconds kLongestIdle{15};
    const auto now = std::chrono::steady_clock::now();
    const pid_t process = getpid();
    const std::scoped_lock lock(mutex_);
    const auto found = idle_.find(origin);
    while (found != idle_.end() && !found->second.empty()) {
      Idle last = std::move(found->second.back());
      found->second.pop_back();
      const bool is_usable =
          last.process == process && now - last.since < kLongestIdle && last.transport->IsQuiet();
      if (is_usable) return std::move(last.transport);
    }
    return nullptr;
  }

  // Call this after each response. `transport` is null if it cannot be used again.
  void Return(const HttpOrigin& origin, std::unique_ptr<Transport> transport) {
    constexpr size_t kMaxIdle = 64;
    const std::scoped_lock lock(mutex_);
    std::deque<Idle>& idle = idle_[origin];
    if (!transport) return;
    idle.push_back({std::move(transport), std::chrono::steady_clock::now(), getpid()});
    if (idle.size() > kMaxIdle) idle.pop_front();
  }

  bool Knows(const HttpOrigin& origin) {
    const std::scoped_lock lock(mutex_);
    return idle_.contains(origin);
  }

 private:
  struct Idle {
    std::unique_ptr<Transport> transport;
    std::chrono::steady_clock::time_point since;
    /// A forked child must leave its parent's connections alone.
    pid_t process;
  };

  std::mutex mutex_;
  std::map<HttpOrigin, std::deque<Idle>> idle_;
};

[[noreturn]] void FailNotHttp() {
  throw NetworkError(NetworkError::Kind::kLasting, "the server does not answer in HTTP");
}

[[noreturn]] void FailCutShort() {
  throw NetworkError(NetworkError::Kind::kBroken, "the connection closed before the answer ended");
}

size_t LeadingNumber(std::string_view text, int base) {
  size_t number = 0;
  const auto parsed = std::from_chars(text.data(), text.data() + text.size(), number, base);
  if (parsed.ec != std::errc()) FailNotHttp();
  return number;
}

class ResponseReader {
 public:
  ResponseReader(Transport& transport, const HttpRequest& request)
      : transport_(transport), request_(request) {}

  HttpResponse Read() {
    while (response_.status < 200) ReadHead();
    const bool has_body =
        request_.method != "HEAD" && response_.status != 204 && response_.status != 304;
    if (has_body) ReadBody();
    response_.fills_sink = uses_sink() && !has_overflowed_ && sunk_ == request_.sink.size();
    return std::move(response_);
  }

  bool leaves_connection_usable() const { return stays_open_ && unread_.empty(); }

 private:
  static constexpr size_t kToTheEnd = SIZE_MAX;

  bool uses_sink() const { return response_.is_success() && !request_.sink.empty(); }
  bool uses_spool() const { return response_.status == 200 && request_.spool >= 0; }

  static void CheckSpool(bool has_succeeded) {
    if (has_succeeded) return;
    throw NetworkError(NetworkError::Kind::kLasting, "its temporary copy cannot be written: " +
                                                         std::generic_category().message(errno));
  }

  void ReadHead() {
    constexpr size_t kMaxHeaders = 1000;
    constexpr size_t kStatusOffset = std::string_view("HTTP/1.1 ").size();
    const std::string first = ReadLine();
    if (!first.starts_with("HTTP/1.") || first.size() < kStatusOffset) FailNotHttp();
    response_ = {.status = static_cast<int>(LeadingNumber(first.substr(kStatusOffset, 3), 10))};
    for (std::string line = ReadLine(); !line.empty(); line = ReadLine()) {
      const size_t colon = line.find(':');
      if (colon == std::string::npos || response_.headers.size() == kMaxHeaders) FailNotHttp();
      response_.headers[AsciiLower(line.substr(0, colon))] =
          arrow::internal::TrimString(line.substr(colon + 1));
    }
    stays_open_ = first.starts_with("HTTP/1.1") && !Says("connection", "close");
  }

  bool Says(const std::string& header, std::string_view value) const {
    return EqualsIgnoringCase(response_.header(header), value);
  }

  void ReadBody() {
    if (uses_spool()) {
      CheckSpool(ftruncate(request_.spool, 0) == 0 && lseek(request_.spool, 0, SEEK_SET) == 0);
    }
    if (Says("transfer-encoding", "chunked")) return ReadChunks();
    const std::string length = response_.header("content-length");
    ReadContent(length.empty() ? kToTheEnd : LeadingNumber(length, 10));
  }

  void ReadChunks() {
    while (true) {
      const size_t size = LeadingNumber(ReadLine(), 16);
      if (size == 0) break;
      ReadContent(size);
      if (has_overflowed_) return;
      ReadLine();
    }
    // Trailing headers end in an empty line.
    for (std::string line = ReadLine(); !line.empty();) line = ReadLine();
  }

  void ReadContent(size_t size) {
    constexpr size_t kStepBytes = 64 << 10;
    for (size_t left = size; left > 0;) {
      size_t received = 0;
      if (!uses_sink()) {
        std::string& body = response_.body;
        const size_t before = body.size();
        body.resize(before + std::min(left, kStepBytes));
        received = Receive(std::span(body).subspan(before));
        body.resize(before + received);
        if (uses_spool()) {
          const auto* bytes = reinterpret_cast<const uint8_t*>(body.data());
          CheckSpool(arrow::internal::FileWrite(request_.spool, bytes, std::ssize(body)).ok());
          body.clear();
        }
      } else if (sunk_ < request_.sink.size()) {
        received =
            Receive(request_.sink.subspan(sunk_, std::min(left, request_.sink.size() - sunk_)));
        sunk_ += received;
      } else {
        char further = 0;
        has_overflowed_ = Receive({&further, 1}) > 0;
      }
      if (received == 0) {
        if (size != kToTheEnd && !has_overflowed_) FailCutShort();
        stays_open_ = false;
        return;
      }
      left -= received;
    }
  }

  size_t Receive(std::span<char> out) {
    if (unread_.empty()) return transport_.Receive(out, request_.timeout);
    const size_t size = unread_.copy(out.data(), out.size());
    unread_.erase(0, size);
    return size;
  }

  std::string ReadLine() {
    constexpr size_t kLongestLine = 64 << 10;
    while (true) {
      const size_t end = unread_.find("\r\n");
      if (end != std::string::npos) {
        std::string line = unread_.substr(0, end);
        unread_.erase(0, end + 2);
        return line;
      }
      if (unread_.size() > kLongestLine) FailNotHttp();
      char bytes[2048];
      const size_t received = transport_.Receive(bytes, request_.timeout);
      if (received == 0) FailCutShort();
      unread_.append(bytes, received);
    }
  }

  Transport& transport_;
  const HttpRequest& request_;
  HttpResponse response_;
  std::string unread_;
  size_t sunk_ = 0;
  bool has_overflowed_ = false;
  bool stays_open_ = false;
};

std::string HeadOf(const HttpRequest& request) {
  std::string head = Cat(request.method, ' ', request.target, " HTTP/1.1\r\n");
  for (const auto& [name, value] : request.headers) {
    if (value.find_first_of("\r\n") != std::string::npos) {
      throw NetworkError(NetworkError::Kind::kLasting, Cat(name, " would hold a line break"));
    }
    head += Cat(name, ": ", value, "\r\n");
  }
  if (request.method == "PUT" || request.method == "POST") {
    head += Cat("content-length: ", request.body.size(), "\r\n");
  }
  return head + "\r\n";
}

std::unique_ptr<Transport> ConnectTo(const HttpOrigin& origin) {
  if (origin.has_tls) return ConnectWithTls(origin.host, origin.port);
  return std::make_unique<Socket>(origin.host, origin.port);
}

}  // namespace

std::string HttpOrigin::Authority() const {
  const std::string name = host.find(':') == std::string::npos ? host : Cat('[', host, ']');
  return port == (has_tls ? 443 : 80) ? name : Cat(name, ':', port);
}

std::string HttpResponse::header(const std::string& name) const {
  const auto found = headers.find(name);
  return found == headers.end() ? "" : found->second;
}

HttpResponse SendHttpRequest(const HttpOrigin& origin, const HttpRequest& request) {
  const std::string head = HeadOf(request);
  ConnectionPool& pool = ConnectionPool::Get();
  std::unique_ptr<Transport> transport = pool.Take(origin);
  if (!transport) transport = ConnectTo(origin);
  bool was_sent = true;
  try {
    transport->Send(head, request.timeout);
    transport->Send(request.body, request.timeout);
  } catch (const NetworkError&) {
    // A server that refuses a request may say why and close, without reading its body.
    if (transport->IsQuiet()) throw;
    was_sent = false;
  }
  ResponseReader reader(*transport, request);
  HttpResponse response = reader.Read();
  const bool is_usable = was_sent && reader.leaves_connection_usable();
  pool.Return(origin, is_usable ? std::move(transport) : nullptr);
  return response;
}

bool HasResponded(const HttpOrigin& origin) { return ConnectionPool::Get().Knows(origin); }

}  // namespace tammar::internal
