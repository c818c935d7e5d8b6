#include <jcl/icd/Pixels.h>

#include <jcl/protocol/Bytes.h>

#include <CL/cl_half.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <map>

namespace jcl::icd {
namespace {

/// For each channel in memory, the component of a colour that it holds.
std::string_view channelsOf(cl_channel_order order) {
    static const auto& all = *new std::map<cl_channel_order, std::string_view>{
        {CL_R, "r"},       {CL_A, "a"},       {CL_INTENSITY, "r"}, {CL_LUMINANCE, "r"},
        {CL_RG, "rg"},     {CL_RA, "ra"},     {CL_RGBA, "rgba"},   {CL_BGRA, "bgra"},
        {CL_ARGB, "argb"}, {CL_ABGR, "abgr"}, {CL_sRGBA, "rgba"},  {CL_sBGRA, "bgra"}};
    const auto found = all.find(order);
    return found == all.end() ? "" : found->second;
}

struct ChannelType {
    enum class Kind : std::uint8_t { None, Normalized, SignedNormalized, Unsigned, Signed, Float };
    Kind kind = Kind::None;
    unsigned bits = 0;
};

ChannelType channelTypeOf(cl_channel_type type) {
    using Kind = ChannelType::Kind;
    static const auto& all = *new std::map<cl_channel_type, ChannelType>{
        {CL_UNORM_INT8, {Kind::Normalized, 8}},       {CL_UNORM_INT16, {Kind::Normalized, 16}},
        {CL_SNORM_INT8, {Kind::SignedNormalized, 8}}, {CL_SNORM_INT16, {Kind::SignedNormalized, 16}},
        {CL_UNSIGNED_INT8, {Kind::Unsigned, 8}},      {CL_UNSIGNED_INT16, {Kind::Unsigned, 16}},
        {CL_UNSIGNED_INT32, {Kind::Unsigned, 32}},    {CL_SIGNED_INT8, {Kind::Signed, 8}},
        {CL_SIGNED_INT16, {Kind::Signed, 16}},        {CL_SIGNED_INT32, {Kind::Signed, 32}},
        {CL_HALF_FLOAT, {Kind::Float, 16}},           {CL_FLOAT, {Kind::Float, 32}}};
    const auto found = all.find(type);
    return found == all.end() ? ChannelType() : found->second;
}

/// The bits of red, green and blue, from the highest down, where they share one word. Otherwise zeros.
std::array<unsigned, 3> sharedBitsOf(const cl_image_format& format) {
    if (format.image_channel_order != CL_RGB && format.image_channel_order != CL_RGBx)
        return {};
    switch (format.image_channel_data_type) {
    case CL_UNORM_SHORT_565:
        return {5, 6, 5};
    case CL_UNORM_SHORT_555:
        return {5, 5, 5};
    case CL_UNORM_INT_101010:
        return {10, 10, 10};
    default:
        return {};
    }
}

/// `word` is one component of a colour. Only the channel's bits of the result count.
std::uint32_t channelOf(ChannelType type, std::uint32_t word) {
    const std::int64_t top = (std::int64_t{1} << type.bits) - 1;
    const float value = std::bit_cast<float>(word);
    const auto scaled = [&](float least, std::int64_t steps) {
        return static_cast<std::uint32_t>(
            std::isnan(value) ? 0 : std::lrint(std::clamp(value, least, 1.0F) * static_cast<float>(steps)));
    };
    switch (type.kind) {
    case ChannelType::Kind::Normalized:
        return scaled(0, top);
    case ChannelType::Kind::SignedNormalized:
        return scaled(-1, top / 2);
    case ChannelType::Kind::Unsigned:
        return std::min<std::int64_t>(word, top);
    case ChannelType::Kind::Signed:
        return std::clamp<std::int64_t>(static_cast<std::int32_t>(word), -(top / 2) - 1, top / 2);
    default:
        return type.bits == 16 ? cl_half_from_float(value, CL_HALF_RTE) : word;
    }
}

std::uint32_t withGamma(std::uint32_t word) {
    const float linear = std::bit_cast<float>(word);
    return std::bit_cast<std::uint32_t>(linear <= 0.0031308F ? 12.92F * linear
                                                             : (1.055F * std::pow(linear, 1 / 2.4F)) - 0.055F);
}

} // namespace

std::size_t pixelBytesOf(const cl_image_format& format) {
    if (const unsigned bits = sharedBitsOf(format)[0]; bits != 0)
        return bits == 10 ? 4 : 2;
    return channelsOf(format.image_channel_order).size() * channelTypeOf(format.image_channel_data_type).bits / 8;
}

std::string pixelOf(const cl_image_format& format, const void* colour) {
    const cl_channel_order order = format.image_channel_order;
    const auto words =
        protocol::unpacked<std::array<std::uint32_t, 4>>({static_cast<const char*>(colour), sizeof(cl_float4)});
    if (const std::array<unsigned, 3> bits = sharedBitsOf(format); bits[0] != 0) {
        std::uint32_t all = 0;
        for (std::size_t i = 0; i < bits.size(); ++i)
            all = (all << bits[i]) | channelOf({ChannelType::Kind::Normalized, bits[i]}, words[i]);
        return protocol::packed(all).substr(0, pixelBytesOf(format));
    }
    const ChannelType type = channelTypeOf(format.image_channel_data_type);
    std::string pixel;
    for (const char channel : channelsOf(order)) {
        const std::uint32_t word = words.at(std::string_view("rgba").find(channel));
        const bool curved = (order == CL_sRGBA || order == CL_sBGRA) && channel != 'a';
        pixel += protocol::packed(channelOf(type, curved ? withGamma(word) : word)).substr(0, type.bits / 8);
    }
    return pixel;
}

} // namespace jcl::icd
