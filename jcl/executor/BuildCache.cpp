#include <jcl/executor/BuildCache.h>

#include <jcl/protocol/Encoding.h>
#include <jcl/protocol/Message.h>
#include <jcl/system/CacheFile.h>
#include <kernels/Embedded.h>

#include <fmt/core.h>
#include <xxhash.h>

namespace jcl::executor {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view cacheMagic = "jcl-build-3\n"; // raised when the entries or the rewriting change

std::string hashOf(std::string_view text) {
    const XXH128_hash_t hash = XXH3_128bits(text.data(), text.size());
    return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

} // namespace

BuildCache::BuildCache(const std::string& folder, const protocol::DeviceInfo& device, const std::string& text,
                       const std::string& options)
    : _path(fs::path(folder) / "programs" /
            hashOf(fmt::format("{}\n{}\n{}\n{}\n{}\n{}", protocol::version, device.name, device.driver, hashOf(options),
                               kernels::source("split"), text))) {}

std::optional<BuildCache::Entry> BuildCache::load() const {
    std::error_code ignored;
    fs::last_write_time(_path, fs::file_time_type::clock::now(), ignored);
    return protocol::unsealedValue<Entry>(cacheMagic, system::readCached(_path));
}

void BuildCache::save(const Entry& entry) const {
    system::saveCached(_path, protocol::sealedValue(cacheMagic, entry));
}

} // namespace jcl::executor
