#include <jcl/cli/CommandLine.h>
#include <jcl/engine/Endpoints.h>
#include <jcl/engine/Engine.h>
#include <jcl/executor/Devices.h>
#include <jcl/launch/Platforms.h>
#include <jcl/status/Formats.h>
#include <jcl/system/Installation.h>

#include <fmt/core.h>

#include <list>

namespace jcl::cli {
namespace {

class Doctor {
public:
    explicit Doctor(const settings::Settings& settings)
        : _gridContext(settings, engine::GridContext::User::JobApi), _endpoints(engine::remoteEndpoints(_gridContext)) {
    }

    /// Returns the number of problems.
    std::size_t examine() {
        checkThisMachine();
        if (_endpoints.empty())
            say("note", "no workers are set, so programs use this machine alone", "To add some, set JCL_WORKERS.");
        else if (checkKey())
            checkWorkers();
        return _problems;
    }

private:
    static void say(const char* verdict, const std::string& finding, const std::string& advice = {}) {
        fmt::print("{:<9}{}\n", verdict, status::printable(finding));
        if (!advice.empty())
            fmt::print("{:<9}{}\n", "", advice);
        std::fflush(stdout);
    }

    void complain(const std::string& finding, const std::string& advice) {
        ++_problems;
        say("PROBLEM", finding, advice);
    }

    void checkThisMachine() {
        launch::useVendorsOnly();
        const std::vector<protocol::DeviceInfo> devices = executor::listDevices();
        for (const protocol::DeviceInfo& device : devices)
            say("ok", fmt::format("this machine has {} ({})", device.name, device.driver));
        if (devices.empty() && (_endpoints.empty() || _endpoints.size() < _gridContext.settings.workers().size()))
            complain("this machine has no OpenCL driver",
                     "Install your GPU's, or for the CPU `apt install pocl-opencl-icd`.");
        else if (devices.empty())
            say("note", "this machine has no OpenCL driver, which a client does not need");
        try {
            std::ignore = system::installedProgram("jclc");
        } catch (const Error&) {
            say("note", "jclc is not installed, so a job splits only as its arguments declare",
                "It comes with the package jcl-compiler.");
        }
    }

    bool checkKey() {
        try {
            const std::string fingerprint = _gridContext.key(false).fingerprint();
            say("ok",
                fmt::format("the key in {} has the fingerprint {}", _gridContext.settings.keyFile(), fingerprint));
            return true;
        } catch (const SettingsError& error) {
            complain(error.what(), {});
            return false;
        }
    }

    static const char* adviceOn(engine::WorkerUnavailable::Cause cause) {
        switch (cause) {
        case engine::WorkerUnavailable::Cause::Key:
            return "Compare the fingerprint that the worker prints as it starts (`journalctl -u jcl-worker`). Copy one "
                   "key to all with `scp -p`, and restart it.";
        case engine::WorkerUnavailable::Cause::Version:
            return "`jcl-worker --version` there and `jcl --version` here show which is behind.";
        case engine::WorkerUnavailable::Cause::Refusal:
            return "Start it again once it has ended.";
        case engine::WorkerUnavailable::Cause::Silence:
            break;
        }
        return "Check the name. There, run `systemctl status jcl-worker` or `jcl-worker --listen 0.0.0.0`, and open "
               "its port in the firewall.";
    }

    /// Connects to a worker's device. On failure it reports the problem, and the result has no link.
    engine::Connections::Device open(engine::WorkerEndpoint& endpoint, std::size_t index) {
        engine::Connections::Device device{endpoint.devices()[index]};
        std::optional<engine::WorkerEndpoint::Admission> admission;
        try {
            admission = endpoint.admit(index, 0);
            return endpoint.open(std::move(*admission), device.info, 2);
        } catch (const Error& error) {
            complain(device.info.label() + ": " + error.what(),
                     admission ? "Open the whole range that the worker prints in its firewall, by default 7421-7920, "
                                 "or choose another with --ports."
                               : "See the worker's log, and run `jcl doctor` there.");
            return device;
        }
    }

    void checkWorkers() {
        auto reaching = engine::atEach(_endpoints, [](engine::WorkerEndpoint& endpoint) { endpoint.reach(); });
        engine::Connections connections;
        auto reached = reaching.begin();
        for (engine::WorkerEndpoint& endpoint : _endpoints) {
            try {
                (reached++)->get();
            } catch (const engine::WorkerUnavailable& absence) {
                complain(absence.what(), adviceOn(absence.cause));
            }
            for (std::size_t i = 0; i < endpoint.devices().size(); ++i) {
                if (auto device = open(endpoint, i); device.link)
                    connections.devices.push_back(std::move(device));
            }
        }
        engine::Engine engine(_gridContext.settings, false, true);
        engine.join(connections);
        checkBuilds(engine);
        checkPeers(engine);
    }

    void checkBuilds(engine::Engine& engine) {
        const auto source = std::make_shared<protocol::ProgramSource>(
            protocol::ProgramSource::of("kernel void clear(global int* word) { *word = 0; }\n"));
        for (const auto& [device, build] : engine.buildOnAll(source, engine.present())) {
            const std::string label = engine.members()[device.value].info.label();
            if (const std::string loss = engine.lossOf(device); !loss.empty())
                complain(fmt::format("{}: {}", label, loss),
                         "See the worker's log, and open all the ports that it prints.");
            else if (!build.error.empty())
                complain(label + " cannot build a kernel: " + build.error, "Install its OpenCL driver again.");
            else
                say("ok", label + " builds kernels");
        }
    }

    void checkPeers(engine::Engine& engine) {
        const std::vector<plan::Member> members = engine.members();
        std::set<std::pair<std::string, std::string>> apart;
        for (const auto& [one, other] : engine.unreachablePairs())
            apart.emplace(members[one.value].info.worker, members[other.value].info.worker);
        for (const auto& [one, other] : apart)
            complain(fmt::format("the workers {} and {} cannot reach each other, so their data goes through the client",
                                 one, other),
                     "Open their ports to each other, and name them in JCL_WORKERS by addresses that both can reach.");
        if (apart.empty() && engine.present().size() > 1)
            say("ok", "the workers reach each other");
    }

    engine::GridContext _gridContext;
    std::list<engine::WorkerEndpoint> _endpoints;
    std::size_t _problems = 0;
};

int examineGrid(const CommandLine& line) {
    line.allowOperands(0);
    const std::size_t problems = Doctor(settings::Settings(line.options())).examine();
    fmt::print("\n{} problem{} found.\n", problems == 0 ? "No" : std::to_string(problems), problems == 1 ? "" : "s");
    return problems == 0 ? 0 : 1;
}

} // namespace

Command doctorCommand() {
    return {
        "doctor", "[FLAGS]", "Finds what is wrong with this machine or the grid, and says what to do", {}, examineGrid};
}

} // namespace jcl::cli
