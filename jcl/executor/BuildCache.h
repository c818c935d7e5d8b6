#pragma once

#include <jcl/protocol/DeviceInfo.h>
#include <jcl/protocol/Signature.h>

#include <filesystem>
#include <optional>

namespace jcl::executor {

/// The file in which this machine keeps one program, as built for one device. It can always be made anew, so one that
/// is damaged, of another version or cannot be written only costs a build.
class BuildCache {
public:
    struct Entry {
        std::vector<protocol::Signature> signatures;
        std::string program; ///< The rewritten one: its binary, or its text where the driver has its own cache.

        template <class Archive> void serialize(Archive& archive, unsigned /*version*/) {
            archive & signatures & program;
        }
    };

    BuildCache(const std::string& folder, const protocol::DeviceInfo& device, const std::string& text,
               const std::string& options);

    [[nodiscard]] std::optional<Entry> load() const;

    /// Past 1,000 programs, those that were used least recently go.
    void save(const Entry& entry) const;

private:
    std::filesystem::path _path;
};

} // namespace jcl::executor
