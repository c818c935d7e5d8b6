#include <jcl/Error.h>
#include <jcl/cli/CommandLine.h>
#include <jcl/settings/Settings.h>
#include <transport/Key.h>

#include <fmt/core.h>

#include <cerrno>
#include <cstdio>
#include <cstring>

namespace jcl::cli {
namespace {

/// The old key stays until the new one is completely written.
void replace(const transport::Key& key, const std::string& path) {
    const std::string temporary = path + "." + key.fingerprint();
    if (!key.save(temporary))
        throw FileError(fmt::format("cannot write {}: it exists", temporary));
    if (std::rename(temporary.c_str(), path.c_str()) != 0) {
        const int cause = errno;
        std::remove(temporary.c_str());
        throw FileError(fmt::format("cannot replace {}: {}", path, std::strerror(cause)));
    }
}

std::string howToCopy(const std::string& path) {
    return fmt::format(
        "Every machine of the grid needs the same key. For each HOST:\n"
        "  ssh HOST mkdir -p .config/jcl\n"
        "  scp -p '{}' HOST:.config/jcl/key\n"
        "If HOST runs the service jcl-worker, then there:\n"
        "  sudo install -o jcl -m 600 .config/jcl/key /etc/jcl/key && sudo systemctl restart jcl-worker\n"
        "Whoever has the key can run code on the workers.",
        path);
}

int makeKey(const CommandLine& line) {
    line.allowOperands(0);
    const std::string path = settings::Settings(line.options()).keyFile();
    const transport::Key key = transport::Key::generate();
    if (line.has("force"))
        replace(key, path);
    else if (!key.save(path))
        throw FileError(
            fmt::format("{} exists already; use that key, or replace it with --force\n{}", path, howToCopy(path)));
    fmt::print("Wrote {}\nFingerprint: {}\n{}\n", path, key.fingerprint(), howToCopy(path));
    return 0;
}

} // namespace

Command keygenCommand() {
    return {.name = "keygen",
            .usage = "[FLAGS]",
            .summary = "Makes the key that a grid's machines share",
            .flags = {{"force", "", "Replaces an existing key; workers that have the old one will refuse the new"}},
            .run = makeKey,
            .onlySetting = "key-file"};
}

} // namespace jcl::cli
