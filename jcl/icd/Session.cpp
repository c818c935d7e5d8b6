#include <jcl/icd/Session.h>

#include <jcl/launch/Platforms.h>

namespace jcl::icd {

bool Session::isWanted() {
    static const bool wanted = [] {
        try {
            return !launch::servesVendors() && !settings::Settings().workers().empty();
        } catch (const Error& error) {
            complain(error.what());
            return false;
        }
    }();
    return wanted;
}

Session& Session::get() {
    static auto* const session = new Session();
    return *session;
}

Session::Session() {
    refuseChildren();
    try {
        survey();
    } catch (const std::exception& error) {
        complain(error.what());
    }
}

void Session::survey() {
    const settings::Settings settings;
    const bool asGpus = settings.presentsGpus();
    _connector.emplace(settings.workers(), settings, engine::Connector::User::Driver);
    std::vector<Ref<Device>> devices;
    for (const protocol::DeviceInfo& info : _connector->devices())
        devices.emplace_back(
            new Device(devices.size(), info, presented(_connector->describe(devices.size()), info, asGpus)));
    _engine = std::make_shared<engine::Engine>(settings, false, true);
    _callbacks.emplace(1);
    _devices = std::move(devices);
}

void Session::open(const std::vector<Ref<Device>>& devices) {
    const std::lock_guard lock(_opening);
    std::vector<Device*> lacking;
    std::vector<engine::Connector::Request> requests;
    for (const Ref<Device>& device : devices) {
        if (!device->isOpen())
            device->take(takeSpare(device->request()));
        if (!device->isOpen()) {
            lacking.push_back(device.get());
            requests.push_back(device->request());
        }
    }
    if (!requests.empty()) {
        const engine::Connections connections = _connector->open(requests);
        _engine->join(connections);
        for (std::size_t i = 0; i < lacking.size(); ++i)
            lacking[i]->take(std::make_shared<const Seat>(Seat{{_members++}, connections.devices[i].imageFormats}));
    }
    for (const Ref<Device>& device : devices) {
        if (const std::string loss = _engine->lossOf(device->id()); !loss.empty()) {
            complain(device->info().label() + ": " + loss);
            throw Refusal{CL_DEVICE_NOT_AVAILABLE};
        }
    }
}

void Session::keepSpare(const engine::Connector::Request& request, std::shared_ptr<const Seat> seat) {
    const std::lock_guard lock(_sparing);
    _spares.emplace(std::pair(request.device, request.computeUnits), std::move(seat));
}

std::shared_ptr<const Seat> Session::takeSpare(const engine::Connector::Request& request) {
    for (;;) {
        std::unique_lock lock(_sparing);
        const auto spare = _spares.extract({request.device, request.computeUnits});
        lock.unlock();
        if (!spare)
            return nullptr;
        if (_engine->lossOf(spare.mapped()->id).empty())
            return spare.mapped();
    }
}

} // namespace jcl::icd
