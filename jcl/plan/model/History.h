#pragma once

#include <jcl/plan/model/Regression.h>

#include <map>
#include <optional>

namespace jcl::plan {

/// The past runs of each kernel on each device, keyed so that a later grid can use them.
class History {
public:
    struct Track {
        std::string kernel;
        Regression runs = Regression();
        double secondsElsewhere = 0; ///< How long the kernel has run on other devices since it last ran on this one.
        bool stale = false;          ///< The next run here is meant to tell whether the older samples still hold.
        std::uint64_t taken = 0;     ///< The runs that this grid has added.
        double skipped = 0;          ///< The seconds of the runs left out since the last one that was added.
        bool changed = false;
    };

    /// Adds the next `DeviceId`. Among identical devices, it gets the first history that no present member uses.
    void addDevice(const DeviceInfo& info);
    void removeDevice(DeviceId device) { _entries.at(device.value).present = false; }

    /// Null if the kernel has no track on the device.
    [[nodiscard]] const Track* find(const Work& work, DeviceId device) const;

    /// How many devices have run the kernel, present or not.
    [[nodiscard]] std::size_t devicesThatRan(const Work& work) const;

    /// Creates the track if need be, and marks it as changed.
    Track& edit(const Work& work, DeviceId device);

    /// Records that the device would take `seconds` for all the work. Most very short runs are skipped, to save time.
    void ran(const Work& work, DeviceId device, double seconds);

    /// Counts a job, wherever it runs, and whether or not it is built for splitting.
    void count(const Work& work);

    /// How many more jobs of the kernel the last grid ran than this one has so far. 0 if they began at another size.
    [[nodiscard]] std::uint64_t jobsToCome(const Work& work) const;

    /// Records the device on which the program's loop runs, or that it is split.
    void setHome(ProgramId program, std::optional<DeviceId> device);
    /// The last grid's, if it is present.
    [[nodiscard]] std::optional<DeviceId> formerHome(ProgramId program) const;

    /// The longest that a job of the program has taken on any device. 0 if none is known.
    [[nodiscard]] double longestRun(ProgramId program) const;

    [[nodiscard]] bool knows(ProgramId program) const { return _programs.contains(program); }

    /// Adds saved tracks. Tracks that are already present stay as they are.
    void loadHistory(const ProgramHistory& past);

    /// The tracks that have changed since the last call.
    std::vector<ProgramHistory> takeChanged();

private:
    struct DeviceEntry {
        std::size_t identity;
        bool present = true;
    };
    struct JobCount {
        std::string kernel;
        Sample now = {{}, 0, 0};
        Sample before = {{}, 0, 0};
        bool changed = false;
    };
    struct Program {
        std::map<std::uint64_t, JobCount> counts;                      // by the kernel's hash
        std::map<std::pair<std::uint64_t, std::size_t>, Track> tracks; // by the kernel's hash and the identity
        std::string formerHome;                                        // an identity
        std::optional<std::string> home;
        bool homeChanged = false;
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
