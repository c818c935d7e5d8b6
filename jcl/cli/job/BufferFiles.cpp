#include <jcl/cli/job/BufferFiles.h>

#include <jcl/data/SignalTrap.h>

#include <deque>

namespace jcl::cli {

std::vector<std::string> saveTogether(const std::vector<BufferFile>& files, const BeforeCommit& before) {
    const data::SignalTrap trap;
    std::deque<data::PendingFile> pending;
    for (const BufferFile& file : files) {
        const auto source = [&](std::span<std::byte> piece, std::size_t offset) {
            trap.check();
            file.buffer.readBytes(piece, offset);
        };
        data::write(pending.emplace_back(file.path), file.layout, source, file.raw);
        if (before)
            before(pending.back());
    }
    trap.check();
    std::vector<std::string> paths;
    for (data::PendingFile& file : pending) {
        file.commit();
        paths.push_back(file.path());
    }
    trap.release();
    return paths;
}

} // namespace jcl::cli
