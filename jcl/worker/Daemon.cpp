#include <jcl/worker/Daemon.h>

#include <jcl/Error.h>
#include <jcl/executor/Devices.h>
#include <jcl/protocol/Wire.h>
#include <jcl/settings/DeviceFilter.h>
#include <jcl/settings/DeviceLimits.h>
#include <transport/Error.h>

#include <fmt/core.h>

#include <array>
#include <filesystem>
#include <utility>

namespace jcl::worker {
namespace {

transport::Key keyFor(const std::string& path, const transport::Address& address) {
    if (std::error_code unreadable; !std::filesystem::exists(path, unreadable) && !unreadable) {
        if (!address.isLoopback())
            throw SettingsError(
                fmt::format("a worker on the network needs the grid's key, and {0} is missing. Run `jcl "
                            "keygen` on one machine, and copy its file here with `scp -p`",
                            path));
        std::ignore = transport::Key::generate().save(path);
    }
    try {
        return transport::Key::load(path);
    } catch (const transport::Error& error) {
        throw SettingsError(error.what());
    }
}

/// Every setting is handed on, so that a later change to jcl.conf does not reach a running worker's executors.
std::vector<std::string> commandFor(const settings::Settings& given, std::size_t device, std::uint64_t units,
                                    int loadTable) {
    std::vector<std::string> command{"/proc/self/exe", fmt::format("--executor={}:{}:{}", device, units, loadTable)};
    for (const settings::Setting& setting : settings::table()) {
        if (setting.worker && !given.text(setting.name).empty())
            command.push_back(fmt::format("--{}={}", setting.name, given.text(setting.name)));
    }
    return command;
}

} // namespace

Daemon::Daemon(const Options& flags)
    : _given(flags), _settings(_given), _key(keyFor(_given.keyFile(), _settings.address)) {
    const settings::DeviceFilter filter(_given);
    const auto clients = static_cast<std::size_t>(_given.number("clients", 1, 4096));
    const double longestChunk = 1e-3 * static_cast<double>(_given.number("chunk", 0, 3'600'000));
    _socket.limit(4096); // its requests are a few bytes
    const std::uint16_t port = _settings.address.port;
    _settings.address.port =
        _socket.listen(_settings.address.host, port == 0 ? _settings.ports : transport::PortRange{port, port}, _key,
                       transport::Protection::Encrypted);

    std::vector<protocol::DeviceInfo> all = executor::listDevices();
    const std::vector<std::size_t> chosen = filter.select(all);
    if (chosen.empty())
        throw DeviceError(filter.explainEmpty(all));
    settings::applyLimits(all, chosen, _given);

    for (const std::size_t index : chosen) {
        const auto command = [this, index, most = all[index].computeUnits,
                              loadTable = _loadTables.emplace_back().descriptor()](std::uint64_t units) {
            return commandFor(_given, index, units == 0 ? most : std::min(units, most), loadTable);
        };
        _list.devices.emplace_back(all[index]).longestChunk = longestChunk;
        _properties.push_back(executor::describeDevice(index));
        _pools.emplace_back(command, all[index].name, clients, all[index].type == DeviceType::Cpu);
        _utilisation.emplace_back(0);
    }
    _sampler = std::jthread([this](const std::stop_token& stop) { sampleLoad(stop); });
    if (_settings.http)
        _server.emplace(*_settings.http, [this] { return status(); });

    _socket.start([this](const transport::Message& request) { handle(request); });
    for (const ExecutorPool& pool : _pools)
        pool.awaitFirst();
}

Daemon::~Daemon() {
    _socket.close();
}

void Daemon::announceStop() {
    _leaving = true;
    for (ExecutorPool& pool : _pools)
        pool.announceStop();
}

bool Daemon::idle() {
    return std::ranges::all_of(_pools, [](ExecutorPool& pool) { return pool.serving() == 0; });
}

std::string Daemon::summary() const {
    std::string text;
    for (const protocol::DeviceInfo& device : _list.devices)
        text += fmt::format("Device: {}, {} compute units, {} MiB, {}\n", device.name, device.computeUnits,
                            device.memoryBytes >> 20, device.driver);
    text += fmt::format("Key: fingerprint {}, from {}\n", _key.fingerprint(), _given.keyFile());
    text += fmt::format("Ports to open: TCP {} and {}\n", _settings.address.port,
                        _settings.ports.first == 0 ? "any free ones"
                                                   : fmt::format("{}-{}", _settings.ports.first, _settings.ports.last));
    if (_server)
        text += fmt::format("Status: {}\n", _server->url());
    return text + fmt::format("Listening on {}\n", _settings.address.text());
}

protocol::WorkerStatus Daemon::status() {
    const double now = system::steadySeconds();
    protocol::WorkerStatus status{JCL_VERSION, now - _started, _leaving};
    for (std::size_t i = 0; i < _pools.size(); ++i)
        _loadTables[i].describe(
            status.devices.emplace_back(protocol::DeviceStatus{_list.devices[i], _pools[i].failure(), _utilisation[i]}),
            now);
    return status;
}

void Daemon::sampleLoad(const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::vector<double> busy(_loadTables.size());
    for (double last = system::steadySeconds(); !stop.stop_requested();) {
        std::condition_variable_any().wait_for(lock, stop, std::chrono::seconds(1), [] { return false; });
        const double now = system::steadySeconds();
        for (std::size_t i = 0; i < busy.size(); ++i) {
            const double seconds = _loadTables[i].others(now).busySeconds;
            _utilisation[i] = std::clamp((seconds - std::exchange(busy[i], seconds)) / (now - last), 0.0, 1.0);
        }
        last = now;
    }
}

void Daemon::handle(const transport::Message& request) {
    const auto answer = [this, sender = std::vector(request.parts.front().begin(), request.parts.front().end())](
                            const protocol::Message& message) {
        const std::vector<std::byte> bytes = protocol::encode(message);
        _socket.send(std::array<transport::Bytes, 2>{sender, bytes});
    };
    try {
        const protocol::Message message = protocol::decode(request.parts.back());
        const auto* admit = std::get_if<protocol::Admit>(&message);
        const auto* describe = std::get_if<protocol::Describe>(&message);
        if (std::holds_alternative<protocol::AskStatus>(message))
            answer(status());
        else if (_leaving)
            answer(protocol::Refusal{"the worker is stopping"});
        else if (std::holds_alternative<protocol::ListDevices>(message))
            answer(_list);
        else if (admit != nullptr && admit->device < _pools.size())
            _pools[admit->device].admit(admit->computeUnits, answer, _socket.senderGone());
        else if (describe != nullptr && describe->device < _properties.size())
            answer(_properties[describe->device]);
        else
            answer(protocol::Refusal{"the worker does not know that request or that device"});
    } catch (const protocol::WireError& error) {
        answer(protocol::Refusal{error.what()}); // a client of another version reads only this worker's version
    }
}

} // namespace jcl::worker
