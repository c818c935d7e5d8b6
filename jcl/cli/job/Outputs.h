#pragma once

#include <jcl/cli/job/BufferFiles.h>
#include <jcl/cli/job/SavePath.h>
#include <jcl/cli/job/Workspace.h>

#include <string>
#include <vector>

namespace jcl::cli {

/// The buffers that a job file saves, at its end and every so many rounds.
///
/// A save replaces no file until all of its files are written. Temporary files exist only inside these functions,
/// where a signal throws data::SignalTrap::Interrupted; at other times it may simply end the process.
class Outputs {
public:
    /// Checks that every path can be written. Mistakes throw JobFileError.
    Outputs(Workspace& workspace, std::size_t mostRounds);

    /// Whether a periodic save is due after that many rounds.
    [[nodiscard]] bool areDueAfter(std::size_t rounds) const;

    /// Saves the buffers that are due then. Returns the paths.
    [[nodiscard]] std::vector<std::string> saveDue(std::size_t rounds, const BeforeCommit& before) const;

    /// Waits until the buffers are in host memory, except those that would not stay there until they are saved.
    void sync() const;

    /// Saves all the buffers, after the last round. Returns the paths.
    [[nodiscard]] std::vector<std::string> saveAll(std::size_t rounds, const BeforeCommit& before) const;

    /// The files that a save could replace.
    [[nodiscard]] std::vector<std::string> existing() const;

    /// Whether a save may replace that file.
    [[nodiscard]] bool replace(const std::string& path) const;

    /// Whether all the files of a last save after that many rounds exist.
    [[nodiscard]] bool existAfter(std::size_t rounds) const;

    /// Removes what killed runs have left half written in the files' folders.
    void removeAbandoned() const;

private:
    struct Output {
        const NamedBuffer* named;
        SavePath path;
        std::size_t every; ///< 0 if it is saved only at the end.

        [[nodiscard]] bool isDueAfter(std::size_t rounds) const { return every != 0 && rounds % every == 0; }
    };

    void tryPaths(std::size_t mostRounds) const;
    [[nodiscard]] std::vector<std::string> save(std::size_t rounds, bool all, const BeforeCommit& before) const;

    std::vector<Output> _outputs;
};

} // namespace jcl::cli
