#include <jcl/cli/job/Arguments.h>

#include <jcl/cli/job/Element.h>
#include <jcl/cli/job/Patterns.h>

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <iterator>

namespace jcl::cli {
namespace {

struct Mode {
    std::string_view key;
    Argument (*make)(const AnyBuffer&, const Pattern&);
};

constexpr std::array<Mode, 4> modes{{{"in", in}, {"out", out}, {"inOut", inOut}, {"overwrite", overwrite}}};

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
            std::ranges::copy(component.attempt([&] { return encodeElement(type, workspace.number(component)); }),
                              std::back_inserter(bytes));
        padTo(size);
        widest = std::max(widest, size);
    }
    padTo(widest);
    return {ElementType{Scalar::Opaque, bytes.size()}, bytes};
}

StepArgument unbound(const Argument& argument) {
    return {nullptr, [argument] { return argument; }};
}

StepArgument readObject(const Node& node, Workspace& workspace) {
    std::vector<std::string_view> keys{"in", "out", "inOut", "overwrite", "local", "struct"};
    std::ranges::copy(patternKeys, std::back_inserter(keys));
    node.allowOnly(keys);
    for (const std::string_view key : {"local", "struct"})
        if (node.find(key) && node.members().size() > 1)
            node.fail(fmt::format("\"{}\" takes no other key beside it", key));
    if (const Node* bytes = node.find("local"))
        return unbound(localBytes(workspace.size(*bytes, 1)));
    if (const Node* fields = node.find("struct"))
        return unbound(readStruct(*fields, workspace));

    const auto isGiven = [&](const Mode& mode) { return node.find(mode.key) != nullptr; };
    if (std::ranges::count_if(modes, isGiven) != 1)
        node.fail(R"(needs exactly one of "in", "out", "inOut", "overwrite", "local" and "struct")");
    const Mode& mode = *std::ranges::find_if(modes, isGiven);
    const Node& name = node.at(mode.key);
    const NamedBuffer* named = mode.key == "in" ? &workspace.buffer(name) : &workspace.written(name);
    return {named, [named, make = mode.make, pattern = readPattern(node, *named, workspace)] {
                return make(named->buffer, pattern);
            }};
}

} // namespace

StepArgument readArgument(const Node& node, Workspace& workspace) {
    return node.attempt([&]() -> StepArgument {
        if (node.kind() == Node::Kind::Object)
            return readObject(node, workspace);
        if (!workspace.namesBuffer(node))
            return unbound(readLiteral(node, workspace));
        const NamedBuffer* named = &workspace.written(node);
        return {named, [named] { return Argument(named->buffer); }};
    });
}

} // namespace jcl::cli
