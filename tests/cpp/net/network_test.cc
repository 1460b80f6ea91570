#include "net/network.h"

#include <gtest/gtest.h>

#include <random>

#include "cluster/blocking_queue.h"
#include "core/error.h"

namespace tammar::internal {
namespace {

constexpr std::chrono::seconds kTimeout{20};

// Sends every packet back, and refuses a stream that asks for it.
class Echo : public testing::Test {
 protected:
  std::string Listen() {
    return server_.Listen("127.0.0.1", [this](const auto& stream, const Packet& first) {
      ++accepted_;
      if (first.head == "refuse") Fail(Fault::kIo, "as asked");
      return StreamCallbacks{
          .on_packet = [stream](const Packet& packet) { stream->Send({packet}); }};
    });
  }

  // The end of a stream comes as a packet that holds the reason.
  static StreamCallbacks Into(const std::shared_ptr<BlockingQueue<Packet>>& queue) {
    return {.on_packet = [queue](Packet packet) { queue->Post(std::move(packet)); },
            .on_end = [queue](const std::string& reason) { queue->Post({"end: " + reason}); }};
  }

  std::string FirstAnswer(Network& client, const std::string& address, const std::string& first) {
    const auto answers = std::make_shared<BlockingQueue<Packet>>();
    client.Open(address, {first}, Into(answers))->Send({{"hello"}});
    return answers->Take(kTimeout).value().head;
  }

  std::atomic<int> accepted_ = 0;
  Network server_{{.token = "secret"}};
};

std::string_view BodyOf(const Packet& packet) {
  return packet.body ? std::string_view(packet.body->as(), packet.body->size()) : "no body";
}

TEST_F(Echo, KeepsEachStreamsPacketsWholeAndInOrder) {
  const std::string address = Listen();
  Network client({.token = "secret"});
  std::mt19937_64 random(1);
  struct Conversation {
    std::shared_ptr<BlockingQueue<Packet>> answers = std::make_shared<BlockingQueue<Packet>>();
    std::shared_ptr<PacketStream> stream;
    std::vector<Packet> sent;
  };
  std::vector<Conversation> conversations(5);
  for (Conversation& each : conversations) {
    each.stream = client.Open(address, {}, Into(each.answers));
  }
  for (int i = 0; i < 400; ++i) {
    Packet packet{std::string(random() % 100, static_cast<char>(i))};
    if (i % 3 != 0) {
      const auto body = std::make_shared<Buffer>(random() % (size_t{1} << (i % 23)));
      std::fill_n(body->as(), body->size(), static_cast<char>(i));
      packet.body = body;
    }
    Conversation& chosen = conversations[random() % conversations.size()];
    chosen.stream->Send({packet});
    chosen.sent.push_back(packet);
  }
  for (const Conversation& each : conversations) {
    for (const Packet& sent : each.sent) {
      const Packet answer = each.answers->Take(kTimeout).value();
      ASSERT_EQ(answer.head, sent.head);
      ASSERT_TRUE(BodyOf(answer) == BodyOf(sent));
    }
  }
}

TEST_F(Echo, ARefusedStreamHearsWhyAndLeavesTheOthersAlone) {
  const std::string address = Listen();
  Network client({.token = "secret"});
  EXPECT_EQ(FirstAnswer(client, address, "refuse"), "end: as asked");
  EXPECT_EQ(FirstAnswer(client, address, ""), "hello");
}

TEST_F(Echo, ACallerWithoutTheTokenIsDroppedUnheard) {
  const std::string address = Listen();
  for (const char* token : {"", "secreT", "secret2"}) {
    Network client({.token = token});
    EXPECT_TRUE(FirstAnswer(client, address, "").starts_with("end: "));
  }
  EXPECT_EQ(accepted_, 0);
}

TEST_F(Echo, OtherBytesCloseOnlyTheirConnection) {
  const std::string address = Listen();
  std::mt19937_64 random(1);
  for (int trial = 0; trial < 50; ++trial) {
    Socket socket("127.0.0.1", std::stoi(address.substr(address.find(':') + 1)));
    std::string bytes(24 + random() % 100, '\0');
    for (char& byte : bytes) byte = static_cast<char>(random());
    socket.Send(bytes, kTimeout);
    EXPECT_EQ(socket.Receive(bytes, kTimeout), 0U);
  }
  Network client({.token = "secret"});
  EXPECT_EQ(FirstAnswer(client, address, ""), "hello");
}

TEST_F(Echo, AStreamToAClosedPortEnds) {
  std::string address;
  {
    Network gone({.token = "secret"});
    address = gone.Listen("127.0.0.1", nullptr);
  }
  EXPECT_TRUE(FirstAnswer(server_, address, "").starts_with("end: "));
}

TEST(Network, RefusesACertificateThatIsNone) {
  EXPECT_THROW(Network({.token = "secret", .certificate = "text"}), Error);
}

}  // namespace
}  // namespace tammar::internal
