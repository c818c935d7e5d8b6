#include <jcl/jcl.h>
#include <jcl/launch/LocalCluster.h>
#include <jcl/protocol/Wire.h>
#include <jcl/system/Cores.h>
#include <tests/support/Eventually.h>
#include <tests/support/Executors.h>
#include <tests/support/Expect.h>
#include <tests/support/HeldPort.h>
#include <tests/support/Mailbox.h>
#include <tests/support/RunCommand.h>
#include <tests/support/Vendors.h>
#include <transport/Context.h>
#include <transport/Socket.h>

#include <Poco/Net/ServerSocket.h>

#include <array>
#include <csignal>
#include <list>
#include <numeric>
#include <thread>

namespace jcl::test {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

class Workers : public testing::Test {
protected:
    [[nodiscard]] Job job(const std::string& kernel, const Buffer<std::uint8_t>& data) const {
        return Job(_program.kernel(kernel)).range(data.size()).args(inOut(data, slice())).balance(even());
    }

    void expectWorks(const Grid& grid, std::size_t size) const {
        std::vector<std::uint8_t> bytes(size);
        std::ranges::generate(bytes, [i = 0U]() mutable { return ++i % 251; });
        const Buffer<std::uint8_t> data(bytes);
        grid.submit(job("addOne", data));
        std::ranges::for_each(bytes, [](std::uint8_t& byte) { ++byte; });
        EXPECT_TRUE(data.read() == bytes) << size;
    }

