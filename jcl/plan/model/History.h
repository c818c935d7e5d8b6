#pragma once

#include <jcl/plan/model/Regression.h>

#include <map>

namespace jcl::plan {

/// The past runs of each kernel on each device, in terms that mean the same to a later grid.
class History {
public:
    struct Track {
        std::string kernel;
        Regression runs = Regression();
        double secondsElsewhere = 0; ///< The seconds for which the kernel has run elsewhere since its last turn here.
        bool stale = false;          ///< Its next run here is meant to tell whether the others still hold.
        std::uint64_t taken = 0;     ///< The runs that this grid has added.
        double skipped = 0;          ///< The seconds of those that it has left out since.
        bool changed = false;
    };

    /// For the next `DeviceId`. Of devices that look alike, it takes the history of the first that is absent.
    void addDevice(const DeviceInfo& info);
    void removeDevice(DeviceId device) { _entries.at(device.value).present = false; }

    /// Null if there is none.
    [[nodiscard]] const Track* find(const Work& work, DeviceId device) const;

    /// Makes one if need be, and takes it to be changed.
    Track& edit(const Work& work, DeviceId device);

    /// The device would take so long for all of the work. Most very short runs are left out, to save time.
    void ran(const Work& work, DeviceId device, double seconds);

    [[nodiscard]] bool knows(ProgramId program) const { return _programs.contains(program); }

    /// Tracks that it has already stay as they are.
    void loadHistory(const ProgramHistory& past);

    /// The tracks that have changed since the last call.
    std::vector<ProgramHistory> takeChanged();

private:
    struct DeviceEntry {
        std::size_t identity;
        bool present = true;
    };
    struct Program {
        std::map<std::pair<std::uint64_t, std::size_t>, Track> tracks; // by the kernel's hash and the identity
        std::uint64_t lastUsed = 0;
    };

    std::size_t identityOf(const std::string& name);
    Program& use(ProgramId id);

    std::vector<std::string> _identities;
    std::vector<DeviceEntry> _entries;
    std::map<ProgramId, Program> _programs;
    std::uint64_t _uses = 0;
};

} // namespace jcl::plan
