#include <jcl/worker/ExecutorServer.h>

#include <jcl/executor/Devices.h>
#include <jcl/executor/Executor.h>
#include <jcl/protocol/Wire.h>
#include <jcl/status/Formats.h>
#include <jcl/system/Cores.h>
#include <jcl/worker/DataConnections.h>
#include <jcl/worker/LoadReporter.h>
#include <jcl/worker/Reporter.h>
#include <transport/Context.h>

#include <Poco/Logger.h>
#include <fmt/format.h>

#include <atomic>
#include <csignal>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>
#include <utility>

namespace jcl::worker {
namespace {

using transport::Protection;

/// Takes over standard output, where drivers put what kernels print.
class PrintCapture {
public:
    PrintCapture() : _file(memfd_create("printf", MFD_CLOEXEC)) { dup2(_file, STDOUT_FILENO); }

    std::string take() {
        constexpr off_t most = 32 << 20; // so that it fits a message
        std::fflush(stdout);
        const off_t end = lseek(_file, 0, SEEK_CUR);
        std::string text(std::min(end - _taken, most), '\0');
        text.resize(std::max<ssize_t>(pread(_file, text.data(), text.size(), _taken), 0));
        _taken += std::ssize(text);
        fallocate(_file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, _taken);
        return text;
    }

private:
    int _file;
    off_t _taken = 0;
};

/// An executor's server for its one client. Never destroyed: the process calls _exit, which also ends a running kernel.
class Server {
public:
    Server(const WorkerSettings& settings, std::size_t device, std::uint64_t computeUnits, int loadTable)
        : _loadTable(loadTable), _logsClients(settings.logsClients),
          _context(transport::Context::stripesFor(system::allowedCores().size())),
          _control(_context, transport::Socket::Kind::Dealer), _connections(_context, settings),
          _executor({.device = device,
                     .computeUnits = computeUnits,
                     .cacheFolder = settings.cacheFolder,
                     .report =
                         [this](std::vector<protocol::Completion> completions) {
                             if (_loadReporter)
                                 _loadReporter->ended(completions);
                             _reporter.report(std::move(completions));
                         },
                     .dataChannel = &_connections,
                     .takePrinted = [this] { return _printed.take(); },
                     .memoryLimit = settings.memoryLimit,
                     .announce = [this] { announce(); }}) {
        _executor.warmUp();
        _port = _control.listen(settings.address.host, settings.ports, _key, Protection::Encrypted);
        _control.start([this](const transport::Message& message) { handle(message); },
                       [this](transport::Event event) {
                           if (event != transport::Event::Lost)
                               return;
                           log("has gone");
                           _exit(0);
                       });
    }

    [[nodiscard]] protocol::Ticket ticket() const { return {_port, _key.secret()}; }
    [[nodiscard]] bool greeted() const { return _greeted; }

private:
    void handle(const transport::Message& received) {
        try {
            protocol::Message message = protocol::decode(received.parts.front());
            if (auto* batch = std::get_if<protocol::Batch>(&message); batch != nullptr && _greeted)
                return run(std::move(*batch));
            if (std::holds_alternative<protocol::Describe>(message))
                return _control.send(protocol::encode(_executor.imageFormats()));
            if (const auto* hello = std::get_if<protocol::Hello>(&message); hello != nullptr && !_greeted)
                return greet(*hello, std::string(received.peerHost));
            throw protocol::WireError("a message came out of turn");
        } catch (const std::exception& error) {
            _control.send(protocol::encode(protocol::Refusal{error.what()}));
        }
    }

    void greet(const protocol::Hello& hello, const std::string& client) {
        using Peer = transport::PeerChannels::Peer;
        const protocol::Stripes stripes = _connections.open(
            hello, client, _key,
            {[this](Peer /*peer*/, const transport::BulkChannel::EagerMessage& message) {
                 _executor.deliver({message.id}, message.bytes, message.error);
             },
             [this](Peer peer) { _control.send(protocol::encode(protocol::PeerDisconnected{{peer}})); }});
        _loadReporter.emplace(_loadTable, hello.client, hello.peerStripes > 0, _context.reactor(),
                              [this](const protocol::Load& load) { _control.send(protocol::encode(load)); });
        _client = status::printable(fmt::format("{:.200}, from {},", hello.client, client));
        _greeted = true;
        log("has come");
        _control.send(protocol::encode(stripes));
    }

    void log(const char* event) const {
        if (_logsClients && _greeted)
            Poco::Logger::root().information(fmt::format("{} {}", _client, event));
    }

    /// Sends an empty report to wake the client's threads, and keeps polling here for the client's next batch.
    void announce() {
        _context.reactor().setSpin(system::spinTime());
        _context.reactor().post([this] { _control.send(protocol::encode(protocol::Completions())); });
    }

    void run(protocol::Batch batch) {
        _reporter.expect(batch.instructions.size());
        _context.reactor().setSpin(batch.isBrief() ? system::spinTime() : std::chrono::microseconds());
        _loadReporter->queued(batch.instructions);
        _executor.submit(std::move(batch.instructions), batch.abandoned);
    }

    const transport::Key _key = transport::Key::generate();
    const int _loadTable;
    const bool _logsClients;
    std::string _client; // the client's name in the log
    PrintCapture _printed;
    transport::Context _context;
    transport::Socket _control;
    DataConnections _connections;
    Reporter _reporter{_context.reactor(),
                       [this](protocol::Completions message) { _control.send(protocol::encode(std::move(message))); }};
    std::optional<LoadReporter> _loadReporter; // set once the client has sent `Hello`
    executor::Executor _executor;
    std::uint16_t _port = 0;
    std::atomic<bool> _greeted = false;
};

} // namespace

void serveOneClient(const WorkerSettings& settings, std::size_t device, std::uint64_t computeUnits, int loadTable) {
    const auto tellDaemon = [](const protocol::Message& message) {
        const std::string line = fmt::format("{:02x}\n", fmt::join(protocol::encode(message), ""));
        if (write(STDIN_FILENO, line.data(), line.size()) < 0) // also the daemon's socket; stdout is captured
            _exit(1);
    };
    for (const int signal : {SIGTERM, SIGINT}) // if sent to the process group, the daemon handles them
        std::signal(signal, SIG_IGN);
    for (const int signal : {SIGILL, SIGBUS, SIGSEGV, SIGSYS}) // POCO's handler would turn each into an abort
        std::signal(signal, SIG_DFL);
    setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + settings.nice);
    try {
        // The drivers start first, so that the threads that run kernels do not inherit the short time slice.
        executor::startDrivers(device, computeUnits);
        system::useShortTimeSlice();
        Server server(settings, device, computeUnits, loadTable);
        tellDaemon(server.ticket());
        std::getchar();
        std::this_thread::sleep_for(std::chrono::seconds(30));
        while (server.greeted())
            pause();
        _exit(0);
    } catch (const std::exception& error) {
        tellDaemon(protocol::Refusal{error.what()});
        _exit(1);
    }
}

} // namespace jcl::worker
