#include <jcl/icd/Session.h>

#include <jcl/engine/ExitGuard.h>
#include <jcl/engine/Reconnector.h>
#include <jcl/icd/Common.h>
#include <jcl/launch/Platforms.h>
#include <jcl/system/Fork.h>
#include <jcl/system/Remark.h>
#include <transport/Ranks.h>

#include <cstdlib>

namespace jcl::icd {

namespace {

protocol::Balancing::Kind placementOf(const settings::Settings& settings) {
    using Kind = protocol::Balancing::Kind;
    constexpr std::array kinds{Kind::Adaptive, Kind::RoundRobin, Kind::ShortestQueue};
    return kinds.at(settings.placement());
}

bool areAlike(const std::vector<protocol::DeviceInfo>& devices) {
    return std::ranges::all_of(devices, [&first = devices.front()](const protocol::DeviceInfo& device) {
        return device.name == first.name && device.vendor == first.vendor && device.driver == first.driver;
    });
}

void saveHistoryAtExit() {
    static const system::ForkDetector detector;
    std::atexit([] {
        if (!detector.isInChild()) // a forked child has none of the engine's threads
            theEngine().saveHistory();
    });
}

} // namespace

bool Session::isWanted() {
    static const bool wanted = [] {
        try {
            return transport::Ranks::areWanted() ||
                   (!launch::isJclPlatformOff() && !settings::Settings().workers().empty());
        } catch (const Error& error) {
            system::remark(error.what());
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
        findDevices();
    } catch (const std::exception& error) {
        system::remark(error.what());
    }
}

void Session::findDevices() {
    const settings::Settings settings;
    const bool asGpus = settings.presentsGpus();
    const std::size_t form = settings.singleDevice();
    const bool single = form != 0;
    _placement = placementOf(settings);
    _splitting = static_cast<Splitting>(settings.split());
    _inferenceCache = settings.inferenceCache();
    _reports = settings.reportFile().has_value();
    _recovers = single && settings.recovers() && !transport::Ranks::areWanted();
    _hurries = single && !transport::Ranks::areWanted() && _splitting != Splitting::Always &&
               _placement == protocol::Balancing::Kind::Adaptive && !settings.requiresAll();
    _connector.emplace(settings.workers(), settings, engine::Connector::User::Driver, _hurries);
    const std::vector<protocol::DeviceInfo>& infos = _connector->devices();
    std::vector<Answers> answers;
    answers.reserve(infos.size());
    for (const protocol::DeviceInfo& info : infos)
        answers.push_back(presented(_connector->describe(answers.size()), info, asGpus));
    _engine = engine::Engine::make(settings, _recovers, true);
    _rounds = _engine->rounds();
    _callbacks.emplace(1);
    _background.emplace(1);
    if (_rounds != nullptr)
        engine::drainAtExit(_engine);
    else
        saveHistoryAtExit();
    if (single)
        _devices.emplace_back(
            new Device(Device::virtualIndex, commonInfo(infos), commonAnswers(answers, form == 2 || areAlike(infos))));
    for (std::size_t i = 0; i < infos.size() && !single; ++i)
        _devices.emplace_back(new Device(i, infos[i], std::move(answers[i])));
}

void Session::openMembers(Device& device) {
    engine::Connections connections;
    try {
        connections = _connector->openAll(_hurries);
    } catch (const Error& error) {
        system::remark(error.what());
        throw StatusError{CL_DEVICE_NOT_AVAILABLE};
    }
    const auto joining = [this](const engine::Connections::Device& member) {
        const std::lock_guard lock(_formatsMutex);
        if (member.link && !_commonFormats)
            _memberFormats.push_back(member.imageFormats);
    };
    _engine->join(connections, joining);
    if (!_hurries) // otherwise the program starts on one member
        _engine->awaitPeers();
    if (_rounds == nullptr) {
        _engine->setReconnector(std::make_unique<engine::Reconnector>(*_engine, std::move(*_connector), joining));
        _engine->reconnector().start();
        _reconnector = &_engine->reconnector();
    }
    device.bind(std::make_shared<const Binding>());
}

bool Session::hasDeferred() const {
    engine::Reconnector* reconnector = _reconnector;
    return reconnector != nullptr && reconnector->hasDeferred();
}

bool Session::isJoining() const {
    const engine::Reconnector* reconnector = _reconnector;
    return reconnector != nullptr && reconnector->isJoining();
}

void Session::joinDeferred() {
    if (engine::Reconnector* reconnector = _reconnector)
        reconnector->joinDeferred();
}

const protocol::Properties& Session::commonFormats() {
    joinDeferred();
    const std::lock_guard lock(_formatsMutex);
    if (!_commonFormats)
        _commonFormats = commonImageFormats(std::exchange(_memberFormats, {}));
    return *_commonFormats;
}

void Session::open(const std::vector<Ref<Device>>& devices) {
    const std::lock_guard lock(_opening);
    if (Device& only = *_devices.front(); only.isVirtual() && !only.isOpen())
        openMembers(only);
    std::vector<Device*> lacking;
    std::vector<engine::Connector::Request> requests;
    for (const Ref<Device>& device : devices) {
        if (!device->isOpen())
            device->bind(takeSpare(device->request()));
        if (!device->isOpen()) {
            lacking.push_back(device.get());
            requests.push_back(device->request());
        }
    }
    if (!requests.empty()) {
        const engine::Connections connections = _connector->open(requests);
        _engine->join(connections);
        _engine->awaitPeers();
        for (std::size_t i = 0; i < lacking.size(); ++i)
            lacking[i]->bind(std::make_shared<const Binding>(
                Binding{protocol::DeviceId{_members++}, connections.devices[i].imageFormats,
                        !connections.devices[i].info.sharesMemory && _rounds == nullptr}));
    }
    for (const Ref<Device>& device : devices) {
        if (const std::string loss = device->loss(); !loss.empty()) {
            system::remark(loss);
            throw StatusError{CL_DEVICE_NOT_AVAILABLE};
        }
    }
}

void Session::keepSpare(const engine::Connector::Request& request, std::shared_ptr<const Binding> binding) {
    const std::lock_guard lock(_sparesMutex);
    _spares.emplace(std::pair(request.device, request.computeUnits), std::move(binding));
}

std::shared_ptr<const Binding> Session::takeSpare(const engine::Connector::Request& request) {
    for (;;) {
        std::unique_lock lock(_sparesMutex);
        const auto spare = _spares.extract({request.device, request.computeUnits});
        lock.unlock();
        if (!spare)
            return nullptr;
        if (_engine->lossOf(spare.mapped()->id.value()).empty())
            return spare.mapped();
    }
}

} // namespace jcl::icd
