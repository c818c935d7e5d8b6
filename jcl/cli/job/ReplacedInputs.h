#pragma once

#include <jcl/cli/job/RunIdentity.h>

#include <filesystem>

namespace jcl::cli {

/// The input files that a run's own saves replace. A resumed run must tell its own save from a new input, so just
/// before a save takes the place of one, an empty file that is named by its hash is made in the folder of the
/// checkpoints.
class ReplacedInputs {
public:
    ReplacedInputs(const JobFile& job, std::filesystem::path folder);

    [[nodiscard]] bool contains(const std::string& buffer) const { return _inputs.contains(buffer); }
    [[nodiscard]] bool empty() const { return _inputs.empty(); }

    /// Gives each input that is one of the run's own saves the value that it has in `then`.
    void overlookOwnSaves(RunIdentity& now, const RunIdentity& then) const;

    /// Call before the file is committed.
    void aboutToCommit(const data::PendingFile& file);

    /// Forgets the saves of earlier runs.
    void clear() const { removeMarks("saved-", {}); }

private:
    struct Input {
        std::string path;
        std::filesystem::path mark; // of the file that is there now
    };

    [[nodiscard]] std::filesystem::path markOf(const std::string& buffer, const std::string& file) const;
    void removeMarks(const std::string& prefix, const std::filesystem::path& kept) const;

    const std::filesystem::path _folder;
    std::map<std::string, Input> _inputs; // by buffer
};

} // namespace jcl::cli
