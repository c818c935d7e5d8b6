#include "Input.h"

#include <jcl/cli/data/DataFile.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <filesystem>
#include <stdexcept>

namespace sample {
namespace {

float fromHalf(std::uint16_t bits) {
    const int exponent = bits >> 10 & 31;
    const auto fraction = static_cast<float>(bits & 1023);
    float size = exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(1024 + fraction, exponent - 25);
    if (exponent == 31)
        size = fraction == 0 ? INFINITY : NAN;
    return bits >> 15 ? -size : size;
}

template <class T> void copyAs(const jcl::data::Array& array, std::size_t first, std::span<double> values) {
    std::copy_n(reinterpret_cast<const T*>(array.bytes().data()) + first, values.size(), values.begin());
}

} // namespace

jcl::data::Array load(const std::string& path) {
    // The reader would take any other file for bare elements, whose type nothing here could tell it.
    std::string ending = std::filesystem::path(path).extension();
    std::ranges::transform(ending, ending.begin(), [](unsigned char letter) { return std::tolower(letter); });
    const auto endings = {".npy", ".png", ".jpg", ".jpeg", ".jfif", ".bmp", ".tga"};
    if (std::ranges::find(endings, ending) == endings.end())
        throw std::runtime_error(path + ": the name must end in .npy, .png, .jpg, .bmp or .tga");

    jcl::data::Array array = jcl::data::load(path);
    if (array.layout().type != jcl::Scalar::Half)
        return array;
    jcl::data::Array floats({jcl::Scalar::Float, array.layout().shape});
    std::ranges::transform(array.as<std::uint16_t>(), floats.as<float>().begin(), fromHalf);
    return floats;
}

void widen(const jcl::data::Array& array, std::size_t first, std::span<double> values) {
    switch (array.layout().type) {
    case jcl::Scalar::Int8:
        return copyAs<std::int8_t>(array, first, values);
    case jcl::Scalar::UInt8:
        return copyAs<std::uint8_t>(array, first, values);
    case jcl::Scalar::Int16:
        return copyAs<std::int16_t>(array, first, values);
    case jcl::Scalar::UInt16:
        return copyAs<std::uint16_t>(array, first, values);
    case jcl::Scalar::Int32:
        return copyAs<std::int32_t>(array, first, values);
    case jcl::Scalar::UInt32:
        return copyAs<std::uint32_t>(array, first, values);
    case jcl::Scalar::Int64:
        return copyAs<std::int64_t>(array, first, values);
    case jcl::Scalar::UInt64:
        return copyAs<std::uint64_t>(array, first, values);
    case jcl::Scalar::Float:
        return copyAs<float>(array, first, values);
    case jcl::Scalar::Double:
        return copyAs<double>(array, first, values);
    default:
        throw std::logic_error("cannot widen " + array.layout().text());
    }
}

} // namespace sample
