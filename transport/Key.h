#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace jcl::transport {

/// A shared secret, from which both ends of a connection derive their credentials.
class Key {
public:
    using Secret = std::array<std::uint8_t, 32>;

    explicit Key(const Secret& secret) : _secret(secret) {}

    static Key generate();

    /// Throws transport::Error if the file is missing, is no key, or can be read by others.
    static Key load(const std::string& path);

    /// Writes a file of mode 0600, whole or not at all, making its folder. Returns false if one exists already.
    [[nodiscard]] bool save(const std::string& path) const;

    /// Tells keys apart without revealing them.
    [[nodiscard]] std::string fingerprint() const;

    /// An independent key for one purpose, from which this key cannot be recovered.
    [[nodiscard]] Key derive(std::string_view purpose) const;

    [[nodiscard]] const Secret& secret() const { return _secret; }

private:
    Secret _secret;
};

} // namespace jcl::transport
