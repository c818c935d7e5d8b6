#include <jcl/worker/ExecutorServer.h>

#include <jcl/executor/Devices.h>
#include <jcl/executor/Executor.h>
#include <jcl/protocol/Wire.h>
#include <jcl/status/Formats.h>
#include <jcl/system/Cores.h>
#include <jcl/system/Limits.h>
#include <jcl/worker/BatchPoller.h>
#include <jcl/worker/ClientMemory.h>
#include <jcl/worker/DataConnections.h>
#include <jcl/worker/LoadReporter.h>
#include <jcl/worker/Reporter.h>
#include <transport/Context.h>

#include <Poco/Logger.h>
#include <fmt/format.h>

#include <atomic>
#include <csignal>
#include <fcntl.h>
#include <poll.h>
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
        : _loadTable(loadTable), _settings(settings),
          _context(transport::Context::stripesFor(system::allowedCores().size())),
          _control(_context, transport::Socket::Kind::Dealer), _connections(_context, settings, _key),
          _executor({.device = device,
                     .computeUnits = computeUnits,
                     .cacheFolder = settings.cacheFolder,
                     .report =
                         [this](std::vector<protocol::Completion> completions) {
                             if (_loadReporter)
                                 _loadReporter->ended(completions);
                             if (_reporter.report(std::move(completions)) && _poller)
                                 _poller->answeredAll();
                         },
                     .dataChannel = &_connections,
                     .takePrinted = [this] { return _printed.take(); },
                     .memoryLimit = settings.memoryLimit}) {
        _executor.warmUp();
        _port = _control.listen(settings.address.host, settings.ports, _key, Protection::Encrypted);
        serve(_control);
    }

    [[nodiscard]] protocol::Ticket ticket() const { return {_port, _key.secret(), _connections.localAddress()}; }
    [[nodiscard]] bool greeted() const { return _greeted; }

private:
    void serve(transport::Stripe& stripe) {
        stripe.start([this](const transport::Message& message) { handle(message); },
                     [this](transport::Event event) {
                         if (event != transport::Event::Lost)
                             return;
                         log("has gone");
                         _exit(0);
                     });
    }

    void send(const protocol::Message& message) {
        _batches.load()->send(std::array{transport::Bytes(protocol::encode(message))});
    }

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
            send(protocol::Refusal{error.what()});
        }
    }

    void greet(const protocol::Hello& hello, const std::string& client) {
        using Peer = transport::PeerChannels::Peer;
        protocol::Stripes stripes =
            _connections.open(hello, client,
                              {[this](Peer /*peer*/, const transport::BulkChannel::EagerMessage& message) {
                                   _executor.deliver({message.id}, message.bytes, message.error);
                               },
                               [this](Peer peer) { send(protocol::PeerDisconnected{{peer}}); }});
        _loadReporter.emplace(_loadTable, hello.client, hello.peerStripes > 0, _context.reactor(),
                              [this](const protocol::Load& load) { send(load); });
        if (transport::LocalConnection& local = _connections.localClient(); hello.usesRings) {
            // The pages that this process touches first count against its limits, which the client's plan would ignore.
            const std::uint64_t allowed = _settings.memoryLimit != 0 ? 0 : system::allowedMemory();
            stripes.mapsBuffers = allowed >= hello.allowedMemory && _clientMemory.adopt(std::move(local.files));
            _batches = local.control.get();
            serve(*local.control);
        }
        _poller.emplace(_context.reactor(), *_batches, _executor);
        _client = status::printable(fmt::format("{:.200}, from {},", hello.client, client));
        _greeted = true;
        log("has come");
        _control.send(protocol::encode(stripes));
    }

    void log(const char* event) const {
        if (_settings.logsClients && _greeted)
            Poco::Logger::root().information(fmt::format("{} {}", _client, event));
    }

    void run(protocol::Batch batch) {
        _reporter.expect(batch.instructions.size());
        _clientMemory.resolve(batch);
        _poller->received(batch.isBrief());
        _loadReporter->queued(batch.instructions);
        _executor.submit(std::move(batch.instructions), batch.abandoned);
    }

    const transport::Key _key = transport::Key::generate();
    const int _loadTable;
    const WorkerSettings& _settings;
    std::string _client; // the client's name in the log
    PrintCapture _printed;
    transport::Context _context;
    transport::Socket _control;
    std::atomic<transport::Stripe*> _batches = &_control; // on which they come, and are answered
    DataConnections _connections;
    ClientMemory _clientMemory;
    Reporter _reporter{_context.reactor(), [this](protocol::Completions message) { send(std::move(message)); }};
    std::optional<LoadReporter> _loadReporter; // set once the client has sent `Hello`
    executor::Executor _executor;
    std::optional<BatchPoller> _poller; // likewise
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
        // The daemon sends a line once a client has the ticket, and closes the input if that client goes.
        std::getchar();
        constexpr int mostMilliseconds = 30'000;
        pollfd input{STDIN_FILENO, POLLIN, 0};
        TEMP_FAILURE_RETRY(poll(&input, 1, mostMilliseconds));
        while (server.greeted())
            pause();
        _exit(0);
    } catch (const std::exception& error) {
        tellDaemon(protocol::Refusal{error.what()});
        _exit(1);
    }
}

} // namespace jcl::worker
