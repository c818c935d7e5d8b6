#include <jcl/cli/job/Outputs.h>

#include <jcl/Error.h>

#include <jcl/data/SignalTrap.h>
#include <jcl/system/FileMemory.h>

#include <fmt/core.h>

#include <algorithm>

#include <filesystem>

namespace jcl::cli {

static std::string targetOf(const std::string& path, const std::string& buffer) {
    try {
        return data::PendingFile(path).target();
    } catch (const FileError& error) {
        throw FileError(fmt::format("{}; --save {}=FILE chooses another place", error.what(), buffer));
    }
}

Outputs::Outputs(Workspace& workspace, std::size_t mostRounds) {
    for (const auto& [name, named] : workspace.buffers()) {
        if (named.saveEvery && !named.save)
            named.saveEvery->fail(fmt::format(R"(needs "save" beside it, or --save {}=FILE)", name));
        if (!named.save)
            continue;
        const Output& output = _outputs.emplace_back(
            Output{&named, named.save->series(mostRounds), named.saveEvery ? workspace.size(*named.saveEvery, 1) : 0});
        // With a misspelt {round}, each save would silently overwrite the one before.
        const std::string given = GivenPath{named.save->place, {}, named.save->stem ? std::optional("") : std::nullopt}
                                      .series(mostRounds)
                                      .after(0);
        const std::string file = std::filesystem::path(given).filename();
        if (output.every != 0 && (file.find('{') != std::string::npos || given.find("{round}") != std::string::npos))
            named.save->place.fail("only {round} numbers the files, and only in the file's own name");
    }
    tryPaths(mostRounds);
}

bool Outputs::areDueAfter(std::size_t rounds) const {
    return std::ranges::any_of(_outputs, [&](const Output& output) { return output.isDueAfter(rounds); });
}

std::vector<std::string> Outputs::saveDue(std::size_t rounds, const BeforeCommit& before) const {
    return save(rounds, false, before);
}

void Outputs::sync() const {
    for (const Output& output : _outputs) {
        if (output.named->layout.bytes() < system::usableMemory() / 2)
            output.named->buffer.sync();
    }
}

std::vector<std::string> Outputs::saveAll(std::size_t rounds, const BeforeCommit& before) const {
    return save(rounds, true, before);
}

std::vector<std::string> Outputs::existing() const {
    std::vector<std::string> paths;
    for (const Output& output : _outputs)
        std::ranges::move(output.path.existing(), std::back_inserter(paths));
    return paths;
}

bool Outputs::replace(const std::string& path) const {
    std::error_code missing;
    return std::ranges::any_of(existing(),
                               [&](const std::string& old) { return std::filesystem::equivalent(old, path, missing); });
}

bool Outputs::existAfter(std::size_t rounds) const {
    return std::ranges::all_of(
        _outputs, [&](const Output& output) { return std::filesystem::exists(output.path.after(rounds)); });
}

void Outputs::removeAbandoned() const {
    for (const Output& output : _outputs)
        data::PendingFile::removeAbandoned(
            std::filesystem::weakly_canonical(std::filesystem::absolute(output.path.after(0))).parent_path());
}

void Outputs::tryPaths(std::size_t mostRounds) const {
    const data::SignalTrap trap;
    std::map<std::string, const Output*> savers;
    for (const Output& output : _outputs) {
        const Node& place = output.named->save->place;
        std::vector<std::string> paths = output.path.existing();
        paths.push_back(output.path.after(mostRounds));
        for (const std::string& path : paths) {
            trap.check();
            place.attempt([&] { data::checkFormat(path, output.named->layout, output.named->raw); });
            const std::string target = place.attempt([&] { return targetOf(path, output.named->name); });
            const Output* other = savers.emplace(target, &output).first->second;
            if (other != &output)
                place.fail(fmt::format("the buffer \"{}\" is also saved to {}", other->named->name, path));
        }
    }
    trap.release();
    for (const auto& [target, output] : savers)
        for (const Output& other : _outputs)
            if (&other != output && other.path.includes(target))
                output->named->save->place.fail(
                    fmt::format("the buffer \"{}\" is also saved to {}", other.named->name, target));
}

std::vector<std::string> Outputs::save(std::size_t rounds, bool all, const BeforeCommit& before) const {
    std::vector<BufferFile> files;
    for (const Output& output : _outputs) {
        if (all || output.isDueAfter(rounds))
            files.push_back({output.named->buffer, output.named->layout, output.path.after(rounds), output.named->raw});
    }
    return saveTogether(files, before);
}

} // namespace jcl::cli