    launch::LocalCluster cluster;
    const TempFolder folder;

private:
    const Program _program = Program::fromSource(R"(
        kernel void addOne(global uchar* data) { ++data[get_global_id(0)]; }
        kernel void say(global uchar* data) { printf("item %d\n", (int)get_global_id(0)); })");
};

TEST_F(Workers, CarryEverySizeInTheClearAndEncryptedBesideLocalDevices) {
    const std::string address = cluster.add().address();
    for (const char* encrypt : {"network", "all"}) {
        const Grid grid = Grid::connect({address, "local"}, cluster.options().set("encrypt", encrypt));
        EXPECT_EQ(grid.devices().at(0).worker(), address);
        EXPECT_EQ(grid.devices().at(1).worker(), "local");
        for (const std::size_t size : {2, 32768, 32770, (9 << 20) + 1})
            expectWorks(grid, size);
    }
}

TEST_F(Workers, ServeADeviceWithMemoryOfItsOwn) {
    const Vendors vendors(false, true);
    cluster.add({.environment = {{"OCL_ICD_VENDORS", vendors.path()}}});
    const Grid grid = Grid::open(cluster.options());
    expectWorks(grid, 100);
    std::vector<std::uint8_t> bytes(5 << 20, 7);
    const Buffer<std::uint8_t> data(bytes);
    grid.submit(job("addOne", data).range(1).arg(0, data));
    bytes[0] = 8;
    EXPECT_TRUE(data.read() == bytes);
}

TEST_F(Workers, CarryABufferOfMoreThanTwoGibibytes) {
    cluster.add();
    const Grid grid = Grid::open(cluster.options());
    constexpr std::size_t step = 1 << 20;
    Buffer<std::uint8_t> data((std::size_t{1} << 31) + 1);
    data.write(std::array<std::uint8_t, 1>{5}, data.size() - 1);
    const Kernel mark =
        Program::fromSource("kernel void k(global uchar* data) { ++data[get_global_id(0) << 20]; }").kernel("k");
    grid.submit(Job(mark).range(2049).group(1).args(inOut(data, slice(step))));
    data.sync();
    std::array<std::uint8_t, 2> pair{};
    for (std::size_t at = step; at < data.size(); at += step) {
        data.read(pair, at - 1);
        ASSERT_THAT(pair, testing::ElementsAre(0, at + 1 == data.size() ? 6 : 1));
    }
    expectWorks(grid, 10);
}

TEST_F(Workers, PrintOnTheClientsOutputAndCacheWhatTheyBuild) {
    cluster.add({.arguments = {"--cache=" + folder.path().string()}});
    const Grid grid = Grid::open(cluster.options());
    const auto cached = [&] {
        return std::distance(std::filesystem::directory_iterator(folder.path() / "programs"), {});
    };
    const auto before = cached();
    testing::internal::CaptureStdout();
    grid.submit(job("say", Buffer<std::uint8_t>(3)).offset(2).range(1)).get();
    EXPECT_EQ(testing::internal::GetCapturedStdout(), "item 2\n");
    EXPECT_EQ(cached(), before + 1);
}

TEST_F(Workers, EndTheExecutorOfAClientThatLeaves) {
    const launch::WorkerProcess& worker = cluster.add();
    const int first = executorsOf(worker).at(0);
    expectWorks(Grid::open(cluster.options()), 10);
    EXPECT_TRUE(eventually([&] { return kill(first, 0) != 0; }));
}

TEST_F(Workers, OfOneCoreStartTheNextExecutorOnceTheyHaveNoClient) {
    const launch::WorkerProcess& worker = cluster.add({.cores = {system::allowedCores().front()}});
    const std::vector<int> first = executorsOf(worker);
    std::vector<int> served;
    {
        const Grid grid = Grid::open(cluster.options());
        expectWorks(grid, 10);
        EXPECT_EQ(executorsOf(worker), first);
        const Grid second = Grid::open(cluster.options());
        expectWorks(second, 10);
        served = executorsOf(worker);
        EXPECT_EQ(served.size(), 2);
    }
    const auto hasSpare = [&] {
        return std::ranges::any_of(executorsOf(worker), [&](int id) { return std::ranges::count(served, id) == 0; });
    };
    EXPECT_TRUE(eventually(hasSpare));
}

TEST_F(Workers, EndTheExecutorOfAClientThatLeavesBeforeItConnects) {
    const launch::WorkerProcess& worker = cluster.add();
    const int first = executorsOf(worker).at(0);
    transport::Context context(0);
    Mailbox<protocol::Message> answers;
    transport::Socket socket(context, transport::Socket::Kind::Dealer);
    socket.connect(transport::Address::parse(worker.address(), 0), transport::Key::load(cluster.keyFile()),
                   transport::Protection::Encrypted);
    socket.start([&](const transport::Message& message) { answers.put(protocol::decode(message.parts[0])); });
    socket.send(protocol::encode(protocol::Admit()));
    ASSERT_TRUE(std::holds_alternative<protocol::Ticket>(answers.take()));
    expectWorks(Grid::open(cluster.options()), 10);
    EXPECT_EQ(kill(first, 0), 0) << "another client has left, but not this one";
    socket.close();
    EXPECT_TRUE(eventually([&] { return kill(first, 0) != 0; }, 15s)); // half of its wait for a client that stays
}

TEST_F(Workers, IgnoreALaterChangeToTheirConfiguration) {
    const TempFolder configuration;
    cluster.add({.environment = {{"XDG_CONFIG_HOME", configuration.path()}}});
    configuration.write("jcl/jcl.conf", "mistyped = 1\n");
    for (int client = 0; client < 3; ++client)
        expectWorks(Grid::open(cluster.options()), 10);
}

TEST_F(Workers, RefuseAnotherKey) {
    const std::string address = cluster.add().address();
    const launch::LocalCluster other;
    EXPECT_ERROR(Grid::connect({address}, other.options()), ConnectionError, "worker " + address + ": it refused");
    EXPECT_ERROR(Grid::connect({address}, Options().set("key-file", folder.path() / "none")), SettingsError,
                 "is missing");
}

TEST_F(Workers, ThatEndDuringTheHandshakeAreAbsentWhateverTheirKey) {
    const HeldPort port;
    Poco::Net::ServerSocket listener;
    listener.bind(Poco::Net::SocketAddress(port.address()), true, false);
    listener.listen();
    const std::jthread worker([&] {
        if (!listener.poll(Poco::Timespan(10, 0), Poco::Net::Socket::SELECT_READ))
            return;
        const Poco::Net::StreamSocket accepted = listener.acceptConnection();
        listener.close();
    });
    EXPECT_ERROR(Grid::connect({port.address()}, cluster.options()), ConnectionError,
                 port.address() + ": no worker answered");
}

TEST_F(Workers, OfAnotherVersionOrAbsentAreNamed) {
    transport::Context context(0);
    transport::Socket newer(context, transport::Socket::Kind::Router);
    const HeldPort port;
    const std::string address = port.address();
    newer.listen("127.0.0.1", {port.number(), port.number()}, transport::Key::load(cluster.keyFile()),
                 transport::Protection::Encrypted);
    std::vector<std::byte> answer = protocol::encode(protocol::Refusal());
    answer[4] = std::byte{200};
    newer.start([&](const transport::Message& message) {
        newer.send(std::array<transport::Bytes, 2>{message.parts[0], answer});
    });
    EXPECT_ERROR(Grid::connect({address}, cluster.options()), ConnectionError,
                 address + ": it speaks protocol version 200");
    const HeldPort none;
    EXPECT_ERROR(Grid::connect({none.address()}, cluster.options()), ConnectionError,
                 none.address() + ": no worker answered");
}

TEST_F(Workers, AnswerNonsenseAndLive) {
    const std::string address = cluster.add().address();
    transport::Context context(0);
    Mailbox<protocol::Message> answers;
    transport::Socket client(context, transport::Socket::Kind::Dealer);
    client.connect(transport::Address::parse(address, 0), transport::Key::load(cluster.keyFile()),
                   transport::Protection::Encrypted);
    client.start([&](const transport::Message& message) { answers.put(protocol::decode(message.parts[0])); });
    for (const auto& request :
         {std::vector<std::byte>(3), protocol::encode(protocol::Admit{1}), protocol::encode(protocol::Batch())}) {
        client.send(request);
        EXPECT_TRUE(std::holds_alternative<protocol::Refusal>(answers.take()));
    }
    expectWorks(Grid::open(cluster.options()), 10);
}

TEST_F(Workers, RefuseMoreInstructionsThanMayBeQueued) {
    const std::string address = cluster.add().address();
    transport::Context context(0);
    Mailbox<protocol::Message> answers;
    std::list<transport::Socket> sockets;
    const auto call = [&](const transport::Address& to, const transport::Key& key) {
        transport::Socket& socket = sockets.emplace_back(context, transport::Socket::Kind::Dealer);
        socket.connect(to, key, transport::Protection::Encrypted);
        socket.start([&](const transport::Message& message) { answers.put(protocol::decode(message.parts[0])); });
    };
    const auto ask = [&](const protocol::Message& question) {
        sockets.back().send(protocol::encode(question));
        return answers.take();
    };
    call(transport::Address::parse(address, 0), transport::Key::load(cluster.keyFile()));
    const auto ticket = std::get<protocol::Ticket>(ask(protocol::Admit()));
    call({"127.0.0.1", ticket.port}, transport::Key(ticket.secret));
    ask(protocol::Hello());
    protocol::Batch batch;
    batch.instructions.resize((1 << 20) + 1, {{1}, {}, {}, protocol::Release()});
    EXPECT_THAT(std::get<protocol::Refusal>(ask(std::move(batch))).reason, HasSubstr("1048576 instructions queued"));
}

TEST_F(Workers, SayWhyTheyCannotStart) {
    const std::string taken = cluster.add().address();
    const Vendors none(false, false);
    const auto errorOf = [&](const std::string& flag, const std::map<std::string, std::string>& environment = {}) {
        std::map<std::string, std::string> all{{"JCL_LISTEN", "127.0.0.1:0"}, {"JCL_KEY_FILE", cluster.keyFile()}};
        for (const auto& [name, value] : environment)
            all[name] = value;
        const CommandResult result = runCommand({JCL_BIN_DIR "/jcl-worker", flag}, all);
        EXPECT_NE(result.status, 0);
        return result.err;
    };
    EXPECT_THAT(errorOf("--listen=" + taken), HasSubstr("cannot listen on " + taken));
    EXPECT_THAT(errorOf("--listen=0.0.0.0:0", {{"JCL_KEY_FILE", folder.path() / "key"}}), HasSubstr("jcl keygen"));
    EXPECT_THAT(errorOf("--nice=0", {{"OCL_ICD_VENDORS", none.path()}}), HasSubstr("pocl-opencl-icd"));
    EXPECT_THAT(errorOf("--devices=gpu"), HasSubstr("no device passes the filter"));
    EXPECT_THAT(errorOf("--ports=9-1"), HasSubstr("--ports"));
    EXPECT_THAT(errorOf("--nic=1"), HasSubstr("--nic"));
    EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
}

} // namespace
} // namespace jcl::test
