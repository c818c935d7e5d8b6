#pragma once

#include <jcl/plan/geometry/Names.h>

#include <map>

namespace jcl::plan {

/// Takes the place of a read in a replay, and fails unless the bytes equal those that the application got.
struct VerifyRead {
    TaskId task;
    BufferId buffer;
    Interval bytes;
    BufferId seen; ///< Holds just those bytes.
};

/// A command, with what is known of it from earlier attempts.
struct TrackedCommand {
    using Command = std::variant<DropBuffer, RunJob, HostAccess, FillBuffer, CopyBuffers, CopyBox, VerifyRead>;

    Command command;
    bool reported = false;       ///< Its outcome has been delivered.
    FailurePointer failure = {}; ///< A failure that another attempt would not cure.
    std::string crash = {};      ///< Set if the job is a crash suspect: describes the crash.
    unsigned losses = 0;         ///< How many devices were lost while it had instructions on them.

    [[nodiscard]] bool isHostAccess(HostAccess::Kind kind) const {
        const auto* hostAccess = std::get_if<HostAccess>(&command);
        return hostAccess != nullptr && hostAccess->kind == kind;
    }

    /// Whether the application goes on to use the client's memory of a buffer, which no rollback may then touch.
    [[nodiscard]] bool lendsMemory() const {
        return isHostAccess(HostAccess::Kind::Reclaim) || isHostAccess(HostAccess::Kind::Map);
    }

    /// Replaces the command's buffers as the map says. Buffers that are not in the map stay.
    void rename(const std::map<BufferId, BufferId>& names);

    /// Carries out a `NarrowJob` with that call. The job keeps its own buffers, which may have been renamed.
    void narrow(const KernelCall& narrowed);
};

} // namespace jcl::plan
