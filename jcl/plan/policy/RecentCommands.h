#pragma once

#include <jcl/plan/geometry/Work.h>

#include <span>

namespace jcl::plan {

/// What the cost model needs to know of a command.
struct PastCommand {
    enum class Kind : std::uint8_t { Job, Read, Write, Fill, Copy };

    Kind kind = Kind::Job;
    BufferId buffer = {}; ///< With `bytes`, what any command but a job writes, or the application reads.
    Interval bytes = {};
    BufferId source = {}; ///< Of a copy, with the first byte that it reads.
    std::uint64_t sourceAt = 0;
    Work work = {};
    bool afterWait = false; ///< All earlier commands had ended when the job was submitted.

    /// Equal for the jobs of one kernel.
    [[nodiscard]] static std::size_t kernelOf(const Work& job);
    [[nodiscard]] std::size_t kernel() const { return kernelOf(work); }
    /// Equal for commands of one kind, or one kernel, on the same buffers.
    [[nodiscard]] std::size_t identity() const;
};

/// The last commands that were planned, in which a loop shows.
class RecentCommands {
public:
    static constexpr std::size_t capacity = 64;

    void add(PastCommand command);

    /// The commands that will likely follow, beginning with the earlier counterpart of `job`: one round of the loop, or
    /// several if they differ. Empty if the job repeats none. Valid until the next `add`.
    [[nodiscard]] std::vector<const PastCommand*> loopFrom(const PastCommand& job) const;

    /// How many commands have been added.
    [[nodiscard]] std::uint64_t count() const { return _count; }

private:
    std::vector<PastCommand> _ring;
    std::uint64_t _count = 0;
};

} // namespace jcl::plan
