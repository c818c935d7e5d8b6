#include <jcl/cli/job/Outputs.h>

#include <jcl/Error.h>
#include <jcl/data/DataFile.h>
#include <jcl/data/SignalTrap.h>

#include <fmt/core.h>

#include <algorithm>
#include <deque>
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
        const Output& output = _outputs.emplace_back(Output{&named, SavePath(named.savePath, mostRounds),
                                                            named.saveEvery ? workspace.size(*named.saveEvery, 1) : 0});
        // With a misspelt {round}, each save would silently overwrite the one before.
        const std::string given = SavePath(named.save->text(), mostRounds).after(0);
        const std::string file = std::filesystem::path(given).filename();
        if (output.every != 0 && (file.find('{') != std::string::npos || given.find("{round}") != std::string::npos))
            named.save->fail("only {round} numbers the files, and only in the file's own name");
    }
    tryPaths(mostRounds);
}

bool Outputs::areDueAfter(std::size_t rounds) const {
    return std::ranges::any_of(_outputs, [&](const Output& output) { return output.isDueAfter(rounds); });
}

std::size_t Outputs::saveDue(std::size_t rounds) const {
    return save(rounds, false).size();
}

void Outputs::sync() const {
    for (const Output& output : _outputs)
        output.named->buffer.sync();
}

std::vector<std::string> Outputs::saveAll(std::size_t rounds) const {
    return save(rounds, true);
}

void Outputs::tryPaths(std::size_t mostRounds) const {
    const data::SignalTrap trap;
    std::map<std::string, const Output*> savers;
    for (const Output& output : _outputs) {
        const Node& place = *output.named->save;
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
                output->named->save->fail(
                    fmt::format("the buffer \"{}\" is also saved to {}", other.named->name, target));
}

std::vector<std::string> Outputs::save(std::size_t rounds, bool all) const {
    const data::SignalTrap trap;
    std::deque<data::PendingFile> files;
    for (const Output& output : _outputs) {
        if (!all && !output.isDueAfter(rounds))
            continue;
        data::write(
            files.emplace_back(output.path.after(rounds)), output.named->layout,
            [&](std::span<std::byte> piece, std::size_t offset) {
                trap.check();
                output.named->buffer.readBytes(piece, offset);
            },
            output.named->raw);
    }
    trap.check();
    std::vector<std::string> paths;
    for (data::PendingFile& file : files) {
        file.commit();
        paths.push_back(file.path());
    }
    trap.release();
    return paths;
}

} // namespace jcl::cli
