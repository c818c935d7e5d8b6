#pragma once

#include <jcl/protocol/DeviceInfo.h>
#include <jcl/protocol/Signature.h>

#include <filesystem>
#include <optional>

namespace jcl::executor {

/// The cache file of one program, as built for one device. A file that is damaged, is of another version or cannot be
/// written only costs a new build.
class BuildCache {
public:
    struct Entry {
        std::vector<protocol::Signature> signatures;
        std::string program; ///< The rewritten program: a binary, or text if the driver caches binaries.

        template <class Archive> void serialize(Archive& archive, unsigned /*version*/) {
            archive & signatures & program;
        }
    };

    BuildCache(const std::string& folder, const protocol::DeviceInfo& device, const std::string& text,
               const std::string& options);

    [[nodiscard]] std::optional<Entry> load() const;

    /// Beyond 1,000 cached programs, the least recently used are deleted.
    void save(const Entry& entry) const;

private:
    std::filesystem::path _path;
};

} // namespace jcl::executor
