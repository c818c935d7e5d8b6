#include <jcl/cli/job/ReplacedInputs.h>

#include <jcl/data/InputFile.h>
#include <jcl/protocol/Seal.h>

#include <fmt/core.h>

namespace jcl::cli {
namespace {

std::string markPrefixOf(const std::string& buffer) {
    return fmt::format("saved-{:016x}-", protocol::checksumOf(buffer));
}

} // namespace

ReplacedInputs::ReplacedInputs(const JobFile& job, std::filesystem::path folder) : _folder(std::move(folder)) {
    for (const auto& [name, named] : job.workspace().buffers()) {
        if (named.loaded && job.outputs().replace(named.loadPath))
            _inputs[name] = {named.loadPath, markOf(name, named.loadPath)};
    }
}

std::filesystem::path ReplacedInputs::markOf(const std::string& buffer, const std::string& file) const {
    const data::InputFile input(file);
    const auto bytes = input.map(0, input.size());
    return _folder / fmt::format("{}{:016x}", markPrefixOf(buffer),
                                 protocol::checksumOf({reinterpret_cast<const char*>(bytes.get()), input.size()}));
}

void ReplacedInputs::removeMarks(const std::string& prefix, const std::filesystem::path& kept) const {
    for (const std::filesystem::path& path : std::filesystem::directory_iterator(_folder)) {
        if (path.filename().string().starts_with(prefix) &&
            path.filename().string().size() == markPrefixOf("").size() + 16 && path != kept)
            std::filesystem::remove(path);
    }
}

void ReplacedInputs::overlookOwnSaves(RunIdentity& now, const RunIdentity& then) const {
    for (const auto& [buffer, input] : _inputs) {
        if (const std::string part = inputPartOf(buffer); std::filesystem::exists(input.mark) && then.contains(part))
            now[part] = then.at(part);
    }
}

void ReplacedInputs::aboutToCommit(const data::PendingFile& file) {
    for (auto& [buffer, input] : _inputs) {
        if (std::error_code missing; !std::filesystem::equivalent(file.target(), input.path, missing))
            continue;
        removeMarks(markPrefixOf(buffer), input.mark);
        input.mark = markOf(buffer, file.temporary());
        data::PendingFile(input.mark).commit();
    }
}

} // namespace jcl::cli
