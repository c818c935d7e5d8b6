#pragma once

#include <jcl/Report.h>
#include <jcl/cli/job/Until.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace jcl::cli {

/// What `jcl run` did.
struct Outcome {
    Report report;
    double seconds = 0; ///< From the program's build until the results were in host memory.
    std::size_t rounds = 0;
    std::optional<Until::Result> until;       ///< The last test of "until", if the job file has one.
    std::size_t checks = 0;                   ///< The runs of kernel steps that --check tested.
    std::size_t periodicSaves = 0;            ///< The files written between rounds.
    std::vector<std::uint64_t> periodicBytes; ///< The bytes that each device sent for those files.
    std::vector<std::string> saved;           ///< The files written at the end.
};

} // namespace jcl::cli
