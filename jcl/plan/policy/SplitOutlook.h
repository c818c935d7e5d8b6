#pragma once

#include <jcl/plan/policy/GridView.h>

namespace jcl::plan {

/// What the planner knows of a call that has yet to be submitted, for deciding whether to prepare it for splitting.
struct SplitOutlook {
    SplitOutlook(const GridView& grid, const std::shared_ptr<const KernelCall>& call, std::size_t unfinished);
    /// For a wide call that is as long as any in the program's history.
    SplitOutlook(const GridView& grid, ProgramId program);

    double measuredSeconds = 0; ///< The call's time on its best device. 0 if no device has run its kernel.
    double queuedSeconds = 0;   ///< Of the commands that have yet to start, if they are like this one.
    double roundsPerSecond = 1; ///< Of an innermost loop on the most powerful device, at a guess.
    double mostSaved = 0;       ///< The fraction of all the devices' power that the others have.
    bool isOnCpu = false;       ///< The most powerful device is one.
    bool isBusy = false;        ///< Holding the call back for a moment should idle no device.
    bool isOnOneDevice = false; ///< The program has a loop, which is not split.
    bool hasProvedLong = false; ///< The kernel's earlier launches were long enough to weigh splitting one.
    bool hasSpread = false;     ///< Several devices have run the kernel, so it has likely run in chunks before.
    bool awaitsNoTime = false;  ///< The call's time is known, or no command is unfinished that could show it.

private:
    void weighDevices(const Members& members, std::uint64_t items);
};

} // namespace jcl::plan
