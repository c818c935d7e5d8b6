#include <jcl/plan/model/History.h>

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace jcl::plan {

std::size_t History::identityOf(const std::string& name) {
    const auto index = static_cast<std::size_t>(std::ranges::find(_identities, name) - _identities.begin());
    if (index == _identities.size())
        _identities.push_back(name);
    return index;
}

void History::addDevice(const DeviceInfo& info) {
    for (unsigned twin = 0;; ++twin) {
        const std::size_t identity =
            identityOf(fmt::format("{}\n{}\n{}\n{}\n{}", info.host, info.name, info.driver, info.computeUnits, twin));
        if (std::ranges::none_of(_entries,
                                 [&](const DeviceEntry& slot) { return slot.present && slot.identity == identity; }))
            return _entries.push_back({identity});
    }
}

History::Program& History::use(ProgramId id) {
    constexpr std::size_t mostPrograms = 1024;
    if (_programs.size() >= mostPrograms && !knows(id))
        _programs.erase(std::ranges::min_element(_programs, {}, [](const auto& one) { return one.second.lastUsed; }));
    Program& program = _programs[id];
    program.lastUsed = ++_uses;
    return program;
}

const History::Track* History::find(const Work& work, DeviceId device) const {
    const auto program = _programs.find(work.key.program);
    if (program == _programs.end())
        return nullptr;
    const auto track = program->second.tracks.find({work.key.kernel, _entries.at(device.value).identity});
    return track == program->second.tracks.end() ? nullptr : &track->second;
}

std::size_t History::devicesThatRan(const Work& work) const {
    if (!knows(work.key.program))
        return 0;
    const auto& tracks = _programs.at(work.key.program).tracks;
    return std::count_if(tracks.lower_bound({work.key.kernel, 0}), tracks.upper_bound({work.key.kernel, SIZE_MAX}),
                         [](const auto& entry) { return !entry.second.runs.samples().empty(); });
}

History::Track& History::edit(const Work& work, DeviceId device) {
    const auto [entry, fresh] =
        use(work.key.program).tracks.try_emplace({work.key.kernel, _entries.at(device.value).identity});
    if (fresh)
        entry->second.kernel = work.call->signature->name;
    entry->second.changed = true;
    return entry->second;
}

void History::ran(const Work& work, DeviceId device, double seconds) {
    constexpr std::uint64_t alwaysTaken = 8; // runs of a kernel, however short they are
    constexpr double worthTaking = 0.001;    // seconds of skipped runs, after which one is taken
    Track& track = edit(work, device);
    track.skipped += seconds;
    if (track.taken >= alwaysTaken && track.skipped < worthTaking && !track.stale)
        return;
    track.runs.add(pointOf(work), seconds, std::exchange(track.stale, false));
    track.secondsElsewhere = track.skipped = 0;
    ++track.taken;
}

static std::vector<double> sizeOf(const Work& work) {
    return {std::log1p(static_cast<double>(work.range.items()))};
}

void History::count(const Work& work) {
    JobCount& jobs = use(work.key.program).counts[work.key.kernel];
    if (jobs.now.runs++ == 0) {
        jobs.kernel = work.call->signature->name;
        jobs.now.point = sizeOf(work);
    }
    jobs.changed = true;
}

std::uint64_t History::jobsToCome(const Work& work) const {
    const auto program = _programs.find(work.key.program);
    if (program == _programs.end() || !program->second.counts.contains(work.key.kernel))
        return 0;
    const JobCount& jobs = program->second.counts.at(work.key.kernel);
    const bool beganAlike = jobs.now.runs > 0 ? jobs.now.point == jobs.before.point : sizeOf(work) == jobs.before.point;
    return beganAlike && jobs.now.runs < jobs.before.runs ? jobs.before.runs - jobs.now.runs : 0;
}

void History::setHome(ProgramId id, std::optional<DeviceId> device) {
    Program& program = use(id);
    const std::string identity = device ? _identities[_entries.at(device->value).identity] : "";
    program.homeChanged = std::exchange(program.home, identity) != identity || program.homeChanged;
}

std::optional<DeviceId> History::formerHome(ProgramId id) const {
    const auto program = _programs.find(id);
    for (DeviceId device; program != _programs.end() && device.value < _entries.size(); ++device.value) {
        const DeviceEntry& entry = _entries[device.value];
        if (entry.present && _identities[entry.identity] == program->second.formerHome)
            return device;
    }
    return std::nullopt;
}

double History::longestRun(ProgramId id) const {
    double longest = 0;
    if (!knows(id))
        return longest;
    for (const auto& [key, track] : _programs.at(id).tracks) {
        for (const Sample& sample : track.runs.samples())
            longest = std::max(longest, sample.point.empty() ? 0 : std::exp(sample.cost + sample.point.front()));
    }
    return longest;
}

void History::loadHistory(const ProgramHistory& past) {
    Program& program = use(past.program);
    for (const KernelHistory& kernel : past.kernels) {
        if (kernel.kernel.empty())
            program.formerHome = kernel.device;
        else if (kernel.device.empty() && !kernel.samples.empty())
            program.counts[hashOfKernel(kernel.kernel)].before = kernel.samples.front();
        else
            program.tracks.try_emplace({hashOfKernel(kernel.kernel), identityOf(kernel.device)},
                                       Track{kernel.kernel, Regression(kernel.samples), kernel.secondsElsewhere});
    }
}

std::vector<ProgramHistory> History::takeChanged() {
    std::vector<ProgramHistory> changed;
    for (auto& [id, program] : _programs) {
        ProgramHistory past{id};
        for (auto& [key, track] : program.tracks) {
            if (std::exchange(track.changed, false))
                past.kernels.push_back(
                    {track.kernel, _identities[key.second], track.runs.samples(), track.secondsElsewhere});
        }
        for (auto& [kernel, jobs] : program.counts) {
            if (std::exchange(jobs.changed, false))
                past.kernels.push_back({jobs.kernel, "", {jobs.now}});
        }
        if (std::exchange(program.homeChanged, false))
            past.kernels.push_back({"", program.home.value()});
        if (!past.kernels.empty())
            changed.push_back(std::move(past));
    }
    return changed;
}

} // namespace jcl::plan
