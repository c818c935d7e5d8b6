#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace jcl::protocol {

std::uint64_t checksumOf(std::string_view contents);

/// The stored form of some contents: the magic, the checksum of the contents, and the contents.
std::string sealed(std::string_view magic, const std::string& contents);

/// The contents, unless the bytes have another magic or are damaged.
std::optional<std::string_view> unsealed(std::string_view magic, std::string_view bytes);

} // namespace jcl::protocol
