// Connections through shared memory: their rings, and the handshake that hands them over.

#include <tests/support/Mailbox.h>
#include <tests/support/Seeds.h>
#include <transport/Context.h>
#include <transport/Error.h>
#include <transport/LocalConnection.h>
#include <transport/Ring.h>
#include <transport/Socket.h>

#include <gtest/gtest.h>

#include <cstring>
#include <random>
#include <sys/socket.h>
#include <sys/un.h>

namespace jcl::transport {
namespace {

using namespace std::chrono_literals;
using Texts = std::vector<std::string>;

Bytes bytesIn(const std::string& text) {
    return std::as_bytes(std::span(text));
}

Texts textsOf(std::span<const Bytes> parts) {
    Texts texts;
    for (const Bytes part : parts)
        texts.emplace_back(reinterpret_cast<const char*>(part.data()), part.size());
    return texts;
}

class Rings : public testing::Test {
protected:
    std::optional<LocalConnection> open(const Key& given, const std::string& name) {
        return LocalConnection::open(context, listener.address(), given, {name, true, 1}, 30s);
    }

    void start(Stripe& stripe) {
        stripe.start([this](const Message& message) { messages.put(textsOf(message.parts)); },
                     [this](Event event) { events.put(event); });
    }

    Context context{1};
    const Key key = Key::generate();
    test::Mailbox<Texts> messages;
    test::Mailbox<Event> events;
    test::Mailbox<LocalConnection> accepted;
    const LocalListener listener{
        context, [this](const std::string&) { return key; },
        [this](const std::string&, LocalConnection connection) { accepted.put(std::move(connection)); }};
};

TEST_F(Rings, CarryAnyMessagesInOrderToAReaderThatStartsLate) {
    for (const unsigned seed : test::seeds(4)) {
        std::mt19937 random(seed);
        const LocalConnection near = open(key, std::to_string(seed)).value();
        const LocalConnection far = accepted.take();
        const bool bulk = seed % 2 == 0;
        Stripe& writer = bulk ? *near.stripes[0] : *near.control;
        start(writer);
        std::vector<Texts> sent(40);
        for (Texts& message : sent) {
            for (std::size_t parts = 1 + (random() % 2); message.size() < parts;)
                message.emplace_back(random() % (Socket::maxBulkBytes >> (random() % 21)), static_cast<char>(random()));
            if (message.size() == 1)
                writer.send(std::array{bytesIn(message[0])});
            else
                writer.send(std::array{bytesIn(message[0])}, {bytesIn(message[1]), std::make_shared<int>()});
        }
        start(bulk ? *far.stripes[0] : *far.control);
        for (const Texts& message : sent)
            ASSERT_TRUE(messages.take() == message) << "seed " << seed;
    }
}

TEST_F(Rings, LeaveMessagesToAPollerAndThenToTheReactorAgain) {
    const LocalConnection near = open(key, "one").value();
    const LocalConnection far = accepted.take();
    far.control->beginPolling();
    start(*far.control);
    near.control->send(std::array{bytesIn("first")});
    near.control->send(std::array{bytesIn("second")});
    while (!far.control->poll()) {
    }
    EXPECT_EQ(messages.take(), Texts{"first"});
    EXPECT_TRUE(messages.empty());
    far.control->endPolling();
    EXPECT_EQ(messages.take(), Texts{"second"});
    near.control->close();
    EXPECT_EQ(events.take(), Event::Lost);
}

TEST_F(Rings, AreHandedOverOnlyForTheKeyAndOnceForEachName) {
    EXPECT_FALSE(open(Key::generate(), "one"));
    EXPECT_TRUE(accepted.empty());
    EXPECT_TRUE(open(key, "one"));
    accepted.take();
    EXPECT_FALSE(open(key, "one"));
    EXPECT_FALSE(LocalConnection::open(context, "jcl/another machine/1/2", key, {"two"}, 30s));
    EXPECT_TRUE(accepted.empty());
}

TEST_F(Rings, AreNotHandedToAListenerWithoutTheKey) {
    const std::string address = listener.address() + "-stranger";
    const Descriptor stranger(socket(AF_UNIX, SOCK_SEQPACKET, 0));
    sockaddr_un name{.sun_family = AF_UNIX, .sun_path = {}};
    const std::size_t length = offsetof(sockaddr_un, sun_path) + 1 + address.copy(&name.sun_path[1], address.size());
    ASSERT_EQ(bind(stranger.get(), reinterpret_cast<sockaddr*>(&name), length), 0);
    ASSERT_EQ(listen(stranger.get(), 1), 0);
    const std::jthread caller([&] { EXPECT_FALSE(LocalConnection::open(context, address, key, {"one"}, 30s)); });

    const Descriptor call(accept(stranger.get(), nullptr, nullptr));
    std::array<char, 256> bytes{};
    ASSERT_GT(recv(call.get(), bytes.data(), bytes.size(), 0), 32);
    send(call.get(), bytes.data(), 32, 0); // the caller's own proof
    EXPECT_EQ(recv(call.get(), bytes.data(), bytes.size(), 0), 0);
}

TEST(RingWriters, WakeTheirReaderOnlyForNewBytes) {
    Ring::Header header{};
    std::array<std::byte, 128> data{};
    RingWriter writer({&header, data.data(), data.size() / 2});
    RingWriter::Owners released;
    header.readerSleeps = 1;
    EXPECT_FALSE(writer.flush(released));
    writer.add({bytesIn("a"), {}}, true);
    EXPECT_TRUE(writer.flush(released));
    header.readerSleeps = 1;
    EXPECT_FALSE(writer.flush(released));
}

TEST(RingReaders, RefuseWhatNoWriterWouldStore) {
    constexpr std::size_t capacity = 256;
    const auto read = [](std::uint64_t written, std::uint64_t word, std::size_t mostBytes = 1000) {
        Ring::Header header{written, 0, 0, 0};
        std::vector<std::uint64_t> words(2 * capacity / sizeof word, word);
        RingReader reader({&header, reinterpret_cast<std::byte*>(words.data()), capacity}, mostBytes);
        return reader.next().size();
    };
    EXPECT_EQ(read(16, Ring::endsMessage | 8), 1U);
    EXPECT_THROW(read(capacity + 8, Ring::endsMessage | 8), Error); // more than it holds
    EXPECT_THROW(read(8, Ring::endsMessage | 8), Error);            // a record that is not all written
    EXPECT_THROW(read(capacity, Ring::endsMessage | 200), Error);   // too large a record
    EXPECT_THROW(read(16, std::uint64_t{1} << 40), Error);          // an unknown flag
    EXPECT_THROW(read(capacity, Ring::endsPart), Error);            // too many parts
    EXPECT_THROW(read(capacity, 8, 64), Error);                     // too large a message
}

} // namespace
} // namespace jcl::transport
