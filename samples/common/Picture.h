#pragma once

#include <jcl/data/DataFile.h>

#include <cstdint>
#include <stdexcept>

namespace sample {

/// Writes RGB pixels, given row by row from the top, as a PNG file: whole or not at all.
inline void savePng(const std::string& path, std::size_t width, std::size_t height,
                    std::span<const std::uint8_t> pixels) {
    const std::string failure = "cannot write the picture " + path + ":";
    if (!path.ends_with(".png") && !path.ends_with(".PNG"))
        throw std::runtime_error(failure + " its name must end in .png");
    try {
        jcl::data::save(path, {jcl::Scalar::UInt8, {height, width, 3}}, std::as_bytes(pixels));
    } catch (const jcl::FileError& error) {
        const std::string message = error.what(); // The cause follows the path.
        throw std::runtime_error(failure + message.substr(message.rfind(':') + 1));
    }
}

} // namespace sample
