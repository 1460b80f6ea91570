#include "net/packet_socket.h"

#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <system_error>

#include "core/error.h"
#include "core/secret.h"

namespace tammar::internal {
namespace {

constexpr uint64_t kNoBody = UINT64_MAX;
constexpr size_t kReadBytes = size_t{64} << 10;

template <class T>
std::span<char> RawBytes(T& object) {
  return {reinterpret_cast<char*>(&object), sizeof object};
}

[[noreturn]] void Break(const std::string& reason) {
  throw NetworkError(NetworkError::Kind::kBroken, reason);
}

}  // namespace

PacketSocket::PacketSocket(std::shared_ptr<EventLoop> loop, int descriptor,
                           std::optional<TlsSession> tls, std::optional<std::string> token)
    : loop_(std::move(loop)),
      descriptor_(descriptor),
      awaited_token_(std::move(token)),
      unfilled_(RawBytes(header_)),
      tls_(std::move(tls)) {}

PacketSocket::~PacketSocket() { close(descriptor_); }

void PacketSocket::Start(Callbacks callbacks) {
  constexpr std::chrono::seconds kTokenTimeout{10};
  callbacks_ = std::move(callbacks);
  if (awaited_token_) {
    loop_->After(kTokenTimeout, [weak = weak_from_this()] {
      const std::shared_ptr<PacketSocket> self = weak.lock();
      if (self && self->awaited_token_) self->Close("no token came");
    });
  }
  loop_->Watch(descriptor_, [self = shared_from_this()] { self->OnReady(); });
}

void PacketSocket::Send(const std::vector<TaggedPacket>& tagged_packets) {
  const std::scoped_lock lock(mutex_);
  if (is_closed_) return;
  std::deque<Bytes>& queue = tls_ ? unencrypted_ : outgoing_;
  std::string small;
  for (const auto& [kind, stream, packet] : tagged_packets) {
    Header header{kind, stream, packet.head.size(), packet.body ? packet.body->size() : kNoBody};
    small.append(RawBytes(header).data(), sizeof header);
    small += packet.head;
    if (!packet.body) continue;
    Queue(std::exchange(small, {}), queue);
    queue.push_back({{packet.body->as(), packet.body->size()}, packet.body});
  }
  Queue(std::move(small), queue);
  try {
    Encrypt();
    if (!awaits_room_) Flush();
  } catch (const NetworkError&) {
    // The loop then finds the socket closed, and tells the owner on its own thread.
    shutdown(descriptor_, SHUT_RDWR);
  }
}

void PacketSocket::Abandon() {
  {
    const std::scoped_lock lock(mutex_);
    is_closed_ = true;
    outgoing_.clear();
    unencrypted_.clear();
  }
  shutdown(descriptor_, SHUT_RDWR);
  loop_->Forget(descriptor_);
}

void PacketSocket::Close(const std::string& reason) {
  Abandon();
  const Callbacks last = std::exchange(callbacks_, {});
  if (last.on_close) last.on_close(reason);
}

void PacketSocket::Queue(std::string bytes, std::deque<Bytes>& queue) {
  if (bytes.empty()) return;
  const auto owner = std::make_shared<const std::string>(std::move(bytes));
  queue.push_back({*owner, owner});
}

void PacketSocket::Encrypt() {
  if (!tls_) return;
  const bool is_established = tls_->Handshake();
  Queue(tls_->TakeOutgoing(), outgoing_);
  for (; is_established && !unencrypted_.empty(); unencrypted_.pop_front()) {
    tls_->Write(unencrypted_.front().unsent);
    Queue(tls_->TakeOutgoing(), outgoing_);
  }
}

void PacketSocket::Flush() {
  constexpr size_t kBuffersAtOnce = 64;
  while (!outgoing_.empty()) {
    std::array<iovec, kBuffersAtOnce> buffers{};
    const msghdr message{.msg_iov = buffers.data(),
                         .msg_iovlen = std::min(buffers.size(), outgoing_.size())};
    for (size_t i = 0; i < message.msg_iovlen; ++i) {
      buffers[i] = {const_cast<char*>(outgoing_[i].unsent.data()), outgoing_[i].unsent.size()};
    }
    const ssize_t result = sendmsg(descriptor_, &message, MSG_NOSIGNAL);
    if (result < 0 && (errno == EAGAIN || errno == EINTR)) break;
    if (result < 0) Break(std::generic_category().message(errno));
    auto sent = static_cast<size_t>(result);
    for (; !outgoing_.empty() && outgoing_.front().unsent.size() <= sent; outgoing_.pop_front()) {
      sent -= outgoing_.front().unsent.size();
    }
    if (sent > 0) outgoing_.front().unsent.remove_prefix(sent);
  }
  if (awaits_room_ == !outgoing_.empty()) return;
  awaits_room_ = !outgoing_.empty();
  loop_->AnnounceOutput(descriptor_, awaits_room_);
}

void PacketSocket::OnReady() {
  // A peer that sends without a pause must leave time for the others.
  constexpr int kReadsAtOnce = 16;
  try {
    {
      const std::scoped_lock lock(mutex_);
      Flush();
    }
    bool may_have_more = true;
    for (int read = 0; read < kReadsAtOnce && may_have_more; ++read) may_have_more = Receive();
  } catch (const std::exception& error) {
    Close(error.what());
  }
}

// Reads once. Returns whether the socket may have more. A large field is read straight into its
// place.
bool PacketSocket::Receive() {
  std::array<char, kReadBytes> scratch;
  const bool reads_in_place = !tls_ && unfilled_.size() >= scratch.size();
  const std::span<char> room = reads_in_place ? unfilled_ : scratch;
  const ssize_t result = recv(descriptor_, room.data(), room.size(), 0);
  if (result < 0 && (errno == EAGAIN || errno == EINTR)) return false;
  if (result < 0) Break(std::generic_category().message(errno));
  if (result == 0) Break("the other side closed the connection");
  const std::string_view received(room.data(), result);
  if (reads_in_place) {
    unfilled_ = unfilled_.subspan(received.size());
    FinishFields();
  } else if (tls_) {
    Decrypt(received);
  } else {
    Consume(received);
  }
  return received.size() == room.size();
}

void PacketSocket::Decrypt(std::string_view bytes) {
  std::unique_lock lock(mutex_);
  tls_->Feed(bytes);
  Encrypt();
  Flush();
  std::array<char, kReadBytes> plain;
  while (tls_->Handshake()) {
    const std::optional<size_t> size = tls_->Read(plain);
    if (!size) Break("the other side closed the connection");
    if (*size == 0) return;
    lock.unlock();
    Consume({plain.data(), *size});
    lock.lock();
  }
}

void PacketSocket::Consume(std::string_view bytes) {
  while (!bytes.empty()) {
    const size_t count = bytes.copy(unfilled_.data(), unfilled_.size());
    bytes.remove_prefix(count);
    unfilled_ = unfilled_.subspan(count);
    FinishFields();
  }
}

// Moves on to the next field that lacks bytes.
void PacketSocket::FinishFields() {
  while (unfilled_.empty()) {
    if (field_ == Field::kHeader) {
      BeginHead();
    } else if (field_ == Field::kHead && header_.body_bytes != kNoBody) {
      field_ = Field::kBody;
      body_ = std::make_shared<Buffer>(header_.body_bytes);
      unfilled_ = {body_->as(), body_->size()};
    } else {
      FinishPacket();
    }
  }
}

void PacketSocket::BeginHead() {
  constexpr uint64_t kLargestField = uint64_t{1} << 34;
  const bool has_body = header_.body_bytes != kNoBody;
  if (awaited_token_ && (header_.kind != TaggedPacket::Kind::kToken || has_body ||
                         header_.head_bytes != awaited_token_->size())) {
    Break("the token is missing or wrong");
  }
  if (header_.head_bytes > kLargestField || (has_body && header_.body_bytes > kLargestField)) {
    Break("a packet is malformed");
  }
  field_ = Field::kHead;
  head_.resize(header_.head_bytes);
  unfilled_ = head_;
}

void PacketSocket::FinishPacket() {
  TaggedPacket tagged{header_.kind, header_.stream, {std::exchange(head_, {}), std::move(body_)}};
  field_ = Field::kHeader;
  unfilled_ = RawBytes(header_);
  if (!awaited_token_) return callbacks_.on_packet(std::move(tagged));
  if (!MatchesSecret(tagged.packet.head, *awaited_token_)) Break("the token is missing or wrong");
  awaited_token_.reset();
}

}  // namespace tammar::internal
