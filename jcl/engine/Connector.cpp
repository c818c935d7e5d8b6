#include <jcl/engine/Connector.h>

#include <jcl/engine/Endpoints.h>
#include <jcl/engine/replica/RankDevices.h>
#include <jcl/launch/Platforms.h>
#include <jcl/plan/policy/RunTimes.h>
#include <jcl/settings/DeviceFilter.h>
#include <jcl/settings/DeviceLimits.h>
#include <jcl/system/Cores.h>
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

/// The time that the other workers get once one has answered: as long again, and a little more. Thread-safe.
class GracePeriod {
public:
    [[nodiscard]] std::stop_token ended() const { return _ended.get_token(); }

    /// Each answer begins it anew, since the client works through those of a large grid one by one.
    void begin() {
        constexpr std::chrono::milliseconds least(50); // a worker on a local network connects in about 3
        const std::lock_guard lock(_mutex);
        const Clock::time_point now = Clock::now();
        _due = now + (now - _made) + least;
        if (!_timer.joinable())
            _timer = std::jthread([this](const std::stop_token& stop) { run(stop); });
    }

private:
    using Clock = std::chrono::steady_clock;

    void run(const std::stop_token& stop) {
        std::unique_lock lock(_mutex);
        while (!stop.stop_requested() && Clock::now() < _due)
            std::condition_variable_any().wait_until(lock, stop, Clock::time_point(_due), [] { return false; });
        _ended.request_stop();
    }

    const Clock::time_point _made = Clock::now();
    std::stop_source _ended;
    std::mutex _mutex;
    Clock::time_point _due;
    std::jthread _timer;
};

} // namespace

Connector::Connector(const std::vector<std::string>& workers, const settings::Settings& settings, User user,
                     bool hurries)
    : _gridContext(std::make_shared<GridContext>(settings, user)) {
    // Invalid settings are reported before anything starts.
    std::ignore =
        std::tuple(settings::DeviceFilter(settings), settings.cores(), settings.memoryLimit(), settings.encryption(),
                   settings.sharesMemory(), settings.requiresAll(), settings.recovers(), settings.patienceSeconds(),
                   settings.size("checkpoint-memory"), settings.isOn("history"), settings.isOn("explain"));
    if (transport::Ranks* ranks = ranksOfProcess()) {
        _rankDevices = std::make_shared<RankDevices>(*ranks, *_gridContext);
        choose();
        return;
    }
    for (const std::string& name : workers)
        _endpoints.emplace_back(*_gridContext, name);
    if (!std::ranges::all_of(_endpoints, &WorkerEndpoint::isLocal))
        _gridContext->key(std::ranges::all_of(_endpoints, &WorkerEndpoint::isHere));
    if (std::ranges::any_of(_endpoints, &WorkerEndpoint::isLocal) &&
        (user == User::Driver || launch::vendorsAreHidden()))
        _gridContext->worker.emplace(std::vector{"--cores=" + settings.text("cores"),
                                                 "--memory=" + settings.text("memory"),
                                                 "--cache=" + settings.cacheFolder()});
    reachAll(hurries && !settings.requiresAll());
    choose();
}

void Connector::reachAll(bool hurries) {
    const settings::DeviceFilter filter(_gridContext->settings);
    GracePeriod grace;
    const auto reach = [&](WorkerEndpoint& endpoint) {
        endpoint.reach({}, grace.ended());
        if (hurries && !filter.select(endpoint.devices()).empty())
            grace.begin();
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
                    device =
                        endpoint.open(endpoint.admit(index, requests[i].computeUnits), device.info, {first + i}, links);
            } catch (const Error& error) {
                device.failure = error.what();
            }
        }
    };
    for (std::future<void>& opening : atEach(_endpoints, openOwn))
        opening.get();
    return result;
}

bool Connector::isWeak(std::size_t device) const {
    const auto powerOf = [this](std::size_t index) { return plan::powerOf(_devices[index], UINT64_MAX); };
    for (std::size_t other = 0; other < _devices.size(); ++other) {
        if (powerOf(other) > plan::Tuning().slowFactor * powerOf(device) &&
            (_origins[other].first == _origins[device].first || _origins[other].first->isHere()))
            return true;
    }
    return false;
}

/// Returns the number of the others.
std::size_t Connector::moveWeakToEnd() {
    std::size_t others = _devices.size();
    for (std::size_t index = others; index-- > 0;) {
        const auto moveBehindOthers = [&](auto& list) {
            const auto place = list.begin() + static_cast<std::ptrdiff_t>(index);
            std::rotate(place, place + 1, list.begin() + static_cast<std::ptrdiff_t>(others));
        };
        if (!isWeak(index))
            continue;
        moveBehindOthers(_devices);
        moveBehindOthers(_origins);
        --others;
    }
    return others;
}

Connections Connector::openAll(bool defersWeak) {
    _opened = 0; // after a call that threw
    const auto openUpTo = [this](std::size_t end) {
        std::vector<Request> requests;
        while (_opened + requests.size() < end)
            requests.push_back({_opened + requests.size()});
        return open(requests);
    };
    Connections result = openUpTo(defersWeak && !_rankDevices ? moveWeakToEnd() : _devices.size());
    const auto failures = [&] { return std::ranges::count(result.devices, nullptr, &Connections::Device::link); };
    if (failures() > 0 && _opened < _devices.size())
        std::ranges::copy(openUpTo(_devices.size()).devices, std::back_inserter(result.devices));
    for (; _devices.size() > _opened; _devices.pop_back(), _origins.pop_back())
        _deferring.insert(_origins.back().first);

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
