#include <tests/support/Expect.h>
#include <tests/support/Mailbox.h>
#include <transport/Context.h>
#include <transport/Error.h>
#include <transport/PeerChannels.h>

#include <cstring>
#include <random>

namespace jcl::transport {
namespace {

const std::string loopback = "127.0.0.1";

/// A socket whose messages and events the test can wait for.
struct End {
    explicit End(Context& context) : socket(context, Socket::Kind::Dealer) {}

    void start() {
        socket.start(
            [this](const Message& message) {
                messages.put({reinterpret_cast<const char*>(message.parts[0].data()), message.parts[0].size()});
            },
            [this](Event event) { events.put(event); });
    }
    void connect(std::uint16_t port, const Key& key, Protection protection) {
        socket.connect({loopback, port}, key, protection);
        start();
    }
    void send(std::string_view text) { socket.send(std::as_bytes(std::span(text))); }

    test::Mailbox<std::string> messages;
    test::Mailbox<Event> events;
    Socket socket;
};

class Sockets : public testing::TestWithParam<Protection> {
protected:
    Sockets() { server.start(); }

    Context context{0};
    const Key key = Key::generate();
    End server{context};
    const std::uint16_t port = server.socket.listen(loopback, {}, key, GetParam());
};

TEST_P(Sockets, AdmitOnlyTheKeyAndDoNotTakeAStrangerForThePeer) {
    End client(context);
    client.connect(port, key, GetParam());
    client.send("first");
    EXPECT_EQ(server.messages.take(), "first");
    {
        End stranger(context);
        stranger.connect(port, Key::generate(), GetParam());
        stranger.send("stranger");
        EXPECT_NE(stranger.events.take(), Event::Established);
    }
    client.send("second");
    EXPECT_EQ(server.messages.take(), "second");
    server.send("answer");
    EXPECT_EQ(client.messages.take(), "answer");
    while (!server.events.empty())
        EXPECT_NE(server.events.take(), Event::Lost);

    client.socket.close();
    while (server.events.take() != Event::Lost) {
    }
}

TEST_P(Sockets, LetAPasswordWorkOnceAndAKeyAlways) {
    End first(context);
    first.connect(port, key, GetParam());
    ASSERT_EQ(first.events.take(), Event::Established);
    End second(context);
    second.connect(port, key, GetParam());
    EXPECT_EQ(second.events.take() == Event::Established, GetParam() == Protection::Encrypted);
}

TEST_P(Sockets, DropNothingForAReaderThatStalls) {
    End client(context);
    client.socket.connect({loopback, port}, key, GetParam());
    client.send("hello");
    server.messages.take();
    for (int i = 0; i < 10000; ++i)
        server.send(std::to_string(i));
    client.start();
    for (int i = 0; i < 10000; ++i)
        ASSERT_EQ(client.messages.take(), std::to_string(i));
}

TEST_P(Sockets, NameAPortThatIsTaken) {
    Socket other(context, Socket::Kind::Dealer);
    EXPECT_ERROR(other.listen(loopback, {port, port}, key, GetParam()), Error, std::to_string(port));
}

class Bulk : public testing::TestWithParam<Protection> {
protected:
    static std::vector<std::byte> noise(std::size_t size) {
        std::vector<std::byte> bytes(size);
        std::ranges::generate(bytes,
                              [random = std::minstd_rand(size)]() mutable { return static_cast<std::byte>(random()); });
        return bytes;
    }
    static BulkChannel::Source from(Bytes bytes) {
        return [bytes](std::uint64_t offset, std::size_t size) { return Frame{bytes.subspan(offset, size), {}}; };
    }
    static BulkChannel::Sink into(std::span<std::byte> bytes) {
        return [bytes](std::uint64_t offset, Bytes frame) { std::memcpy(&bytes[offset], frame.data(), frame.size()); };
    }
    BulkChannel::Done note() {
        return [this](const std::string& error) { errors.put(error); };
    }

