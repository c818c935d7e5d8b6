#include <jcl/executor/BuildCache.h>

#include <jcl/protocol/Bytes.h>
#include <jcl/protocol/Wire.h>
#include <jcl/system/CacheFile.h>
#include <kernels/Embedded.h>

#include <fmt/core.h>
#include <xxhash.h>

namespace jcl::executor {
namespace {

namespace fs = std::filesystem;

constexpr int cacheFormat = 1; // raised when the entries or the rewriting change

std::string hashOf(std::string_view text) {
    const XXH128_hash_t hash = XXH3_128bits(text.data(), text.size());
    return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

} // namespace

BuildCache::BuildCache(const std::string& folder, const protocol::DeviceInfo& device,
                       const protocol::ProgramSource& source)
    : _path(fs::path(folder) / "programs" /
            hashOf(fmt::format("{}\n{}\n{}\n{}\n{}\n{}", cacheFormat, device.name, device.driver,
                               hashOf(source.options), kernels::source("split"), source.text))) {}

// A file is the hash of the rest, then a build's completion in the form in which it travels.

std::optional<BuildCache::Entry> BuildCache::load() const {
    const std::string file = system::readCached(_path);
    const std::string hash = file.substr(0, file.find('\n'));
    const std::string rest = file.substr(std::min(hash.size() + 1, file.size()));
    if (hash != hashOf(rest))
        return std::nullopt;
    try {
        auto message = protocol::decode(std::as_bytes(std::span(rest)));
        protocol::Completion& build = std::get<protocol::Completions>(message).completions.at(0);
        std::error_code ignored;
        fs::last_write_time(_path, fs::file_time_type::clock::now(), ignored);
        return Entry{std::move(build.signatures), std::move(build.data)};
    } catch (const protocol::WireError&) {
        return std::nullopt;
    }
}

void BuildCache::save(const Entry& entry) const {
    const auto bytes = protocol::encode(
        protocol::Completions{{}, {{.id = {}, .data = entry.program, .signatures = entry.signatures}}});
    const std::string rest = protocol::packed(bytes);
    system::saveCached(_path, hashOf(rest) + '\n' + rest);
}

} // namespace jcl::executor
