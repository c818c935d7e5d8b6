// What shows a running grid: jcl status and doctor, a worker's page and metrics, and the trace.

#include <jcl/jcl.h>
#include <jcl/protocol/Wire.h>
#include <tests/support/Eventually.h>
#include <tests/support/NetworkCluster.h>
#include <tests/support/RunCommand.h>
#include <tests/support/Vendors.h>
#include <transport/Context.h>
#include <transport/Socket.h>

#include <Poco/JSON/Parser.h>
#include <Poco/JSON/Query.h>
#include <Poco/Net/HTTPClientSession.h>
#include <Poco/Net/HTTPRequest.h>
#include <Poco/Net/HTTPResponse.h>
#include <gmock/gmock.h>

#include <cerrno>
#include <csignal>

namespace jcl::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class View : public testing::Test {
protected:
    void SetUp() override {
        if (const auto obstacle = Network::obstacleToDropping())
            GTEST_SKIP() << *obstacle;
        // Devices with so little memory get no probes of their links, which would add to the bytes.
        cluster.emplace(std::vector<launch::WorkerSetup>{{.arguments = {"--http", "--memory=64M"}},
                                                         {.arguments = {"--memory=64M"}}});
    }

    [[nodiscard]] CommandResult jcl(std::vector<std::string> words,
                                    std::map<std::string, std::string> environment = {}) const {
        const Options options = cluster->options();
        environment.emplace("JCL_WORKERS", options.values().at("workers"));
        environment.emplace("JCL_KEY_FILE", options.values().at("key-file"));
        words.insert(words.begin(), JCL_BIN_DIR "/jcl");
        return runCommand(words, environment);
    }

    /// Of the first worker's machine: the status, a space, and the body.
    [[nodiscard]] std::string fetch(const std::string& path, const std::string& method = "GET",
                                    const std::string& host = "localhost") const {
        const Namespace::Visit visit = cluster->network().visit(0);
        Poco::Net::HTTPClientSession session("127.0.0.1", 7419);
        Poco::Net::HTTPRequest request(method, path);
        request.setHost(host);
        session.sendRequest(request);
        Poco::Net::HTTPResponse response;
        const std::string body(std::istreambuf_iterator<char>(session.receiveResponse(response)), {});
        return std::to_string(response.getStatus()) + " " + body;
    }

    /// A client of that name, whose job has run on 4 MB.
    [[nodiscard]] static Buffer<int> usedBy(std::string name, const Options& options) {
        char* const own = std::exchange(program_invocation_short_name, name.data());
        const Grid grid = Grid::open(options);
        program_invocation_short_name = own;
        const Buffer<int> x(std::vector<int>(1'000'000, 1));
        const Program program = Program::fromSource("kernel void twice(global int* x) { x[get_global_id(0)] *= 2; }");
        grid.submit(Job(program.kernel("twice")).range(x.size()).args(inOut(x, slice())).balance(even()));
        EXPECT_EQ(x.read().back(), 2);
        return x;
    }

    std::optional<NetworkCluster> cluster;
    TempFolder folder;
};

TEST_F(View, StatusShowsClientsUntilTheyLeave) {
    std::optional client = usedBy("mine\x1b[2J", cluster->options());
    CommandResult result = jcl({"status"});
    EXPECT_EQ(result.status, 0);
    EXPECT_THAT(result.out, testing::ContainsRegex(R"(mine\?\[2J \([0-9]+\).*10.74.20.2:7420 .* twice )"));
    const Poco::JSON::Query busy(Poco::JSON::Parser().parse(jcl({"status", "--json"}).out));
    for (const char* key : {"bytes_in", "bytes_out", "used_bytes", "clients[0].bytes_in"})
        EXPECT_NEAR(busy.findValue(std::string("workers[1].status.devices[0].") + key, 0.0), 2e6, 3e5) << key;

    client.reset();
    EXPECT_TRUE(eventually([&] { return jcl({"status"}).out.find("mine") == std::string::npos; }));
    kill(cluster->worker(1).pid(), SIGKILL);
    result = jcl({"status"}); // which waits 4 s for that one
    EXPECT_EQ(result.status, 1);
    EXPECT_THAT(result.out,
                AllOf(HasSubstr("worker 10.74.20.2:7420: no worker answered"), testing::Not(HasSubstr("mine")),
                      testing::ContainsRegex(" 0 B of .* 1.9 MiB +1.9 MiB +0\n")));
}

TEST_F(View, NamesStayTextInThePageAndTheMetrics) {
    const Buffer<int> client = usedBy("<img src=x onerror=\"document.title='x'\">\\\n\xff", cluster->options());
    const std::string metrics = fetch("/metrics").substr(4);
    EXPECT_THAT(metrics, HasSubstr(R"(client="<img src=x onerror=\"document.title='x'\">\\?? ()"));
    const CommandResult check =
        runCommand({"sh", "-c", R"(promtool check metrics <"$0")", folder.write("metrics", metrics)});
    EXPECT_EQ(check.status, 0) << check.err;

    const Namespace::Visit visit = cluster->network().visit(0);
    const CommandResult page =
        runCommand({"chromium", "--headless", "--no-sandbox", "--disable-gpu", "--virtual-time-budget=1500",
                    "--user-data-dir=" + folder.path().string(), "--dump-dom", "http://127.0.0.1:7419/"});
    EXPECT_THAT(page.out,
                AllOf(HasSubstr("<td>&lt;img src=x"), HasSubstr("<td>twice</td>"), HasSubstr("<td>1.9 MiB</td>"),
                      HasSubstr("<title>JCL worker on "), testing::Not(HasSubstr("<img"))))
        << page.err;
}

