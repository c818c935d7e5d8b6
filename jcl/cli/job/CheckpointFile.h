#pragma once

#include <jcl/AnyBuffer.h>
#include <jcl/cli/job/RunIdentity.h>
#include <jcl/data/SealedFile.h>

#include <map>

namespace jcl::cli {

/// The state of a job file's run between two rounds, apart from its buffers.
struct RunState {
    std::size_t rounds = 0;
    std::size_t periodicSaves = 0;
    std::optional<Until::Result> until = {};
    bool isFinished = false; ///< The results are saved, so no buffer is kept.
};

inline constexpr data::SealedFormat checkpointFormat{"jcl-checkpoint-1\n", "checkpoint"};

/// A checkpoint that has been read.
class CheckpointFile {
public:
    /// Throws FileError.
    explicit CheckpointFile(const std::string& path);

    /// Waits for the buffers, and writes all. The caller commits the file.
    static void write(data::SealedWriter& file, const RunIdentity& identity, const RunState& state,
                      const std::map<std::string, AnyBuffer>& buffers);

    RunIdentity identity;
    RunState state;
    std::map<std::string, std::span<const std::byte>> buffers;

private:
    data::SealedReader _file;
};

} // namespace jcl::cli
