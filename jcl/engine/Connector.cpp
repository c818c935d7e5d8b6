#include <jcl/engine/Connector.h>

#include <jcl/engine/LocalLink.h>
#include <jcl/engine/RemoteLink.h>
#include <jcl/executor/Devices.h>
#include <jcl/settings/DeviceFilter.h>
#include <jcl/system/Cores.h>
#include <transport/Context.h>
#include <transport/Error.h>

#include <fmt/core.h>

#include <filesystem>
#include <future>

namespace jcl::engine {
namespace {

using namespace std::chrono_literals;

/// A worker, or this process.
struct Site {
    std::string name;
    transport::Address address = {};
    std::unique_ptr<Conversation> daemon = {};
    std::vector<protocol::DeviceInfo> devices = {};
    double roundTripSeconds = 20e-6;

    [[nodiscard]] bool isLocal() const { return name == protocol::localWorker; }
};

Site siteNamed(const std::string& name) {
    if (name == protocol::localWorker)
        return {name};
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

transport::Key clientKey(const settings::Settings& settings, const std::vector<Site>& sites) {
    const std::string path = settings.keyFile();
    const auto here = [](const Site& site) { return site.isLocal() || site.address.isLoopback(); };
    try {
        if (std::error_code unreadable; !std::filesystem::exists(path, unreadable) && !unreadable) {
            if (!settings.text("key-file").empty() || !std::ranges::all_of(sites, here))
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

void askDaemon(Site& site, transport::Context& context, const transport::Key& key, const std::string& keyFile) {
    try {
        site.daemon = std::make_unique<Conversation>(context, site.address, key);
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
                                             keyFile, key.fingerprint());
        throw ConnectionError(
            fmt::format("worker {}: {}{}", site.name, error.what(), site.daemon && site.daemon->refused() ? hint : ""));
    }
}

/// Runs `task(site)` for all at once. Throws what the first that failed threw, after all have ended.
template <class Task> void atEach(std::vector<Site>& sites, Task task) {
    std::vector<std::future<void>> running;
    running.reserve(sites.size());
    for (Site& site : sites)
        running.push_back(std::async(std::launch::async, task, std::ref(site)));
    for (std::future<void>& one : running)
        one.get();
}

/// Gives the grid's device `id` an executor on the device with that index at the site.
void open(Site& site, std::size_t index, protocol::DeviceId id, Connections& all, const settings::Settings& settings) {
    Connections::Device& device = all.devices[id.value];
    if (site.isLocal()) {
        device.link = std::make_shared<LocalLink>(
            executor::Executor::Setup{index, device.info.computeUnits, settings.cacheFolder(), {}});
        return;
    }
    const auto ticket = site.daemon->ask<protocol::Ticket>(protocol::Admit{index}, 150s); // it may have to warm one up
    const auto isRemote = [](const Connections::Device& other) { return other.info.worker != protocol::localWorker; };
    try {
        const auto link = std::make_shared<RemoteLink>(
            *all.context,
            RemoteLink::Setup{site.address.host, ticket, settings.encryption() == settings::Encryption::All,
                              static_cast<std::size_t>(std::ranges::count_if(all.devices, isRemote)), id});
        device.contact = link->contact();
        device.link = link;
    } catch (const std::runtime_error& error) {
        throw ConnectionError(fmt::format("its executor on port {}: {}; the ports that the worker prints must be open",
                                          ticket.port, error.what()));
    }
}

} // namespace

Connections connect(const std::vector<std::string>& workers, const settings::Settings& settings) {
    const settings::DeviceFilter filter(settings);
    const auto cores = static_cast<std::uint64_t>(settings.number("cores", 0, 1 << 16));
    const std::uint64_t memoryLimit = settings.memoryLimit();
    std::ignore = settings.encryption();
    Connections result;
    std::vector<Site> sites;
    std::ranges::transform(workers, std::back_inserter(sites), siteNamed);
    std::optional<transport::Key> key;
    if (!std::ranges::all_of(sites, &Site::isLocal)) {
        key = clientKey(settings, sites);
        const auto start = [] {
            system::bePrompt();
            return std::make_shared<transport::Context>(transport::Context::stripesFor(system::allowedCores().size()));
        };
        result.context = std::async(std::launch::async, start).get();
    }
    atEach(sites, [&](Site& site) {
        if (key && !site.isLocal())
            askDaemon(site, *result.context, *key, settings.keyFile());
        else
            site.devices = executor::listDevices();
    });

    std::vector<protocol::DeviceInfo> offered;
    std::vector<std::pair<const Site*, std::size_t>> origins;
    for (const Site& site : sites) {
        for (std::size_t i = 0; i < site.devices.size(); ++i) {
            offered.emplace_back(site.devices[i]).worker = site.name;
            origins.emplace_back(&site, i);
        }
    }
    const std::vector<std::size_t> chosen = filter.select(offered);
    if (chosen.empty())
        throw DeviceError(filter.explainEmpty(offered));
    std::vector<protocol::DeviceInfo*> local;
    result.devices.reserve(chosen.size());
    for (const std::size_t i : chosen) {
        result.devices.push_back({.info = offered[i], .roundTripSeconds = origins[i].first->roundTripSeconds});
        if (origins[i].first->isLocal())
            local.push_back(&result.devices.back().info);
    }
    executor::shareCores(local, cores);
    for (protocol::DeviceInfo* info : local)
        executor::capMemory(*info, memoryLimit);

    atEach(sites, [&](Site& site) {
        system::bePrompt();
        for (std::size_t i = 0; i < chosen.size(); ++i) {
            Connections::Device& device = result.devices[i];
            try {
                if (origins[chosen[i]].first == &site)
                    open(site, origins[chosen[i]].second, {i}, result, settings);
            } catch (const Error& error) {
                device.failure = error.what();
            }
        }
    });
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
