#include <jcl/engine/WorkerEndpoint.h>

#include <jcl/engine/LocalLink.h>
#include <jcl/engine/RemoteLink.h>
#include <jcl/executor/Devices.h>
#include <transport/Error.h>

#include <fmt/core.h>

namespace jcl::engine {

using namespace std::chrono_literals;

WorkerEndpoint::WorkerEndpoint(GridContext& gridContext, const std::string& name)
    : _gridContext(gridContext), _name(name) {
    if (isLocal())
        return;
    try {
        _given = transport::Address::parse(name, protocol::defaultPort);
    } catch (const transport::Error& error) {
        throw SettingsError(fmt::format("among the workers, {}", error.what()));
    }
    _name = _given.text();
}

bool WorkerEndpoint::isLoopback() const {
    try {
        return isLocal() || _given.resolved().isLoopback();
    } catch (const transport::Error&) { // `reach` reports the error
        return false;
    }
}

std::unique_ptr<ControlChannel> WorkerEndpoint::connectToDaemon() {
    return std::make_unique<ControlChannel>(_gridContext.context(), _address, *_key, _stop);
}

void WorkerEndpoint::atDaemon(const std::function<void(ControlChannel&)>& ask) {
    _key = isLocal() ? &_gridContext.worker->key() : &_gridContext.key(false);
    try {
        _address = isLocal() ? _gridContext.worker->address() : _given.resolved();
        _isNear = _address.isOwn();
        auto daemon = connectToDaemon();
        ask(*daemon);
        _daemon = std::move(daemon);
    } catch (const WorkerUnavailable& unavailable) {
        const std::string hint = fmt::format(": it is no jcl-worker, or its key is not the one in {} (fingerprint {})",
                                             _gridContext.settings.keyFile(), _key->fingerprint());
        throw WorkerUnavailable(unavailable.cause,
                                fmt::format("worker {}: {}{}", _name, unavailable.what(),
                                            unavailable.cause == WorkerUnavailable::Cause::Key ? hint : ""));
    } catch (const std::runtime_error& error) {
        throw WorkerUnavailable(WorkerUnavailable::Cause::Silence, fmt::format("worker {}: {}", _name, error.what()));
    }
}

void WorkerEndpoint::reach(std::stop_token stop, const std::stop_token& impatience) {
    _stop = std::move(stop);
    _devices.clear();
    _daemon.reset();
    const auto survey = [&](ControlChannel& daemon) {
        const std::stop_callback givingUp(impatience, [&] { daemon.giveUpConnecting(); });
        auto devices = daemon.ask<protocol::DeviceList>(protocol::ListDevices(), 4s).devices;
        _roundTripSeconds = 1;
        for (int i = 0; i < 3; ++i) {
            const auto start = std::chrono::steady_clock::now();
            daemon.ask<protocol::DeviceList>(protocol::ListDevices(), 4s);
            const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
            _roundTripSeconds = std::min(_roundTripSeconds, taken.count());
        }
        _devices = std::move(devices);
    };
    if (inProcess())
        _devices = executor::listDevices();
    else
        atDaemon(survey);
    for (protocol::DeviceInfo& device : _devices)
        device.worker = _name;
}

protocol::WorkerStatus WorkerEndpoint::status() {
    protocol::WorkerStatus status;
    atDaemon([&](ControlChannel& daemon) { status = daemon.ask<protocol::WorkerStatus>(protocol::AskStatus(), 4s); });
    return status;
}

protocol::Properties WorkerEndpoint::describe(std::size_t device) {
    try {
        return _daemon->ask<protocol::Properties>(protocol::Describe{device}, 4s);
    } catch (const ConnectionError& error) {
        throw ConnectionError(fmt::format("worker {}: {}", _name, error.what()));
    }
}

/// A connection on which the daemon has just answered. It may have gone since `reach`, or have been restarted.
std::unique_ptr<ControlChannel> WorkerEndpoint::takeDaemon() {
    auto daemon = _daemon && !_daemon->isBroken() ? std::move(_daemon) : connectToDaemon();
    daemon->ask<protocol::DeviceList>(protocol::ListDevices(), 4s);
    return daemon;
}

WorkerEndpoint::Admission WorkerEndpoint::admit(std::size_t device, std::uint64_t computeUnits) {
    Admission admission{device};
    if (!inProcess()) {
        admission.daemon = takeDaemon();
        // The worker may have to warm an executor up.
        admission.ticket = admission.daemon->ask<protocol::Ticket>(protocol::Admit{device, computeUnits}, 150s);
    }
    return admission;
}

Connections::Device WorkerEndpoint::open(Admission admission, const protocol::DeviceInfo& info, std::size_t links) {
    Connections::Device device{.info = info, .roundTripSeconds = _roundTripSeconds};
    if (inProcess()) {
        device.link = std::make_shared<LocalLink>(
            executor::Executor::Setup{admission.device, info.computeUnits, _gridContext.settings.cacheFolder(), {}});
        return device;
    }
    try {
        const bool encryptAll = _gridContext.settings.encryption() == settings::Encryption::All;
        const auto link =
            std::make_shared<RemoteLink>(_gridContext.context(),
                                         RemoteLink::Setup{_address.host, admission.ticket, encryptAll,
                                                           _gridContext.settings.sharesMemory(), links, _stop},
                                         std::move(admission.daemon));
        if (_gridContext.user == GridContext::User::Driver)
            device.imageFormats = link->imageFormats();
        device.contact = link->contact();
        device.info.sharesMemory = link->sharesBuffers();
        device.info.usesHostMemory = info.usesHostMemory && link->sharesBuffers();
        if (link->sharesBuffers())
            device.roundTripSeconds = nearRoundTripSeconds;
        device.link = link;
        return device;
    } catch (const std::runtime_error& error) {
        throw ConnectionError(fmt::format("its executor on port {}: {}; the ports that the worker prints must be open",
                                          admission.ticket.port, error.what()));
    }
}

} // namespace jcl::engine
