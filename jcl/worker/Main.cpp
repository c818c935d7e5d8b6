#include <jcl/Error.h>
#include <jcl/launch/Platforms.h>
#include <jcl/settings/Flags.h>
#include <jcl/system/Limits.h>
#include <jcl/worker/Daemon.h>
#include <jcl/worker/ExecutorServer.h>

#include <Poco/ConsoleChannel.h>
#include <Poco/Environment.h>
#include <Poco/FormattingChannel.h>
#include <Poco/Net/DatagramSocket.h>
#include <Poco/PatternFormatter.h>
#include <Poco/Util/HelpFormatter.h>
#include <Poco/Util/OptionException.h>
#include <Poco/Util/ServerApplication.h>

#include <algorithm>
#include <csignal>
#include <iostream>
#include <sys/prctl.h>

namespace jcl::worker {
namespace {

/// Waits until the clients have left, their time is up, or one of the signals comes.
void drain(Daemon& daemon, const sigset_t& signals) {
    constexpr timespec moment{0, 20'000'000};
    const auto end = std::chrono::steady_clock::now() + std::chrono::seconds(25); // Slurm kills after 30
    daemon.announceStop();
    while (!daemon.idle() && std::chrono::steady_clock::now() < end && sigtimedwait(&signals, nullptr, &moment) < 0) {
    }
}

/// Tells systemd that the worker is ready, so that `systemctl start` fails if the worker does not get this far.
void tellSystemd() {
    constexpr std::string_view ready = "READY=1";
    constexpr auto local = Poco::Net::SocketAddress::UNIX_LOCAL;
    // NOTIFY_SOCKET may be inherited from another service, inside which this worker runs.
    if (Poco::Environment::get("SYSTEMD_EXEC_PID", "") == std::to_string(getpid()) &&
        Poco::Environment::has("NOTIFY_SOCKET"))
        Poco::Net::DatagramSocket(local).sendTo(ready.data(), ready.size(),
                                                {local, Poco::Environment::get("NOTIFY_SOCKET")});
}

class WorkerApplication final : public Poco::Util::ServerApplication {
    void defineOptions(Poco::Util::OptionSet& options) override {
        settings::addOptions(options, true);
        options.addOption(Poco::Util::Option("executor", "", "Used by the worker itself, to start an executor")
                              .argument("DEVICE:UNITS:BOARD"));
        options.addOption(Poco::Util::Option("version", "", "Shows the version"));
        options.addOption(Poco::Util::Option("help", "h", "Shows this help"));
    }

    void handleOption(const std::string& name, const std::string& value) override {
        if (name == "help" || name == "version")
            _query = name;
        else if (name == "executor")
            _executor = value;
        else
            _flags.set(name, value);
    }

    int main(const std::vector<std::string>& operands) override {
        for (const std::string& word : argv()) { // POCO also takes abbreviations, which a new flag would make ambiguous
            const auto named = [&](const auto& option) {
                return word.substr(0, word.find('=')) == "--" + option.fullName();
            };
            if (word.starts_with("--") && std::none_of(options().begin(), options().end(), named))
                throw Poco::Util::UnknownOptionException(word);
        }
        if (!_query.empty())
            return answerQuery();
        if (!operands.empty())
            throw Poco::InvalidArgumentException(operands.front());
        launch::useVendorsOnly();
        Poco::Logger::root().setChannel(new Poco::FormattingChannel(
            new Poco::PatternFormatter("%Y-%m-%dT%H:%M:%SZ jcl-worker: %t"), new Poco::ConsoleChannel));
        if (!_executor.empty()) {
            prctl(PR_SET_NAME, "jcl-executor");
            serveOneClient(WorkerSettings(settings::Settings::withoutFile(_flags)), std::stoul(_executor),
                           std::stoul(_executor.substr(_executor.find(':') + 1)),
                           std::stoi(_executor.substr(_executor.rfind(':') + 1)));
        }

        system::allowAllDescriptors(); // so that unauthenticated connections cannot use them all up
        // Block these signals before any thread starts, so that only the sigwait below receives them.
        sigset_t requests;
        sigemptyset(&requests);
        for (const int signal : {SIGINT, SIGQUIT, SIGTERM})
            sigaddset(&requests, signal);
        sigprocmask(SIG_BLOCK, &requests, nullptr);
        try {
            Daemon daemon(_flags);
            std::cout << daemon.summary() << std::flush;
            tellSystemd();
            if (int signal = 0; sigwait(&requests, &signal) == 0 && signal == SIGTERM)
                drain(daemon, requests);
        } catch (const std::exception& error) {
            std::cerr << "jcl-worker: " << error.what() << '\n';
            return dynamic_cast<const SettingsError*>(&error) != nullptr ? int{EXIT_CONFIG} : EXIT_FAILURE;
        }
        return EXIT_OK;
    }

    [[nodiscard]] int answerQuery() const {
        if (_query == "version") {
            std::cout << "jcl-worker " << JCL_VERSION << ", protocol " << protocol::version << '\n';
            return EXIT_OK;
        }
        Poco::Util::HelpFormatter help(options());
        help.setCommand("jcl-worker");
        help.setUsage("[FLAGS]");
        help.setHeader("Serves this machine's OpenCL devices to holders of the grid's key.");
        help.format(std::cout);
        return EXIT_OK;
    }

    Options _flags;
    std::string _query;
    std::string _executor;
};

} // namespace
} // namespace jcl::worker

POCO_SERVER_MAIN(jcl::worker::WorkerApplication)
