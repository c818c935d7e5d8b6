#pragma once

#include <tests/support/RunCommand.h>

#include <fmt/format.h>

#include <unistd.h>

namespace jcl::test {

/// Stops this whole process for a while, as Ctrl-Z does. The stopped `others` go on meanwhile.
inline void suspend(double seconds, const std::vector<int>& others = {}) {
    runCommand({"sh", "-c",
                fmt::format("kill -STOP {0}; for id in {1}; do kill -CONT $id; done; sleep {2}; kill -CONT {0}",
                            getpid(), fmt::join(others, " "), seconds)});
}

} // namespace jcl::test
