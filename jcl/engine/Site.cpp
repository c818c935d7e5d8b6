#include <jcl/engine/Site.h>

#include <jcl/engine/LocalLink.h>
#include <jcl/engine/RemoteLink.h>
#include <jcl/executor/Devices.h>
#include <transport/Error.h>

#include <fmt/core.h>

namespace jcl::engine {

using namespace std::chrono_literals;

Site::Site(Ground& ground, const std::string& name) : _ground(ground), _name(name) {
    if (isLocal())
        return;
    try {
        _given = transport::Address::parse(name, protocol::defaultPort);
    } catch (const transport::Error& error) {
        throw SettingsError(fmt::format("among the workers, {}", error.what()));
    }
    _name = _given.text();
}

bool Site::isHere() const {
    try {
        return isLocal() || _given.resolved().isLoopback();
    } catch (const transport::Error&) { // `reach` tells of that
        return false;
    }
}

std::unique_ptr<Conversation> Site::call() {
    return std::make_unique<Conversation>(_ground.context(), _address, *_key, _stop);
}

void Site::atDaemon(const std::function<void(Conversation&)>& ask) {
    _key = isLocal() ? &_ground.worker->key() : &_ground.key(false);
    try {
        _address = isLocal() ? _ground.worker->address() : _given.resolved();
        ask(*call());
    } catch (const Absence& absence) {
        const std::string hint = fmt::format(": it is no jcl-worker, or its key is not the one in {} (fingerprint {})",
                                             _ground.settings.keyFile(), _key->fingerprint());
        throw Absence(absence.cause, fmt::format("worker {}: {}{}", _name, absence.what(),
                                                 absence.cause == Absence::Cause::Key ? hint : ""));
    } catch (const std::runtime_error& error) {
        throw Absence(Absence::Cause::Silence, fmt::format("worker {}: {}", _name, error.what()));
    }
}

void Site::reach(std::stop_token stop) {
    _stop = std::move(stop);
    _devices.clear();
    const auto survey = [this](Conversation& daemon) {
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

protocol::WorkerStatus Site::status() {
    protocol::WorkerStatus status;
    atDaemon([&](Conversation& daemon) { status = daemon.ask<protocol::WorkerStatus>(protocol::AskStatus(), 4s); });
    return status;
}

protocol::Properties Site::describe(std::size_t device) {
    try {
        return call()->ask<protocol::Properties>(protocol::Describe{device}, 4s);
    } catch (const ConnectionError& error) {
        throw ConnectionError(fmt::format("worker {}: {}", _name, error.what()));
    }
}

Site::Admission Site::admit(std::size_t device, std::uint64_t computeUnits) {
    Admission admission{device};
    if (!inProcess()) {
        admission.daemon = call();
        admission.daemon->ask<protocol::DeviceList>(protocol::ListDevices(), 4s); // it may have gone since
        // The worker may have to warm an executor up.
        admission.ticket = admission.daemon->ask<protocol::Ticket>(protocol::Admit{device, computeUnits}, 150s);
    }
    return admission;
}

Connections::Device Site::open(Admission admission, const protocol::DeviceInfo& info, protocol::DeviceId id,
                               std::size_t links) {
    Connections::Device device{.info = info, .roundTripSeconds = _roundTripSeconds};
    if (inProcess()) {
        device.link = std::make_shared<LocalLink>(
            executor::Executor::Setup{admission.device, info.computeUnits, _ground.settings.cacheFolder(), {}});
        return device;
    }
    try {
        const bool encryptAll = _ground.settings.encryption() == settings::Encryption::All;
        const auto link = std::make_shared<RemoteLink>(
            _ground.context(), RemoteLink::Setup{_address.host, admission.ticket, encryptAll, links, id, _stop},
            std::move(admission.daemon));
        if (_ground.user == Ground::User::Driver)
            device.imageFormats = link->imageFormats();
        device.contact = link->contact();
        device.link = link;
        return device;
    } catch (const std::runtime_error& error) {
        throw ConnectionError(fmt::format("its executor on port {}: {}; the ports that the worker prints must be open",
                                          admission.ticket.port, error.what()));
    }
}

} // namespace jcl::engine
