#include <jcl/engine/Connector.h>

#include <jcl/engine/LocalLink.h>
#include <jcl/engine/RemoteLink.h>
#include <jcl/executor/Devices.h>
#include <jcl/launch/Platforms.h>
#include <jcl/launch/PrivateWorker.h>
#include <jcl/settings/DeviceFilter.h>
#include <jcl/system/Cores.h>
#include <transport/Context.h>
#include <transport/Error.h>

#include <fmt/core.h>

#include <filesystem>
#include <future>
#include <utility>

namespace jcl::engine {

using namespace std::chrono_literals;

/// A worker, or this process.
struct Connector::Site {
    std::string name;
    std::optional<transport::Address> address = {}; ///< None for this process.
    std::unique_ptr<Conversation> daemon = {};
    std::vector<protocol::DeviceInfo> devices = {};
    double roundTripSeconds = 20e-6;

    [[nodiscard]] bool isLocal() const { return name == protocol::localWorker; }
};

struct Connector::Ground {
    std::optional<launch::PrivateWorker> worker;
    std::unique_ptr<transport::Context> context; ///< Null if all devices are in this process.
};

namespace {

/// The worker's name in its usual form, and where it is.
std::pair<std::string, transport::Address> locate(const std::string& name) {
    transport::Address address;
    try {
        address = transport::Address::parse(name, protocol::defaultPort);
    } catch (const transport::Error& error) {
        throw SettingsError(fmt::format("among the workers, {}", error.what()));
    }
    try {
        return {address.text(), address.resolved()};
    } catch (const transport::Error& error) {
        throw ConnectionError(fmt::format("worker {}: {}", address.text(), error.what()));
    }
}

transport::Key clientKey(const settings::Settings& settings, bool allHere) {
    const std::string path = settings.keyFile();
    try {
        if (std::error_code unreadable; !std::filesystem::exists(path, unreadable) && !unreadable) {
            if (!settings.text("key-file").empty() || !allHere)
                throw SettingsError(
                    fmt::format("the key file {} is missing. Copy the workers' key there with `scp -p`; "
                                "`jcl keygen` makes one for a new grid",
                                path));
            std::ignore = transport::Key::generate().save(path); // a worker that is starting will use it too
        }
        return transport::Key::load(path);
    } catch (const transport::Error& error) {
        throw SettingsError(error.what());
    }
}

/// Runs `task(site)` for all at once. Throws what the first that failed threw, after all have ended.
template <class Site, class Task> void atEach(std::vector<Site>& sites, Task task) {
    std::vector<std::future<void>> running;
    running.reserve(sites.size());
    for (Site& site : sites)
        running.push_back(std::async(std::launch::async, task, std::ref(site)));
    for (std::future<void>& one : running)
        one.get();
}

} // namespace

Connector::Connector(const std::vector<std::string>& workers, const settings::Settings& settings, User user)
    : _settings(settings), _user(user), _ground(std::make_shared<Ground>()) {
    // Wrong settings are told before anything starts.
    std::ignore = std::tuple(settings::DeviceFilter(settings), settings.number("cores", 0, 1 << 16),
                             settings.memoryLimit(), settings.encryption());
    for (const std::string& name : workers) {
        Site& site = _sites.emplace_back(Site{name});
        if (!site.isLocal())
            std::tie(site.name, site.address) = locate(name);
    }

    std::optional<transport::Key> key;
    if (!std::ranges::all_of(_sites, &Site::isLocal))
        key = clientKey(settings, std::ranges::all_of(_sites, [](const Site& site) {
                            return !site.address || site.address->isLoopback();
                        }));
    if (std::ranges::any_of(_sites, &Site::isLocal) && (user == User::Driver || launch::vendorsAreHidden()))
        _ground->worker.emplace(std::vector{"--cores=" + settings.text("cores"), "--memory=" + settings.text("memory"),
                                            "--cache=" + settings.cacheFolder()});
    if (key || _ground->worker) {
        const auto start = [] {
            system::bePrompt();
            return std::make_unique<transport::Context>(transport::Context::stripesFor(system::allowedCores().size()));
        };
        _ground->context = std::async(std::launch::async, start).get();
    }

    atEach(_sites, [&](Site& site) {
        if (!site.isLocal()) {
            reach(site, *key);
        } else if (_ground->worker) {
            site.address = _ground->worker->address();
            reach(site, _ground->worker->key());
        } else {
            site.devices = executor::listDevices();
        }
    });
    choose();
}

Connector::~Connector() = default;

void Connector::reach(Site& site, const transport::Key& key) {
    try {
        site.daemon = std::make_unique<Conversation>(*_ground->context, *site.address, key);
        site.devices = site.daemon->ask<protocol::DeviceList>(protocol::ListDevices(), 4s).devices;
        site.roundTripSeconds = 1;
        for (int i = 0; i < 3; ++i) {
            const auto start = std::chrono::steady_clock::now();
            site.daemon->ask<protocol::DeviceList>(protocol::ListDevices(), 4s);
            site.roundTripSeconds = std::min(
                site.roundTripSeconds, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
        }
    } catch (const std::runtime_error& error) {
        const std::string hint = fmt::format(": it is no jcl-worker, or its key is not the one in {} (fingerprint {})",
                                             _settings.keyFile(), key.fingerprint());
        throw ConnectionError(
            fmt::format("worker {}: {}{}", site.name, error.what(), site.daemon && site.daemon->refused() ? hint : ""));
    }
}

void Connector::choose() {
    std::vector<protocol::DeviceInfo> offered;
    std::vector<std::pair<Site*, std::size_t>> origins;
    for (Site& site : _sites) {
        for (std::size_t i = 0; i < site.devices.size(); ++i) {
            offered.emplace_back(site.devices[i]).worker = site.name;
            origins.emplace_back(&site, i);
        }
    }
    const settings::DeviceFilter filter(_settings);
    const std::vector<std::size_t> chosen = filter.select(offered);
    if (chosen.empty())
        throw DeviceError(filter.explainEmpty(offered));

    std::vector<protocol::DeviceInfo*> own;
    _devices.reserve(chosen.size());
    for (const std::size_t i : chosen) {
        _devices.push_back(offered[i]);
        if (!_origins.emplace_back(origins[i]).first->daemon)
            own.push_back(&_devices.back());
    }
    executor::shareCores(own, _settings.number("cores", 0, 1 << 16));
    for (protocol::DeviceInfo* info : own)
        executor::capMemory(*info, _settings.memoryLimit());
}

protocol::Properties Connector::describe(std::size_t device) {
    const auto [site, index] = _origins.at(device);
    try {
        return site->daemon->ask<protocol::Properties>(protocol::Describe{index}, 4s);
    } catch (const ConnectionError& error) {
        throw ConnectionError(fmt::format("worker {}: {}", site->name, error.what()));
    }
}

void Connector::openOne(const Request& request, protocol::DeviceId id, std::size_t links, Connections::Device& device) {
    const auto [site, index] = _origins[request.device];
    if (!site->daemon) {
        device.link = std::make_shared<LocalLink>(
            executor::Executor::Setup{index, device.info.computeUnits, _settings.cacheFolder(), {}});
        return;
    }
    // The worker may have to warm an executor up.
    const auto ticket = site->daemon->ask<protocol::Ticket>(protocol::Admit{index, request.computeUnits}, 150s);
    try {
        const auto link = std::make_shared<RemoteLink>(
            *_ground->context, RemoteLink::Setup{site->address->host, ticket,
                                                 _settings.encryption() == settings::Encryption::All, links, id});
        if (_user == User::Driver)
            device.imageFormats = link->imageFormats();
        device.contact = link->contact();
        device.link = link;
    } catch (const std::runtime_error& error) {
        throw ConnectionError(fmt::format("its executor on port {}: {}; the ports that the worker prints must be open",
                                          ticket.port, error.what()));
    }
}

Connections Connector::open(const std::vector<Request>& requests) {
    Connections result{_ground, {}};
    auto links = static_cast<std::size_t>(
        std::ranges::count_if(_origins, [](const auto& origin) { return origin.first->daemon != nullptr; }));
    for (const auto& [device, units] : requests) {
        result.devices.push_back(
            {.info = _devices.at(device), .roundTripSeconds = _origins[device].first->roundTripSeconds});
        if (units != 0) {
            result.devices.back().info.computeUnits = units;
            ++links;
        }
    }
    const std::uint64_t first = std::exchange(_opened, _opened + requests.size());
    atEach(_sites, [&](Site& site) {
        system::bePrompt();
        for (std::size_t i = 0; i < requests.size(); ++i) {
            try {
                if (_origins[requests[i].device].first == &site)
                    openOne(requests[i], {first + i}, links, result.devices[i]);
            } catch (const Error& error) {
                result.devices[i].failure = error.what();
            }
        }
    });
    return result;
}

Connections Connector::openAll() {
    std::vector<Request> requests;
    while (requests.size() < _devices.size())
        requests.push_back({requests.size()});
    Connections result = open(requests);
    if (std::ranges::count(result.devices, nullptr, &Connections::Device::link) == std::ssize(result.devices)) {
        const Connections::Device& first = result.devices.front();
        const std::string message = fmt::format("{}: {}", first.info.label(), first.failure);
        if (first.info.worker == protocol::localWorker)
            throw DeviceError(message);
        throw ConnectionError(message);
    }
    return result;
}

} // namespace jcl::engine
