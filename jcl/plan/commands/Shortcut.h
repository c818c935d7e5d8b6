#pragma once

#include <jcl/plan/memory/ProgramTable.h>
#include <jcl/plan/memory/WindowTable.h>

namespace jcl::plan {

/// A command of a replicated program that touches only pinned buffers. It changes nothing in the directory, so it needs
/// no plan, and the ranks that have no part in it need not know of it.
class Shortcut {
public:
    /// Bytes of a pinned window that an instruction touches.
    struct Use {
        WindowId window;
        Interval bytes;
        bool writes;
    };
    struct Step {
        Instruction instruction; ///< It is after nothing so far.
        std::vector<Use> uses;
    };

    /// So many ids are set aside for each.
    static constexpr std::uint64_t ids = 2;

    /// For the devices of that rank. Its instructions take the ids from `first` on.
    Shortcut(const Members& members, const WindowTable& windows, const ProgramTable& programs, std::uint64_t rank,
             InstructionId first)
        : _members(members), _windows(windows), _programs(programs), _rank(rank), _first(first) {}

    /// These return false if the command has to be planned.
    bool take(const RunJob& command);
    bool take(const CopyBuffers& command);
    bool take(const FillBuffer& command);
    static bool take(const CopyBox& /*command*/) { return false; }

    std::vector<Step> steps; ///< That rank's part.

private:
    [[nodiscard]] const Window* pinOf(BufferId buffer, Interval bytes) const;
    [[nodiscard]] bool isOwn(Location device) const { return _members[device.device()].info.rank == _rank; }

    const Members& _members;
    const WindowTable& _windows;
    const ProgramTable& _programs;
    const std::uint64_t _rank;
    const InstructionId _first;
};

} // namespace jcl::plan
