#pragma once

#include <stb_image_write.h>

#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <fstream>
#include <stdexcept>
#include <string>
#include <system_error>
#include <vector>

namespace sample {

/// Pixels row by row from the top, each of 1 to 4 channels: grey, grey and alpha, RGB or RGBA.
struct Picture {
    int width = 0;
    int height = 0;
    int channels = 0;
    std::vector<std::uint8_t> bytes;

    /// The bytes in one row.
    [[nodiscard]] std::size_t rowSize() const { return static_cast<std::size_t>(width) * channels; }

    /// Writes a PNG file, whole or not at all.
    void save(const std::string& path) const {
        if (!path.ends_with(".png") && !path.ends_with(".PNG"))
            throw std::runtime_error("cannot write the picture " + path + ": its name must end in .png");
        const std::string draft = path + ".part";
        std::ofstream file(draft, std::ios::binary);
        const auto write = [](void* stream, void* data, int size) {
            static_cast<std::ofstream*>(stream)->write(static_cast<const char*>(data), size);
        };
        const bool encoded = stbi_write_png_to_func(write, &file, width, height, channels, bytes.data(), 0) != 0;
        file.close();
        if (!encoded || !file || std::rename(draft.c_str(), path.c_str()) != 0) {
            const std::string reason = std::generic_category().message(errno);
            std::remove(draft.c_str());
            throw std::runtime_error("cannot write the picture " + path + ": " + reason);
        }
    }
};

} // namespace sample
