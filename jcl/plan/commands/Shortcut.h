#pragma once

#include <jcl/plan/memory/ProgramTable.h>
#include <jcl/plan/memory/WindowTable.h>

namespace jcl::plan {

/// Turns a replicated program's command that touches only pinned buffers directly into instructions. Such a command
/// changes nothing in the directory, so it needs no plan, and only the ranks that run it do any work for it.
class Shortcut {
public:
    /// Bytes of a pinned window that an instruction touches.
    struct Use {
        WindowId window;
        Interval bytes;
        bool writes;
    };
    struct Step {
        Instruction instruction; ///< Its dependencies are not filled in yet.
        std::vector<Use> uses;
    };

    /// The instruction ids reserved for each shortcut.
    static constexpr std::uint64_t ids = 2;

    /// Makes only the instructions for the devices of `rank`. They take the ids from `first` on.
    Shortcut(const Members& members, const WindowTable& windows, const ProgramTable& programs, std::uint64_t rank,
             InstructionId first)
        : _members(members), _windows(windows), _programs(programs), _rank(rank), _first(first) {}

    /// These return false if the command has to be planned.
    bool take(const RunJob& command);
    bool take(const CopyBuffers& command);
    bool take(const FillBuffer& command);
    static bool take(const CopyBox& /*command*/) { return false; }

    std::vector<Step> steps; ///< The instructions that the rank must run.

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
