#include <jcl/engine/Tracer.h>

#include <jcl/Error.h>
#include <transport/Ranks.h>

#include <Poco/JSONString.h>
#include <fmt/core.h>

#include <chrono>
#include <cstring>
#include <fstream>
#include <mutex>
#include <utility>

namespace jcl::engine {

/// A trace file. It is valid JSON after every `flush`, since a program may end at any time.
class Tracer::File {
public:
    static std::shared_ptr<File> named(const std::string& path) {
        static std::mutex mutex;
        static auto* const files = new std::map<std::string, std::shared_ptr<File>>();
        const std::lock_guard lock(mutex);
        std::shared_ptr<File>& file = (*files)[path];
        return file ? file : file = std::make_shared<File>(path);
    }

    explicit File(const std::string& path) : _stream(path) {
        if (!(_stream << "[\n" << std::flush))
            throw SettingsError(fmt::format("cannot write the trace {}: {}", path, std::strerror(errno)));
        flush();
    }

    [[nodiscard]] double seconds() const {
        const transport::Unreplicated unreplicated;
        return std::chrono::duration<double>(std::chrono::steady_clock::now() - _opened).count();
    }

    std::uint64_t newRow() {
        const std::lock_guard lock(_mutex);
        return ++_rows;
    }

    void add(const std::string& event) {
        const std::lock_guard lock(_mutex);
        _stream << std::exchange(_separator, ",\n") << event;
    }

    void flush() {
        const std::lock_guard lock(_mutex);
        _stream << "\n]\n" << std::flush;
        _stream.seekp(-3, std::ios::cur);
    }

private:
    const std::chrono::steady_clock::time_point _opened = std::chrono::steady_clock::now();
    std::mutex _mutex;
    std::ofstream _stream;
    const char* _separator = "";
    std::uint64_t _rows = 0;
};

Tracer::Tracer(const std::string& path, const plan::Planner& planner)
    : _file(File::named(path)), _planner(planner), _opened(_file->seconds()) {}

void Tracer::issued(protocol::Instruction& instruction) {
    using namespace protocol; // NOLINT(google-build-using-namespace): all here is about instructions
    if (instruction.location.isClient())
        return;
    const DeviceId device = instruction.location.device();
    const auto show = [&](const char* category, std::string name, std::string detail) {
        instruction.traced = true;
        _open.emplace(instruction.id.value, Open{device, category, std::move(name), std::move(detail)});
    };
    const auto move = [&](std::string name, const Strided& bytes) {
        show("transfer", std::move(name), fmt::format(R"("bytes":{})", bytes.size()));
    };
    const auto describe = [&]<class One>(const One& one) {
        if constexpr (std::is_same_v<One, Launch>)
            show("kernel", _planner.programs().find(one.program)->at(device).signatures.at(one.kernel)->name,
                 fmt::format(R"("first":{},"steps":{},"expected_ms":{:.3f})", one.steps.begin, one.steps.size(),
                             1e3 * one.expectedSeconds));
        else if constexpr (std::is_same_v<One, Build>)
            show("build", "build", {});
        else if constexpr (std::is_same_v<One, Send>)
            move(fmt::format("to device {}", one.peer.value), one.bytes);
        else if constexpr (std::is_same_v<One, Receive>)
            move(fmt::format("from device {}", one.peer.value), one.bytes);
        else if constexpr (std::is_same_v<One, Upload> || std::is_same_v<One, Download>)
            move(std::is_same_v<One, Upload> ? "from the client" : "to the client", one.bytes);
        else if constexpr (std::is_same_v<One, Copy> || std::is_same_v<One, Fill>)
            move(std::is_same_v<One, Copy> ? "copy" : "fill", one.bytes);
    };

    std::visit(describe, instruction.operation);
}

void Tracer::ended(const std::vector<protocol::Completion>& completions, double now) {
    for (const protocol::Completion& completion : completions) { // the latest one best dates the device's clock
        if (const auto open = _open.find(completion.id.value); open != _open.end() && completion.traced.end != 0)
            _rows[open->second.device].clock.place(completion.traced.end, now);
    }
    bool any = false;
    for (const protocol::Completion& completion : completions) {
        if (const auto open = _open.extract(completion.id.value); open && completion.traced.end != 0) {
            write(open.mapped(), completion, now);
            any = true;
        }
    }
    if (any)
        _file->flush();
}

void Tracer::write(const Open& open, const protocol::Completion& completion, double now) {
    Row& row = _rows[open.device];
    const auto label = [&](const char* what, std::size_t lane, const std::string& name) {
        _file->add(fmt::format(R"({{"ph":"M","name":"{}_name","pid":{},"tid":{},"args":{{"name":{}}}}})", what,
                               row.number, lane, Poco::toJSON(name, Poco::JSON_WRAP_STRINGS)));
    };
    if (row.number == 0) {
        row.number = _file->newRow();
        label("process", 0,
              fmt::format("device {}: {}", open.device.value, _planner.members()[open.device].info.label()));
    }
    const double end = 1e6 * (_opened + row.clock.place(completion.traced.end, now));
    const double length = 1e-3 * static_cast<double>(completion.traced.size());
    // Events of one lane must not overlap.
    auto lane = std::ranges::find_if(
        row.lanes, [&](const Lane& one) { return one.category == open.category && one.freeFrom <= end - length + 5; });
    if (lane == row.lanes.end()) {
        lane = row.lanes.insert(lane, {open.category});
        label("thread", 1000 * row.number + row.lanes.size(), open.category + std::string("s"));
    }
    const double begin = std::max(end - length, lane->freeFrom); // the estimate of a clock moves a little
    lane->freeFrom = std::max(end, begin) + 0.002;
    const std::string error =
        completion.error.empty() ? "" : R"("error":)" + Poco::toJSON(completion.error, Poco::JSON_WRAP_STRINGS);
    _file->add(
        fmt::format(R"({{"ph":"X","cat":"{}","name":{},"pid":{},"tid":{},"ts":{:.3f},"dur":{:.3f},"args":{{{}}}}})",
                    open.category, Poco::toJSON(open.name, Poco::JSON_WRAP_STRINGS), row.number,
                    1000 * row.number + (lane - row.lanes.begin()) + 1, begin, std::max(end - begin, 0.0),
                    error.empty() ? open.detail : error));
}

} // namespace jcl::engine
