#pragma once

#include <jcl/plan/memory/Schedule.h>
#include <jcl/plan/model/Member.h>

#include <map>
#include <memory>

namespace jcl::plan {

/// One program on one device.
struct ProgramBuild {
    bool ended = false;
    std::string error; ///< With the log. Empty unless it failed.
    std::string log;   ///< Otherwise.
    bool wrongOptions = false;
    std::vector<std::shared_ptr<const Signature>> signatures;
};

/// One program on the devices that have been asked to build it.
using ProgramBuilds = std::map<DeviceId, ProgramBuild>;

/// The programs that the executors hold. Past a limit, the one that was used least recently is forgotten,
/// unless it has variables of its own.
class ProgramTable {
public:
    static constexpr std::size_t limit = 256;

    ProgramTable(const Members& members, Schedule& schedule) : _members(members), _schedule(schedule) {}

    /// Starts the builds that are lacking. The program is not forgotten while the result is held.
    std::shared_ptr<const ProgramBuilds> load(const std::shared_ptr<const ProgramSource>& source,
                                              const std::vector<DeviceId>& devices);

    /// Null if it is not loaded.
    [[nodiscard]] const ProgramBuilds* find(ProgramId program) const;

    void built(const Completion& completion);

    /// The program that the device was building is built nowhere any more, once that has happened too often.
    void lost(const MemberLost& loss);

private:
    struct Entry {
        std::shared_ptr<ProgramBuilds> builds = std::make_shared<ProgramBuilds>();
        std::uint64_t lastUsed = 0;
        bool keepsState = false;
        unsigned crashes = 0;
        std::string ban = {}; // why it is not built
    };
    void forgetOne();

    const Members& _members;
    Schedule& _schedule;
    std::map<ProgramId, Entry> _programs;
    std::map<InstructionId, std::tuple<ProgramId, std::shared_ptr<ProgramBuilds>, DeviceId>> _building;
    std::uint64_t _uses = 0;
};

} // namespace jcl::plan
