#include <jcl/engine/Connector.h>

#include <jcl/engine/Endpoints.h>
#include <jcl/engine/replica/RankDevices.h>
#include <jcl/launch/Platforms.h>
#include <jcl/plan/policy/RunTimes.h>
#include <jcl/settings/DeviceFilter.h>
#include <jcl/settings/DeviceLimits.h>
#include <jcl/system/Cores.h>
#include <transport/Context.h>
#include <transport/Error.h>

#include <fmt/format.h>

#include <future>
#include <utility>

namespace jcl::engine {
namespace {

transport::Ranks* ranksOfProcess() {
    try {
        return transport::Ranks::ofProcess();
    } catch (const transport::Error& error) {
        throw ConnectionError(error.what());
    }
}

} // namespace

Connector::Connector(const std::vector<std::string>& workers, const settings::Settings& settings, User user,
                     bool hurries)
    : _gridContext(std::make_shared<GridContext>(settings, user)) {
    settings.checkForClient(); // before anything starts
    if (transport::Ranks* ranks = ranksOfProcess()) {
        _rankDevices = std::make_shared<RankDevices>(*ranks, *_gridContext);
        choose();
        return;
    }
    for (const std::string& name : workers)
        _endpoints.emplace_back(*_gridContext, name);
    if (!std::ranges::all_of(_endpoints, &WorkerEndpoint::isLocal))
        _gridContext->key(std::ranges::all_of(_endpoints, &WorkerEndpoint::isLoopback));
    if (std::ranges::any_of(_endpoints, &WorkerEndpoint::isLocal) &&
        (user == User::Driver || launch::vendorsAreHidden()))
        _gridContext->worker.emplace(std::vector{"--cores=" + settings.text("cores"),
                                                 "--memory=" + settings.text("memory"),
                                                 "--cache=" + settings.cacheFolder()});
    reachAll(hurries);
    choose();
}

/// Once a worker has answered, the others get as long again, and a little more. Each answer begins that time anew,
/// since the client works through those of a large grid one by one.
void Connector::reachAll(bool hurries) {
    constexpr std::chrono::milliseconds least(50); // a worker on a local network connects in about 3
    const settings::DeviceFilter filter(_gridContext->settings);
    const auto began = std::chrono::steady_clock::now();
    const auto timers = std::make_shared<std::atomic<unsigned>>();
    const std::stop_source impatience;
    const auto reach = [&](WorkerEndpoint& endpoint) {
        endpoint.reach({}, impatience.get_token());
        if (!hurries || filter.select(endpoint.devices()).empty())
            return;
        ++*timers;
        _gridContext->context().reactor().postAfter(std::chrono::steady_clock::now() - began + least, [=] {
            if (--*timers == 0)
                impatience.request_stop();
        });
    };
    std::vector<std::string> failures;
    for (std::future<void>& reaching : atEach(_endpoints, reach)) {
        try {
            reaching.get();
        } catch (const ConnectionError& error) {
            failures.emplace_back(error.what());
        }
    }
    const auto offers = [](const WorkerEndpoint& endpoint) { return !endpoint.devices().empty(); };
    if (!failures.empty() && (_gridContext->settings.requiresAll() || std::ranges::none_of(_endpoints, offers)))
        throw ConnectionError(fmt::to_string(fmt::join(failures, "\n")));
    std::ranges::for_each(failures, warnOfUnavailable);
}

void Connector::choose() {
    const settings::Settings& settings = _gridContext->settings;
    std::vector<protocol::DeviceInfo> offered;
    std::vector<std::pair<WorkerEndpoint*, std::size_t>> origins;
    for (WorkerEndpoint& endpoint : _endpoints) {
        for (std::size_t i = 0; i < endpoint.devices().size(); ++i) {
            offered.push_back(endpoint.devices()[i]);
            origins.emplace_back(&endpoint, i);
        }
    }
    for (std::size_t i = 0; _rankDevices && i < _rankDevices->devices().size(); ++i) {
        offered.push_back(_rankDevices->devices()[i]);
        origins.emplace_back(nullptr, i);
    }
    const settings::DeviceFilter filter(settings);
    const std::vector<std::size_t> chosen = filter.select(offered);
    if (chosen.empty())
        throw DeviceError(filter.explainEmpty(offered));

    std::vector<std::size_t> own;
    _devices.reserve(chosen.size());
    for (const std::size_t i : chosen) {
        _devices.push_back(offered[i]);
        if (const WorkerEndpoint* endpoint = _origins.emplace_back(origins[i]).first;
            endpoint != nullptr && endpoint->inProcess())
            own.push_back(_devices.size() - 1);
    }
    settings::applyLimits(_devices, own, settings);
}

protocol::Properties Connector::describe(std::size_t device) {
    const auto [endpoint, index] = _origins.at(device);
    return _rankDevices ? _rankDevices->describe(index) : endpoint->describe(index);
}

Connections Connector::open(const std::vector<Request>& requests) {
    Connections result{_gridContext, {}};
    auto links = static_cast<std::size_t>(
        std::ranges::count_if(_origins, [](const auto& origin) { return origin.first && !origin.first->inProcess(); }));
    for (const auto& [device, units] : requests) {
        result.devices.push_back({_devices.at(device)});
        if (units != 0) {
            result.devices.back().info.computeUnits = units;
            ++links;
        }
    }
    const std::uint64_t first = std::exchange(_opened, _opened + requests.size());
    if (_rankDevices) {
        std::vector<std::size_t> which;
        std::ranges::transform(requests, std::back_inserter(which),
                               [this](const Request& request) { return _origins[request.device].second; });
        _rankDevices->open(result.devices, which, {first});
    }
    const auto openOwn = [&](WorkerEndpoint& endpoint) {
        system::useShortTimeSlice();
        for (std::size_t i = 0; i < requests.size(); ++i) {
            Connections::Device& device = result.devices[i];
            try {
                if (const auto [origin, index] = _origins[requests[i].device]; origin == &endpoint)
                    device = endpoint.open(endpoint.admit(index, requests[i].computeUnits), device.info, links);
            } catch (const Error& error) {
                device.failure = error.what();
            }
        }
    };
    for (std::future<void>& opening : atEach(_endpoints, openOwn))
        opening.get();
    return result;
}

/// For how long the device should be left to the reconnector. None if the program may have to start on it.
std::optional<Connector::Seconds> Connector::deferralOf(std::size_t device) const {
    constexpr Seconds ofWeak(1); // by then the cost of opening a device hardly shows
    const auto powerOf = [this](std::size_t index) { return plan::powerOf(_devices[index], UINT64_MAX); };
    const auto isNear = [this](std::size_t index) { return _origins[index].first->isNear(); };
    std::optional<Seconds> deferral;
    for (std::size_t other = 0; other < _devices.size(); ++other) {
        if (powerOf(other) > plan::Tuning().slowFactor * powerOf(device) &&
            (_origins[other].first == _origins[device].first || isNear(other)))
            return ofWeak;
        if (!isNear(device) && powerOf(other) >= powerOf(device) &&
            (isNear(other) || other < device || powerOf(other) > powerOf(device)))
            deferral = Seconds(0);
    }
    return deferral;
}

/// Moves the devices that can be deferred to the end, and returns their deferrals.
std::vector<Connector::Seconds> Connector::moveDeferredToEnd() {
    std::vector<std::optional<Seconds>> all;
    while (all.size() < _devices.size())
        all.push_back(deferralOf(all.size()));
    std::vector<Seconds> deferrals;
    for (std::size_t index = 0; index < all.size(); ++index) {
        const auto moveToEnd = [&](auto& list) {
            const auto place = list.begin() + static_cast<std::ptrdiff_t>(index - deferrals.size());
            std::rotate(place, place + 1, list.end());
        };
        if (const std::optional<Seconds> deferral = all[index]) {
            moveToEnd(_devices);
            moveToEnd(_origins);
            deferrals.push_back(*deferral);
        }
    }
    return deferrals;
}

Connections Connector::openAll(bool defers) {
    _opened = 0; // after a call that threw
    const auto openUpTo = [this](std::size_t end) {
        std::vector<Request> requests;
        while (_opened + requests.size() < end)
            requests.push_back({_opened + requests.size()});
        return open(requests);
    };
    std::vector<Seconds> deferrals = defers && !_rankDevices ? moveDeferredToEnd() : std::vector<Seconds>();
    Connections result = openUpTo(_devices.size() - deferrals.size());
    const auto failures = [&] { return std::ranges::count(result.devices, nullptr, &Connections::Device::link); };
    if (failures() > 0 && _opened < _devices.size())
        std::ranges::copy(openUpTo(_devices.size()).devices, std::back_inserter(result.devices));
    for (; _devices.size() > _opened; _devices.pop_back(), _origins.pop_back(), deferrals.pop_back()) {
        Seconds& ofWorker = _deferrals.try_emplace(_origins.back().first, deferrals.back()).first->second;
        ofWorker = std::min(ofWorker, deferrals.back());
    }

    const bool mayLack = !_gridContext->settings.requiresAll() && failures() < std::ssize(result.devices);
    for (const Connections::Device& device : result.devices) {
        if (device.link)
            continue;
        const std::string message = fmt::format("{}: {}", device.info.label(), device.failure);
        if (mayLack)
            warnOfUnavailable(message);
        else if (device.info.isLocal())
            throw DeviceError(message);
        else
            throw ConnectionError(message);
    }
    return result;
}

} // namespace jcl::engine
