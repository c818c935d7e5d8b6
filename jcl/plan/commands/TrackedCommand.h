#pragma once

#include <jcl/plan/geometry/Names.h>

#include <map>

namespace jcl::plan {

/// A command, with what is known of it from earlier attempts.
struct TrackedCommand {
    using Command = std::variant<DropBuffer, RunJob, HostAccess, FillBuffer, CopyBuffers, CopyBox>;

    Command command;
    bool reported = false;       ///< Its outcome has been given out.
    FailurePointer failure = {}; ///< That another attempt would not cure.
    std::string crash = {};      ///< Of a job that is on trial: how a device crashed while it may have run there.
    unsigned losses = 0;         ///< Of devices on which it had instructions.

    [[nodiscard]] bool isHostAccess(HostAccess::Kind kind) const {
        const auto* hostAccess = std::get_if<HostAccess>(&command);
        return hostAccess != nullptr && hostAccess->kind == kind;
    }

    /// Has the command name other buffers in the place of some.
    void rename(const std::map<BufferId, BufferId>& names);
};

} // namespace jcl::plan
