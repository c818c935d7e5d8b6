#include "Outputs.h"

#include <jcl/data/DataFile.h>
#include <jcl/data/SignalTrap.h>

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <list>

namespace sample {

void checkOutputs(const Command& command, const std::vector<std::string>& outputs,
                  const std::vector<std::string>& inputs) {
    std::vector<std::string> read{command.input()};
    for (const std::string& flag : inputs)
        if (command.has(flag))
            read.push_back(command.text(flag));

    std::map<std::string, std::string> flagOfTarget;
    for (const std::string& flag : outputs) {
        if (!command.has(flag))
            continue;
        const std::string& path = command.text(flag);
        if (flag != "--picture" && !path.ends_with(".npy"))
            throw UsageError(fmt::format("{} takes a name that ends in .npy, not '{}'", flag, path));
        std::error_code missing;
        for (const std::string& input : read)
            if (std::filesystem::equivalent(path, input, missing))
                throw UsageError(fmt::format("{} would replace the input {}", flag, input));
        const auto [other, isNew] = flagOfTarget.emplace(jcl::data::PendingFile(path).target(), flag);
        if (!isNew)
            throw UsageError(fmt::format("{} and {} name the same file", other->second, flag));
    }
}

void save(const Command& command, const std::map<std::string, Result>& results) try {
    const jcl::data::SignalTrap trap;
    std::list<jcl::data::PendingFile> files;
    for (const auto& [flag, result] : results) {
        if (!command.has(flag))
            continue;
        jcl::data::write(files.emplace_back(command.text(flag)), result.layout,
                         [&trap, bytes = result.bytes](std::span<std::byte> piece, std::size_t offset) {
                             trap.check();
                             std::ranges::copy(bytes.subspan(offset, piece.size()), piece.begin());
                         });
    }
    for (jcl::data::PendingFile& file : files)
        file.commit();
    trap.release();
    for (const jcl::data::PendingFile& file : files)
        fmt::print("Saved {}\n", file.path());
} catch (const jcl::data::SignalTrap::Interrupted& interruption) {
    std::raise(interruption.signal); // The temporary files are removed by now.
}

} // namespace sample
