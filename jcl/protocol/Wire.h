#pragma once

#include <jcl/protocol/Message.h>

#include <span>
#include <stdexcept>
#include <vector>

namespace jcl::protocol {

/// The bytes are not a valid message. Decoding them has allocated nothing large.
class WireError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// A message of another protocol version. In every version a message starts with "JCL!" and the version, in 32 bits.
class VersionError : public WireError {
public:
    explicit VersionError(std::uint32_t theirs);
};

std::vector<std::byte> encode(const Message& message);

/// Throws WireError.
Message decode(std::span<const std::byte> bytes);

} // namespace jcl::protocol
