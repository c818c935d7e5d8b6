#include <jcl/Error.h>
#include <jcl/engine/KernelReport.h>
#include <jcl/plan/geometry/Footprint.h>
#include <jcl/system/Fork.h>
#include <jcl/system/Remark.h>
#include <transport/Ranks.h>

#include <Poco/JSONString.h>
#include <fmt/format.h>

#include <cstring>

namespace jcl::engine {
namespace {

std::string whyWhole(const protocol::KernelCall& call) {
    if (std::string obstacle = plan::splitObstacle(call); !obstacle.empty())
        return obstacle;
    if (call.devices.size() == 1)
        return "it has one device";
    if (call.range.steps() <= call.range.groupSteps())
        return "it has one layer of work-groups";
    return "it can split, but one device was expected to end it sooner";
}

std::string sizeText(std::uint64_t bytes) {
    return bytes < 10'000 ? fmt::format("{} bytes", bytes) : fmt::format("{:.2f} MB", static_cast<double>(bytes) / 1e6);
}

std::string jsonOf(const std::string& text) {
    return Poco::toJSON(text, Poco::JSON_WRAP_STRINGS);
}

} // namespace

KernelReport& KernelReport::to(const std::string& path) {
    static std::mutex mutex;
    static auto* const reports =
        new std::map<std::string, std::unique_ptr<KernelReport>>(); // grids may outlast the exit
    static const system::ForkDetector detector;
    [[maybe_unused]] static const int registered = std::atexit([] {
        if (detector.isInChild())
            return;
        const transport::Unreplicated unreplicated;
        for (const auto& [name, report] : *reports) {
            const std::lock_guard lock(report->_mutex);
            name.empty() ? system::remark(report->text()) : report->writeJson();
        }
    });
    const std::lock_guard lock(mutex);
    if (!reports->contains(path))
        reports->emplace(path, std::unique_ptr<KernelReport>(new KernelReport(path)));
    return *reports->at(path);
}

KernelReport::KernelReport(const std::string& path) {
    const transport::Unreplicated unreplicated;
    if (!path.empty() && (_file.open(path), !_file))
        throw SettingsError(fmt::format("cannot write the report {}: {}", path, std::strerror(errno)));
}

void KernelReport::add(const protocol::Outcome& outcome, const plan::Members& members) {
    const std::lock_guard lock(_mutex);
    std::map<protocol::BufferId, std::uint64_t> moved = outcome.bytesMoved;
    _elapsedSeconds += outcome.elapsedSeconds;
    if (outcome.call) {
        const protocol::KernelCall& call = *outcome.call;
        std::vector<std::string> names;
        std::ranges::transform(call.signature->parameters, std::back_inserter(names), &protocol::Parameter::name);
        Kernel& kernel = _kernels[{std::string(call.functionName()), names}];
        double seconds = 0;
        std::size_t devices = 0;
        for (protocol::DeviceId device; device.value < outcome.deviceStats.size(); ++device.value) {
            const protocol::DeviceStats& stats = outcome.deviceStats[device.value];
            const std::string name = fmt::format("device {}: {}", device.value, members[device].info.label());
            _aloneSeconds[name] += stats.aloneSeconds;
            _aloneLaunches[name] += stats.aloneSeconds > 0 ? 1 : 0;
            if (stats.items == 0 && (call.anyDevice || std::ranges::count(call.devices, device) != 0))
                kernel.leftOut[name] = stats.leftOut.substr(0, stats.leftOut.find(":\n"));
            if (!stats.lost.empty())
                _lost[name] = stats.lost;
            if (stats.items > 0) {
                kernel.items[name] += stats.items;
                seconds = std::max(seconds, stats.busySeconds);
                ++devices;
            }
        }
        _launches += devices > 0 ? 1 : 0;
        const Manner manner = devices > 1 ? Manner(call.range.cut(), "")
                                          : Manner(std::nullopt, outcome.failure ? "it failed" : whyWhole(call));
        for (Launches* launches : {&kernel.all, &kernel.manners[manner]})
            *launches = {launches->count + 1, launches->seconds + seconds};
        for (std::size_t i = 0; i < call.arguments.size(); ++i) {
            const protocol::BufferAccess& access = call.arguments[i].access;
            if (!call.arguments[i].isBuffer())
                continue;
            Argument& argument = kernel.arguments.try_emplace(i, Argument{names[i]}).first->second;
            argument.bytes += std::exchange(moved[access.buffer], 0);
            if (access.merging() != nullptr && devices > 1) {
                argument.sharing = access.merging()->name();
                argument.reason = access.pattern.reach->whyMerged;
            }
        }
    }
    for (const auto& [buffer, bytes] : moved)
        _otherBytes += bytes;
}

std::vector<std::pair<std::string, const KernelReport::Kernel*>> KernelReport::longestFirst() const {
    std::vector<std::pair<std::string, const Kernel*>> all;
    all.reserve(_kernels.size());
    for (const auto& [key, kernel] : _kernels)
        all.emplace_back(key.first, &kernel);
    std::ranges::stable_sort(all, std::greater(), [](const auto& one) { return one.second->all.seconds; });
    return all;
}

std::optional<std::pair<std::string, double>> KernelReport::bestAlone() const {
    std::optional<std::pair<std::string, double>> best;
    for (const auto& [device, seconds] : _aloneSeconds) {
        if (_aloneLaunches.at(device) >= _launches && _launches > 0 && (!best || seconds < best->second))
            best = {device, seconds};
    }
    return best;
}

std::string KernelReport::text() const {
    std::string text = "report of the kernels, the longest first";
    const auto line = std::back_inserter(text);
    for (const auto& [name, kernel] : longestFirst()) {
        fmt::format_to(line, "\n{}: {} launch{}, {:.3f} ms", name, kernel->all.count,
                       kernel->all.count == 1 ? "" : "es", 1e3 * kernel->all.seconds);
        for (const auto& [manner, launches] : kernel->manners)
            fmt::format_to(line, "\n  {} {}", launches.count,
                           manner.first ? fmt::format("split along dimension {}", *manner.first)
                                        : "whole: " + manner.second);
        double items = 0;
        for (const auto& [device, some] : kernel->items)
            items += static_cast<double>(some);
        for (const auto& [device, some] : kernel->items)
            fmt::format_to(line, "\n  {:.0f}% on {}", 100 * static_cast<double>(some) / items, device);
        for (const auto& [device, reason] : kernel->leftOut) {
            if (!kernel->items.contains(device) && !reason.starts_with("the job runs unsplit"))
                fmt::format_to(line, "\n  none on {}: {}", device, reason);
        }
        for (const auto& [index, argument] : kernel->arguments)
            fmt::format_to(line, "\n  '{}' moved {}{}", argument.name, sizeText(argument.bytes),
                           argument.sharing.empty() ? "" : fmt::format(", {}: {}", argument.sharing, argument.reason));
    }
    text += "\nreads, copies and all else moved " + sizeText(_otherBytes);
    for (const auto& [device, reason] : _lost)
        fmt::format_to(line, "\nlost {}: {}", device, reason);
    if (const auto best = bestAlone())
        fmt::format_to(
            line, "\nall launches took {:.3f} ms, with their transfers\nalone, they would take about {:.3f} ms on {}",
            1e3 * _elapsedSeconds, 1e3 * best->second, best->first);
    return text;
}

void KernelReport::writeJson() {
    std::vector<std::string> kernels;
    for (const auto& [name, kernel] : longestFirst()) {
        std::vector<std::string> manners;
        std::vector<std::string> devices;
        std::vector<std::string> arguments;
        manners.reserve(kernel->manners.size());
        devices.reserve(kernel->items.size());
        arguments.reserve(kernel->arguments.size());
        for (const auto& [manner, launches] : kernel->manners)
            manners.push_back(fmt::format(R"({{"launches":{},"seconds":{},{}}})", launches.count, launches.seconds,
                                          manner.first ? fmt::format(R"("dimension":{})", *manner.first)
                                                       : R"("whole":)" + jsonOf(manner.second)));
        for (const auto& [device, items] : kernel->items)
            devices.push_back(fmt::format(R"({{"name":{},"items":{}}})", jsonOf(device), items));
        for (const auto& [index, argument] : kernel->arguments)
            arguments.push_back(fmt::format(
                R"({{"name":{},"bytes":{}{}}})", jsonOf(argument.name), argument.bytes,
                argument.sharing.empty()
                    ? ""
                    : fmt::format(R"(,"sharing":"{}","reason":{})", argument.sharing, jsonOf(argument.reason))));
        kernels.push_back(
            fmt::format(R"({{"name":{},"launches":{},"seconds":{},"ran":[{}],"devices":[{}],"arguments":[{}]}})",
                        jsonOf(name), kernel->all.count, kernel->all.seconds, fmt::join(manners, ","),
                        fmt::join(devices, ","), fmt::join(arguments, ",")));
    }
    const auto best = bestAlone();
    const std::string alone =
        best ? fmt::format(R"("bestAlone":{{"name":{},"seconds":{}}},)", jsonOf(best->first), best->second) : "";
    if (!(_file << fmt::format("{{\"version\":1,\"seconds\":{},{}\"otherBytes\":{},\"kernels\":[\n{}\n]}}\n",
                               _elapsedSeconds, alone, _otherBytes, fmt::join(kernels, ",\n"))
                << std::flush))
        system::remark(fmt::format("cannot write the report: {}", std::strerror(errno)));
}

} // namespace jcl::engine
