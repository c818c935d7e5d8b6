#include <jcl/plan/memory/ProgramTable.h>

namespace jcl::plan {

std::shared_ptr<const ProgramBuilds> ProgramTable::load(const std::shared_ptr<const ProgramSource>& source,
                                                        const std::vector<DeviceId>& devices) {
    if (_programs.size() >= limit && !_programs.contains(source->id))
        forgetOne();
    Entry& entry = _programs[source->id];
    entry.lastUsed = ++_uses;
    entry.keepsState = source->traits.keepsState;
    for (const DeviceId device : devices) {
        const auto [build, lacking] = entry.builds->try_emplace(device);
        if (lacking && !entry.ban.empty()) {
            build->second.ended = true;
            build->second.error = entry.ban;
        } else if (lacking && _members[device].isPresent()) {
            const InstructionId id =
                _schedule.issue(Build{source}, {.kind = PendingInstruction::Kind::Build, .location = device});
            _building[id] = {source->id, entry.builds, device};
        }
    }
    return entry.builds;
}

std::shared_ptr<const ProgramBuilds> ProgramTable::find(ProgramId program) const {
    const auto found = _programs.find(program);
    return found == _programs.end() ? nullptr : found->second.builds;
}

void ProgramTable::built(const Completion& completion) {
    const auto [program, builds, device] = _building.extract(completion.id).mapped();
    ProgramBuild& build = builds->at(device);
    build.ended = true;
    build.error = completion.error;
    build.log = completion.log;
    build.wrongOptions = completion.wrongOptions;
    for (const Signature& signature : completion.signatures)
        build.signatures.push_back(std::make_shared<const Signature>(signature));
}

void ProgramTable::lost(const MemberLost& loss) {
    constexpr unsigned enough = 10; // two crashes, or ten losses of any kind
    for (const auto& [id, building] : _building) {
        if (std::get<DeviceId>(building) != loss.device)
            continue;
        Entry& entry = _programs.at(std::get<ProgramId>(building));
        entry.crashes += loss.crashed ? enough / 2 : 1;
        if (entry.crashes >= enough)
            entry.ban = "building it keeps ending executors, last on " + _members[loss.device].info.label() + ": " +
                        loss.reason;
        return; // an executor builds one at a time
    }
}

void ProgramTable::forgetOne() {
    auto oldest = _programs.end();
    for (auto entry = _programs.begin(); entry != _programs.end(); ++entry) {
        if (entry->second.builds.use_count() == 1 && !entry->second.keepsState &&
            (oldest == _programs.end() || entry->second.lastUsed < oldest->second.lastUsed))
            oldest = entry;
    }
    if (oldest == _programs.end())
        return;
    for (const auto& [device, build] : *oldest->second.builds)
        if (build.ended)
            _schedule.issue(Forget{oldest->first}, {.location = device});
    _programs.erase(oldest);
}

} // namespace jcl::plan
