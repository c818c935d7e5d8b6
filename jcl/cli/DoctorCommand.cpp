#include <jcl/cli/CommandLine.h>
#include <jcl/engine/CentralEngine.h>
#include <jcl/engine/Sites.h>
#include <jcl/executor/Devices.h>
#include <jcl/launch/Platforms.h>
#include <jcl/status/Formats.h>
#include <jcl/system/Installation.h>

#include <fmt/core.h>

#include <future>
#include <list>

namespace jcl::cli {
namespace {

class Doctor {
public:
    explicit Doctor(const settings::Settings& settings)
        : _ground(settings, engine::Ground::User::JobApi), _sites(engine::remoteSites(_ground)) {}

    /// Returns the number of problems.
    std::size_t examine() {
        checkThisMachine();
        if (_sites.empty())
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
        if (devices.empty() && (_sites.empty() || _sites.size() < _ground.settings.workers().size()))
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
            const std::string fingerprint = _ground.key(false).fingerprint();
            say("ok", fmt::format("the key in {} has the fingerprint {}", _ground.settings.keyFile(), fingerprint));
            return true;
        } catch (const SettingsError& error) {
            complain(error.what(), {});
            return false;
        }
    }

    static const char* adviceOn(engine::Absence::Cause cause) {
        switch (cause) {
        case engine::Absence::Cause::Key:
            return "Compare the fingerprint that the worker prints as it starts (`journalctl -u jcl-worker`). Copy one "
                   "key to all with `scp -p`, and restart it.";
        case engine::Absence::Cause::Version:
            return "`jcl-worker --version` there and `jcl --version` here show which is behind.";
        case engine::Absence::Cause::Refusal:
            return "Start it again once it has ended.";
        case engine::Absence::Cause::Silence:
            break;
        }
        return "Check the name. There, run `systemctl status jcl-worker` or `jcl-worker --listen 0.0.0.0`, and open "
               "its port in the firewall.";
    }

    /// It has no link if it cannot be opened.
    engine::Connections::Device open(engine::Site& site, std::size_t index, protocol::DeviceId id) {
        engine::Connections::Device device{site.devices()[index]};
        std::optional<engine::Site::Admission> admission;
        try {
            admission = site.admit(index, 0);
            return site.open(std::move(*admission), device.info, id, 2);
        } catch (const Error& error) {
            complain(device.info.label() + ": " + error.what(),
                     admission ? "Open the whole range that the worker prints in its firewall, by default 7421-7920, "
                                 "or choose another with --ports."
                               : "See the worker's log, and run `jcl doctor` there.");
            return device;
        }
    }

    void checkWorkers() {
        auto reaching = engine::atEach(_sites, [](engine::Site& site) { site.reach(); });
        engine::Connections connections;
        auto reached = reaching.begin();
        for (engine::Site& site : _sites) {
            try {
                (reached++)->get();
            } catch (const engine::Absence& absence) {
                complain(absence.what(), adviceOn(absence.cause));
            }
            for (std::size_t i = 0; i < site.devices().size(); ++i) {
                if (auto device = open(site, i, {connections.devices.size()}); device.link)
                    connections.devices.push_back(std::move(device));
            }
        }
        engine::CentralEngine engine(_ground.settings, false, true);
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
        for (const auto& [one, other] : engine.strangers())
            apart.emplace(members[one.value].info.worker, members[other.value].info.worker);
        for (const auto& [one, other] : apart)
            complain(fmt::format("the workers {} and {} cannot reach each other, so their data goes through the client",
                                 one, other),
                     "Open their ports to each other, and name them in JCL_WORKERS by addresses that both can reach.");
        if (apart.empty() && engine.present().size() > 1)
            say("ok", "the workers reach each other");
    }

    engine::Ground _ground;
    std::list<engine::Site> _sites;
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