    test::Mailbox<std::string> errors;
    Context context{3};
    const Key key = Key::generate();
    std::vector<std::uint16_t> ports = std::vector<std::uint16_t>(3);
    BulkChannel server{context, BulkChannel::listen(context, loopback, {}, ports, key, GetParam()), 2, [](Event) {}};
    BulkChannel client{context, BulkChannel::connect(context, loopback, ports, key, GetParam()), 2, [](Event) {}};
};

TEST_P(Bulk, CarriesAnySizeBothWaysWhicheverSideIsFirst) {
    constexpr std::size_t frame = BulkChannel::frameBytes;
    std::uint64_t id = 0;
    for (const std::size_t size : {std::size_t{1}, frame - 1, frame, frame + 1, (9 * frame) + 7}) {
        const std::vector<std::byte> sent = noise(size);
        std::vector<std::byte> up(size);
        std::vector<std::byte> down(size);
        client.send(++id, size, from(sent), note());
        server.receive(id, size, into(up), note());
        client.receive(++id, size, into(down), note());
        server.send(id, size, from(sent), note());
        for (int i = 0; i < 4; ++i)
            EXPECT_EQ(errors.take(), "");
        EXPECT_TRUE(up == sent && down == sent) << size;
    }
}

TEST_P(Bulk, EndsOnBothSidesWhenTheSourceFails) {
    std::vector<std::byte> bytes(3 * BulkChannel::frameBytes);
    server.send(1, bytes.size(), [](std::uint64_t, std::size_t) -> Frame { throw std::runtime_error("gone"); }, note());
    client.receive(1, bytes.size(), into(bytes), note());
    EXPECT_EQ(errors.take(), "gone");
    EXPECT_EQ(errors.take(), "gone");
}

TEST_P(Bulk, FailsWaitingAndLaterTransfersWhenClosed) {
    std::vector<std::byte> bytes(10);
    client.receive(1, bytes.size(), into(bytes), note());
    client.close("closed");
    client.send(2, bytes.size(), from(bytes), note());
    EXPECT_EQ(errors.take(), "closed");
    EXPECT_EQ(errors.take(), "closed");
}

class Switchboards : public Bulk {
protected:
    std::unique_ptr<PeerChannels> open(PeerChannels::Peer self) {
        const auto eager = [this, self](PeerChannels::Peer peer, const BulkChannel::EagerMessage& one) {
            news.put(std::to_string(peer) + " to " + std::to_string(self) + ": " + std::to_string(one.bytes.size()) +
                     std::string(one.error));
        };
        const auto lost = [this](PeerChannels::Peer peer) { losses.put(peer); };
        auto board = std::make_unique<PeerChannels>(context, loopback, PortRange(), 2, key, GetParam(),
                                                    PeerChannels::Handlers{eager, lost});
        ids[board.get()] = self;
        return board;
    }

    std::string call(PeerChannels& caller, PeerChannels::Peer peer, const PeerChannels& called, const Key& given,
                     double limit = 10) {
        caller.connect(ids.at(&caller), peer, {loopback, called.ports(), given, GetParam()},
                       std::chrono::duration<double>(limit), note());
        return errors.take();
    }

    std::map<const PeerChannels*, PeerChannels::Peer> ids;
    test::Mailbox<std::string> news;
    test::Mailbox<PeerChannels::Peer> losses;
};

TEST_P(Switchboards, KeepSeveralCallersApartAndCarryBothWays) {
    const std::array boards{open(0), open(1), open(2)};
    ASSERT_EQ(call(*boards[1], 0, *boards[0], key), "");
    ASSERT_EQ(call(*boards[2], 0, *boards[0], key), "");
    ASSERT_EQ(call(*boards[2], 0, *boards[0], key), ""); // as after a call that took too long
    const std::vector<std::byte> sent = noise((3 * BulkChannel::frameBytes) + 1);
    boards[0]->channel(2)->post({1, std::span(sent).first(5)});
    EXPECT_EQ(news.take(), "0 to 2: 5");
    boards[1]->channel(0)->post({2, {}, " and why"});
    EXPECT_EQ(news.take(), "1 to 0: 0 and why");

    std::vector<std::byte> passed(sent.size());
    boards[0]->channel(1)->send(3, sent.size(), from(sent), note());
    boards[1]->channel(0)->receive(3, sent.size(), into(passed), note());
    EXPECT_EQ(errors.take() + errors.take(), "");
    EXPECT_TRUE(passed == sent);
    EXPECT_EQ(boards[1]->channel(2), nullptr);
}

TEST_P(Switchboards, TakeACallBackAfterAFailedCallAndNoticeALoss) {
    const auto first = open(0);
    auto second = open(1);
    EXPECT_THAT(call(*second, 0, *first, Key::generate(), 0.1), testing::HasSubstr("cannot be reached"));
    EXPECT_EQ(first->channel(1), nullptr);
    ASSERT_EQ(call(*first, 1, *second, key), "");

    std::vector<std::byte> bytes(10);
    first->channel(1)->receive(1, bytes.size(), into(bytes), note());
    second.reset();
    EXPECT_EQ(losses.take(), 1U);
    first->disconnect(1, "gone");
    EXPECT_EQ(errors.take(), "gone");
}

INSTANTIATE_TEST_SUITE_P(Both, Switchboards, testing::Values(Protection::Encrypted, Protection::Password));
INSTANTIATE_TEST_SUITE_P(Both, Sockets, testing::Values(Protection::Encrypted, Protection::Password));
INSTANTIATE_TEST_SUITE_P(Both, Bulk, testing::Values(Protection::Encrypted, Protection::Password));

} // namespace
} // namespace jcl::transport
