#include "net/network.h"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <system_error>

#include "core/error.h"
#include "net/multiplexer.h"

namespace tammar::internal {
namespace {

[[noreturn]] void FailOnSocket(std::string_view action) {
  Fail(Fault::kIo, "cannot ", action, ": ", std::generic_category().message(errno));
}

int NewSocket(const addrinfo& address) {
  const int descriptor = socket(address.ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  if (descriptor < 0) FailOnSocket("open a socket");
  return descriptor;
}

void GiveUpOnSilence(int descriptor) {
  const int seconds_between_probes = 3;
  const int max_milliseconds = 8000;
  setsockopt(descriptor, IPPROTO_TCP, TCP_KEEPIDLE, &seconds_between_probes, sizeof(int));
  setsockopt(descriptor, IPPROTO_TCP, TCP_KEEPINTVL, &seconds_between_probes, sizeof(int));
  setsockopt(descriptor, IPPROTO_TCP, TCP_USER_TIMEOUT, &max_milliseconds, sizeof(int));
}

// A stream that could not be opened.
class DeadStream final : public PacketStream {
 public:
  void Send(std::vector<Packet> /*packets*/) override {}
  void End(std::string /*reason*/) override {}
};

}  // namespace

class Network::State : public std::enable_shared_from_this<State> {
 public:
  State(const Credentials& credentials, bool gives_up_on_silence)
      : token_(credentials.token), gives_up_on_silence_(gives_up_on_silence) {
    if (!credentials.certificate.empty()) {
      identity_.emplace(credentials.certificate, credentials.private_key);
    }
  }
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() {
    if (listener_ >= 0) {
      loop_->Forget(listener_);
      close(listener_);
    }
    for (const auto& [address, weak] : peers_) {
      if (const auto peer = weak.lock()) peer->Abandon();
    }
  }

  EventLoop& loop() const { return *loop_; }

  std::string Listen(const std::string& host, Acceptor accept) {
    accept_ = std::move(accept);
    const Addresses address = [&] {
      try {
        return ResolveHost(host, "0");
      } catch (const NetworkError& error) {
        Fail(Fault::kIo, "cannot listen on ", host, ": ", error.what());
      }
    }();
    listener_ = NewSocket(*address);
    const int bound = bind(listener_, address->ai_addr, address->ai_addrlen);
    if (bound != 0) FailOnSocket("listen on " + host);
    const int listening = listen(listener_, SOMAXCONN);
    if (listening != 0) FailOnSocket("listen on " + host);
    sockaddr_storage own{};
    socklen_t size = sizeof own;
    getsockname(listener_, reinterpret_cast<sockaddr*>(&own), &size);
    WatchListener();
    const bool is_ipv6 = host.find(':') != std::string::npos;
    return Cat(is_ipv6 ? Cat('[', host, ']') : host, ':', PortOf(own));
  }

  std::shared_ptr<PacketStream> Open(const std::string& address, const Packet& first,
                                     const StreamCallbacks& callbacks) {
    std::string failure;
    try {
      return PeerAt(address)->Open(first, callbacks);
    } catch (const std::exception& error) {
      failure = error.what();
    }
    loop_->After({}, [on_end = callbacks.on_end, failure] { on_end(failure); });
    return std::make_shared<DeadStream>();
  }

 private:
  // Both families of addresses keep the port at the same place.
  static int PortOf(const sockaddr_storage& address) {
    return ntohs(reinterpret_cast<const sockaddr_in&>(address).sin_port);
  }

  void WatchListener() {
    loop_->Watch(listener_, [weak = weak_from_this()] {
      if (const auto self = weak.lock()) self->AcceptCaller();
    });
  }

  void AcceptCaller() {
    const int descriptor = accept4(listener_, nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (descriptor < 0 && (errno == EMFILE || errno == ENFILE)) return PauseListener();
    if (descriptor < 0) return;
    try {
      const std::scoped_lock lock(mutex_);
      std::erase_if(peers_, [](const auto& entry) { return entry.second.expired(); });
      AddPeer(Cat("caller ", descriptor), Wrap(descriptor, /*has_dialled=*/false), accept_);
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the caller will try again.
    }
  }

  // Called when the process has no descriptor to spare. The caller stays in the kernel's queue, so
  // the loop would spin unless it stopped watching for a while.
  void PauseListener() {
    constexpr std::chrono::milliseconds kPause{100};
    loop_->Forget(listener_);
    loop_->After(kPause, [weak = weak_from_this()] {
      if (const auto self = weak.lock()) self->WatchListener();
    });
  }

  std::shared_ptr<Multiplexer> PeerAt(const std::string& address) {
    const std::scoped_lock lock(mutex_);
    if (auto known = peers_[address].lock()) return known;
    const size_t colon = address.rfind(':');
    if (colon == std::string::npos) Fail(Fault::kIo, "an address needs a port");
    const std::string host =
        address.starts_with('[') ? address.substr(1, colon - 2) : address.substr(0, colon);
    const Addresses target = ResolveHost(host, address.substr(colon + 1));
    const int descriptor = NewSocket(*target);
    const std::shared_ptr<PacketSocket> connection = Wrap(descriptor, /*has_dialled=*/true);
    const int result = connect(descriptor, target->ai_addr, target->ai_addrlen);
    if (result != 0 && errno != EINPROGRESS) FailOnSocket("reach " + address);
    std::shared_ptr<Multiplexer> peer = AddPeer(address, connection, nullptr);
    connection->Send({{TaggedPacket::Kind::kToken, 0, {token_}}});
    return peer;
  }

  std::shared_ptr<PacketSocket> Wrap(int descriptor, bool has_dialled) const {
    const int on = 1;
    setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    setsockopt(descriptor, SOL_SOCKET, SO_KEEPALIVE, &on, sizeof on);
    if (has_dialled && gives_up_on_silence_) GiveUpOnSilence(descriptor);
    using Text = std::optional<std::string>;
    std::optional<TlsSession> tls;
    if (identity_) tls.emplace(*identity_, has_dialled ? Text("tammar") : std::nullopt);
    return std::make_shared<PacketSocket>(loop_, descriptor, std::move(tls),
                                          has_dialled ? std::nullopt : Text(token_));
  }

  std::shared_ptr<Multiplexer> AddPeer(const std::string& name,
                                       const std::shared_ptr<PacketSocket>& connection,
                                       Acceptor accept) {
    const auto peer = std::make_shared<Multiplexer>(connection, std::move(accept));
    peer->Start();
    peers_[name] = peer;
    return peer;
  }

  const std::string token_;
  const bool gives_up_on_silence_;
  std::optional<TlsIdentity> identity_;
  const std::shared_ptr<EventLoop> loop_ = std::make_shared<EventLoop>();
  int listener_ = -1;
  Acceptor accept_;
  std::mutex mutex_;
  std::map<std::string, std::weak_ptr<Multiplexer>> peers_;
};

Network::Network(const Credentials& credentials, bool gives_up_on_silence)
    : state_(std::make_shared<State>(credentials, gives_up_on_silence)) {}

Network::~Network() = default;

EventLoop& Network::loop() const { return state_->loop(); }

std::string Network::Listen(const std::string& host, Acceptor accept) {
  return state_->Listen(host, std::move(accept));
}

std::shared_ptr<PacketStream> Network::Open(const std::string& address, const Packet& first,
                                            const StreamCallbacks& callbacks) {
  return state_->Open(address, first, callbacks);
}

}  // namespace tammar::internal