TEST_F(View, ThePageIsReadOnlyLocalAndOffUnlessAskedFor) {
    EXPECT_EQ(fetch("/health"), "200 ok\n");
    EXPECT_THAT(fetch("/health", "POST"), testing::StartsWith("405"));
    EXPECT_THAT(fetch("/../key"), testing::StartsWith("404"));
    EXPECT_THAT(fetch("/metrics", "GET", "localhost.example"), testing::StartsWith("403"));
    const auto listening = [&](std::size_t host) {
        const Namespace::Visit visit = cluster->network().visit(host);
        return runCommand({"ss", "-Htln", "sport = 7419"}).out;
    };
    EXPECT_THAT(listening(0), HasSubstr("127.0.0.1:7419"));
    EXPECT_EQ(listening(1), "");

    const Grid grid = Grid::open(cluster->options());
    const Buffer<int> stuck(1); // keeps the worker draining
    const Future endless = grid.submit(
        Job(Program::fromSource("kernel void spin(volatile global int* x) { while (*x == 0); }").kernel("spin"))
            .range(1)
            .args(inOut(stuck))
            .on({grid.devices().front()}));
    const auto isBusy = testing::ContainsRegex("utilisation_ratio\\{[^}]*\\} (1|0.9)");
    EXPECT_TRUE(eventually([&] { return testing::Value(fetch("/metrics"), isBusy); }));
    kill(cluster->worker(0).pid(), SIGTERM);
    EXPECT_TRUE(eventually([&] { return fetch("/health") == "503 the worker is stopping\n"; }));
    endless.cancel();
}

TEST_F(View, TheDoctorNamesEachFault) {
    const auto expectFinding = [](const CommandResult& result, const std::string& finding, const std::string& advice) {
        EXPECT_EQ(result.status, 1);
        EXPECT_THAT(result.out, testing::ContainsRegex("PROBLEM +" + finding + "[^\n]*\n +[^\n]*" + advice));
    };
    const CommandResult healthy = jcl({"doctor"});
    EXPECT_EQ(healthy.status, 0);
    EXPECT_THAT(healthy.out, AllOf(HasSubstr("the workers reach each other"), HasSubstr("No problems")));
    expectFinding(jcl({"doctor", "--workers=local"}, {{"OCL_ICD_VENDORS", Vendors(false, false).path()}}),
                  "this machine has no OpenCL driver", "apt install");
    const std::string key = folder.path() / "key";
    ASSERT_EQ(jcl({"keygen", "--key-file", key}).status, 0);
    expectFinding(jcl({"doctor", "--key-file", key}), "worker 10.74.20.1:7420: .* its key is not", "scp -p");

    transport::Context context(0);
    transport::Socket newer(context, transport::Socket::Kind::Router);
    newer.listen("127.0.0.1", {7420, 7420}, transport::Key::load(key), transport::Protection::Encrypted);
    std::vector<std::byte> answer = protocol::encode(protocol::Refusal());
    answer[4] = std::byte{200};
    newer.start([&](const transport::Message& message) {
        newer.send(std::array<transport::Bytes, 2>{message.parts[0], answer});
    });
    expectFinding(jcl({"doctor", "--key-file", key, "--workers=127.0.0.1"}), ".* protocol version 200", "--version");

    cluster->network().drop(0, 1);
    expectFinding(jcl({"doctor"}), "the workers 10.74.20.1:7420 and 10.74.20.2:7420 cannot reach each other",
                  "Open their ports");
    cluster->network().closePorts(1, 7421, 7920);
    expectFinding(jcl({"doctor"}), ".*10.74.20.2:7420.*its executor on port 74", "whole range");
}

TEST_F(View, TheTraceHasEveryKernelAndTransferOnOneClock) {
    const std::string path = folder.path() / "trace.json";
    std::ignore = usedBy("traced", cluster->options().set("trace", path));
    std::map<int, std::map<std::string, std::pair<double, double>>> spans; // by device and name
    std::map<std::string, int> bytes;
    const auto events = Poco::JSON::Parser().parse(readFile(path)).extract<Poco::JSON::Array::Ptr>();
    for (const Poco::Dynamic::Var& one : *events) {
        const Poco::JSON::Query event(one);
        const double begin = event.findValue("ts", -1.0);
        if (begin >= 0)
            spans[event.findValue<int>("pid", 0)][event.findValue("name", "")] = {begin,
                                                                                  begin + event.findValue("dur", 0.0)};
        bytes[event.findValue("name", "")] += event.findValue<int>("args.bytes", 0);
    }
    EXPECT_EQ(bytes["from the client"], 4'000'000);
    EXPECT_EQ(bytes["to the client"], 4'000'000);
    ASSERT_EQ(spans.size(), 2);
    for (const auto& [device, own] : spans) {
        EXPECT_LT(own.at("build").second, own.at("twice").first);
        EXPECT_LT(own.at("from the client").first, own.at("twice").second);
        EXPECT_LT(own.at("twice").first, own.at("to the client").second);
    }
    EXPECT_THROW(std::ignore = Grid::open(cluster->options().set("trace", path + "/x")), SettingsError);
}

} // namespace
} // namespace jcl::test
