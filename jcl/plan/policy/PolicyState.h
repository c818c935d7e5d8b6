#pragma once

#include <jcl/plan/memory/WindowTable.h>
#include <jcl/plan/policy/LoopPolicy.h>

#include <functional>

namespace jcl::plan {

struct Layout;

/// How a buffer has been used. It only guides decisions, and never changes a result.
struct BufferHints {
    std::uint64_t jobsSinceHostAccess = 0;
    std::uint64_t changes = 0;           ///< By commands, since the application last wrote the buffer.
    std::shared_ptr<Layout> layout = {}; ///< The layout of the last job that sliced the buffer, if it had one.
    double firstByte = 0;                ///< Where the layout's first step falls in the buffer.
    double bytesPerStep = 0;             ///< 0 if the job's access pattern was not linear.
};

/// What the policies remember from one job to the next.
class PolicyState final : public BufferObserver {
public:
    [[nodiscard]] const BufferHints& hints(BufferId buffer) const {
        static const auto& none = *new BufferHints();
        const auto found = _hints.find(buffer);
        return found != _hints.end() ? found->second : none;
    }
    [[nodiscard]] BufferHints& edit(BufferId buffer) { return _hints[buffer]; }

    /// The application has read or written most of the buffer.
    void hostAccessed(BufferId buffer, bool writes) {
        BufferHints& hints = edit(buffer);
        hints.jobsSinceHostAccess = 0;
        hints.changes = writes ? 0 : hints.changes;
    }

    void dropped(BufferId buffer) override { _hints.erase(buffer); }
    [[nodiscard]] bool wasChanged(BufferId buffer) const override { return hints(buffer).changes > 0; }

    LoopPolicy loop;
    /// Counts the commands that wait to be planned, up to the first job that the predicate rejects.
    std::function<std::size_t(const std::function<bool(const KernelCall&)>&)> countUnplanned;
    std::size_t unfinishedCommands = 0;
    std::uint64_t layouts = 0; ///< How many layouts have been created.
    DeviceId nextInRotation;   ///< The device after the last choice by round robin or shortest queue.

private:
    std::unordered_map<BufferId, BufferHints, BufferId::Hash> _hints;
};

} // namespace jcl::plan
