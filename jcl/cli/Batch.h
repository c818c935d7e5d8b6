#pragma once

#include <jcl/Grid.h>
#include <jcl/cli/Outcome.h>
#include <jcl/cli/Progress.h>
#include <jcl/cli/job/Workspace.h>

namespace jcl::cli {

/// Runs one job file for each of many input files, several at a time.
class Batch {
public:
    struct Setup {
        std::string buffer;  ///< That each file fills.
        std::string pattern; ///< Of the files, as in a shell.
        bool overwrites = false;
        bool checks = false;
    };

    /// Finds the files. Throws jcl::Error if there are none, or if a result would replace an input or another result.
    Batch(std::string jobPath, Overrides overrides, Setup setup);

    /// A file that fails is named on standard error, and listed in the outcome.
    Outcome run(const Grid& grid, Progress& progress) const;

private:
    [[nodiscard]] Overrides overridesFor(const std::string& file) const;
    void checkPaths();
    Outcome runOne(const Grid& grid, const std::string& file) const;

    const std::string _jobPath;
    const Overrides _overrides;
    const Setup _setup;
    const Node _root;
    std::vector<std::string> _files;
    std::set<std::string> _inputs; // of all buffers
};

} // namespace jcl::cli
