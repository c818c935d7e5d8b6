#include <jcl/cli/job/Arguments.h>

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>

namespace jcl::cli {
namespace {

struct Mode {
    std::string_view key;
    Argument (*make)(const AnyBuffer&, const Pattern&);
};

constexpr std::array<Mode, 4> modes{{{"in", in}, {"out", out}, {"inOut", inOut}, {"overwrite", overwrite}}};

Pattern withHalo(const Pattern& pattern, const Node& halo, Workspace& workspace) {
    if (halo.kind() != Node::Kind::List)
        return pattern.halo(workspace.size(halo));
    const std::vector<std::size_t> sides = workspace.sizes(halo);
    if (sides.size() != 2)
        halo.fail("expected one size, or [before, after]");
    return pattern.halo(sides[0], sides[1]);
}

Pattern readPattern(const Node& node, Workspace& workspace) {
    const Node* perItem = node.find("slice");
    const Node* perWorkGroup = node.find("perGroup");
    if (perItem && perWorkGroup)
        node.fail(R"(has both "slice" and "perGroup"; choose one)");
    if (!perItem && !perWorkGroup) {
        for (const std::string_view key : {"halo", "offset", "clip"})
            if (node.find(key))
                node.fail(fmt::format(R"("{}" needs "slice" or "perGroup")", key));
        return whole();
    }

    Pattern pattern = perItem ? slice(workspace.size(*perItem)) : perGroup(workspace.size(*perWorkGroup));
    if (const Node* halo = node.find("halo"))
        pattern = withHalo(pattern, *halo, workspace);
    if (const Node* offset = node.find("offset"))
        pattern = pattern.offset(static_cast<std::ptrdiff_t>(workspace.integer(*offset, PTRDIFF_MIN, PTRDIFF_MAX)));
    if (const Node* clip = node.find("clip"); clip && clip->boolean())
        pattern = pattern.clip();
    return pattern;
}

/// The components of a vector, or a single number as the only one.
std::span<const Node> componentsOf(const Node& node) {
    if (node.kind() != Node::Kind::List)
        return {&node, 1};
    const std::size_t count = node.items().size();
    if (count != 2 && count != 3 && count != 4 && count != 8 && count != 16)
        node.fail(fmt::format("a vector has 2, 3, 4, 8 or 16 components, not {}", count));
    return node.items();
}

Argument readLiteral(const Node& node, Workspace& workspace) {
    std::string text;
    for (const Node& component : componentsOf(node))
        text += (text.empty() ? "" : ",") + workspace.number(component).text();
    return literal(text);
}

template <class T> void appendAs(const Number& number, std::vector<std::byte>& bytes) {
    using Limits = std::numeric_limits<T>;
    T value = 0;
    if constexpr (Limits::is_integer)
        value = static_cast<T>(number.within(Limits::min(), Limits::max()));
    else
        value = static_cast<T>(number.toDouble());
    if (!std::isfinite(value))
        throw ArgumentError(number.text() + " is too large for float32");
    for (const std::byte byte : std::as_bytes(std::span(&value, 1)))
        bytes.push_back(byte);
}

void append(Scalar type, const Number& number, std::vector<std::byte>& bytes) {
    switch (type) {
    case Scalar::Int8:
        return appendAs<std::int8_t>(number, bytes);
    case Scalar::UInt8:
        return appendAs<std::uint8_t>(number, bytes);
    case Scalar::Int16:
        return appendAs<std::int16_t>(number, bytes);
    case Scalar::UInt16:
        return appendAs<std::uint16_t>(number, bytes);
    case Scalar::Int32:
        return appendAs<std::int32_t>(number, bytes);
    case Scalar::UInt32:
        return appendAs<std::uint32_t>(number, bytes);
    case Scalar::Int64:
        return appendAs<std::int64_t>(number, bytes);
    case Scalar::UInt64:
        return appendAs<std::uint64_t>(number, bytes);
    case Scalar::Float:
        return appendAs<float>(number, bytes);
    case Scalar::Double:
        return appendAs<double>(number, bytes);
    default:
        throw ArgumentError(fmt::format("a struct cannot hold {}", data::typeName(type)));
    }
}

/// OpenCL C aligns a number or a vector to its size, counting three components as four.
Argument readStruct(const Node& fields, Workspace& workspace) {
    std::vector<std::byte> bytes;
    const auto padTo = [&](std::size_t step) { bytes.resize((bytes.size() + step - 1) / step * step); };
    std::size_t widest = 1;
    if (fields.items().empty())
        fields.fail("a struct needs a field");
    for (const Node& field : fields.items()) {
        if (field.members().size() != 1)
            field.fail(R"(a field is one type with its value, such as {"float32": 0.5})");
        const Node& value = field.members().front();
        const Scalar type = field.attempt([&] { return data::typeNamed(value.key()); });
        const std::span<const Node> components = componentsOf(value);
        const std::size_t size = data::typeSize(type) * std::bit_ceil(components.size());
        padTo(size);
        for (const Node& component : components)
            component.attempt([&] { append(type, workspace.number(component), bytes); });
        padTo(size);
        widest = std::max(widest, size);
    }
    padTo(widest);
    return {ElementType{Scalar::Opaque, bytes.size()}, bytes};
}

Argument readObject(const Node& node, Workspace& workspace) {
    node.allowOnly(
        {"in", "out", "inOut", "overwrite", "slice", "perGroup", "halo", "offset", "clip", "local", "struct"});
    for (const std::string_view key : {"local", "struct"})
        if (node.find(key) && node.members().size() > 1)
            node.fail(fmt::format("\"{}\" takes no other key beside it", key));
    if (const Node* bytes = node.find("local"))
        return localBytes(workspace.size(*bytes, 1));
    if (const Node* fields = node.find("struct"))
        return readStruct(*fields, workspace);

    const auto isGiven = [&](const Mode& mode) { return node.find(mode.key) != nullptr; };
    if (std::ranges::count_if(modes, isGiven) != 1)
        node.fail(R"(needs exactly one of "in", "out", "inOut", "overwrite", "local" and "struct")");
    const Mode& mode = *std::ranges::find_if(modes, isGiven);
    const AnyBuffer& buffer = workspace.buffer(node.at(mode.key)).buffer;
    return mode.make(buffer, readPattern(node, workspace));
}

} // namespace

Argument readArgument(const Node& node, Workspace& workspace) {
    return node.attempt([&]() -> Argument {
        if (node.kind() == Node::Kind::Object)
            return readObject(node, workspace);
        if (workspace.namesBuffer(node))
            return workspace.buffer(node).buffer;
        return readLiteral(node, workspace);
    });
}

} // namespace jcl::cli
