#pragma once

#include <jcl/plan/memory/Schedule.h>
#include <jcl/plan/model/Member.h>

#include <map>
#include <memory>

namespace jcl::plan {

/// The state of one program's build on one device.
struct ProgramBuild {
    bool ended = false;
    std::string error; ///< Includes the build log. Empty unless the build failed.
    std::string log;   ///< The log of a successful build.
    bool wrongOptions = false;
    std::vector<std::shared_ptr<const Signature>> signatures;
};

/// One program on the devices that have been asked to build it.
using ProgramBuilds = std::map<DeviceId, ProgramBuild>;

/// Tracks the programs that the executors hold. Past a limit, the least recently used program is forgotten, unless it
/// has program-scope variables.
class ProgramTable {
public:
    static constexpr std::size_t limit = 256;

    ProgramTable(const Members& members, Schedule& schedule) : _members(members), _schedule(schedule) {}

    /// Starts the missing builds. The program is not forgotten while the caller holds the result.
    std::shared_ptr<const ProgramBuilds> load(const std::shared_ptr<const ProgramSource>& source,
                                              const std::vector<DeviceId>& devices);

    /// Null if it is not loaded. Holding the result has the same effect as for `load`.
    [[nodiscard]] std::shared_ptr<const ProgramBuilds> find(ProgramId program) const;

    void built(const Completion& completion);

    /// Counts the loss against the program that the device was building. After too many, that program is banned.
    void lost(const MemberLost& loss);

private:
    struct Entry {
        std::shared_ptr<ProgramBuilds> builds = std::make_shared<ProgramBuilds>();
        std::uint64_t lastUsed = 0;
        bool keepsState = false;
        unsigned crashes = 0;
        std::string ban = {}; // why no device may build it any more
    };
    void forgetOne();

    const Members& _members;
    Schedule& _schedule;
    std::map<ProgramId, Entry> _programs;
    std::map<InstructionId, std::tuple<ProgramId, std::shared_ptr<ProgramBuilds>, DeviceId>> _building;
    std::uint64_t _uses = 0;
};

} // namespace jcl::plan
