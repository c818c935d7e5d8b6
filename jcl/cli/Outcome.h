#pragma once

#include <jcl/Report.h>
#include <jcl/cli/job/Until.h>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace jcl::cli {

/// What `jcl run` did.
struct Outcome {
    Report report = {};
    double seconds = 0; ///< From the program's build until the results were back; in a batch, until the last save.
    std::size_t rounds = 0;
    std::optional<std::size_t> resumedAfter = {};            ///< The rounds of the checkpoint that it went on from.
    std::optional<Until::Result> until = {};                 ///< The last test of "until", if the job file has one.
    std::size_t checks = 0;                                  ///< The runs of kernel steps that --check tested.
    std::size_t periodicSaves = 0;                           ///< The files written between rounds.
    std::map<std::size_t, std::uint64_t> periodicBytes = {}; ///< The bytes that each device sent for those files.
    std::vector<std::string> saved = {};                     ///< The files written at the end.
    std::size_t files = 0;                                   ///< The inputs of a batch.
    std::map<std::string, std::string> skipped = {};         ///< Those that failed, with their errors.
};

} // namespace jcl::cli
