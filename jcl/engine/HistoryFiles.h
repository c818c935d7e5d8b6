#pragma once

#include <jcl/protocol/KernelHistory.h>

#include <filesystem>
#include <optional>

namespace jcl::engine {

/// Reads and writes the history on disk: a file for each program, in the format that architecture.md gives. Any number
/// of threads and processes may use one folder at once.
class HistoryFiles {
public:
    explicit HistoryFiles(const std::filesystem::path& cache) : _folder(cache / "history-1") {}

    [[nodiscard]] std::filesystem::path pathOf(protocol::ProgramId program) const;

    /// Leaves out what is over 30 days old at `now`, in seconds since 1970. Removes a damaged file, with a warning.
    [[nodiscard]] protocol::ProgramHistory load(protocol::ProgramId program, std::uint64_t now) const;

    /// Replaces what the file says of the same kernels on the same devices, and keeps the rest.
    void merge(const protocol::ProgramHistory& past, std::uint64_t now) const;

private:
    struct Record {
        protocol::KernelHistory past;
        std::uint64_t savedAt = 0;
    };

    [[nodiscard]] std::vector<Record> read(protocol::ProgramId program, std::uint64_t now) const;

    std::filesystem::path _folder;
};

} // namespace jcl::engine
