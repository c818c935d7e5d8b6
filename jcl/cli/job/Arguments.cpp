#include <jcl/cli/job/Arguments.h>

#include <jcl/cli/job/Element.h>
#include <jcl/cli/job/Patterns.h>
#include <jcl/cli/job/Suggestion.h>

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <iterator>
#include <utility>

namespace jcl::cli {
namespace {

struct Mode {
    std::string_view key;
    Argument (*make)(const AnyBuffer&, const Pattern&);
};

constexpr std::array<Mode, 4> modes{{{"in", in}, {"out", out}, {"inOut", inOut}, {"overwrite", overwrite}}};

constexpr std::array<std::string_view, 3> reduceKeys{"op", "combine", "identity"};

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

void appendElements(std::vector<std::byte>& bytes, Scalar type, std::span<const Node> numbers, Workspace& workspace) {
    for (const Node& number : numbers)
        std::ranges::copy(number.attempt([&] { return encodeElement(type, workspace.number(number)); }),
                          std::back_inserter(bytes));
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
        appendElements(bytes, type, components, workspace);
        padTo(size);
        widest = std::max(widest, size);
    }
    padTo(widest);
    return {ElementType{Scalar::Opaque, bytes.size()}, bytes};
}

Operator readOperator(const Node& node) {
    constexpr std::array<std::pair<std::string_view, Operator>, 6> operators{{{"sum", Operator::Sum},
                                                                              {"product", Operator::Product},
                                                                              {"min", Operator::Min},
                                                                              {"max", Operator::Max},
                                                                              {"argmin", Operator::ArgMin},
                                                                              {"argmax", Operator::ArgMax}}};
    std::vector<std::string_view> names;
    for (const auto& [name, op] : operators) {
        if (name == node.text())
            return op;
        names.push_back(name);
    }
    node.fail(unknownName("op", node.text(), names));
}

/// One slot of `named`: a number of its type, a list of them with no padding, or a struct.
Argument readIdentity(const Node& node, const NamedBuffer& named, Workspace& workspace) {
    if (node.kind() == Node::Kind::Object) {
        node.allowOnly({"struct"});
        return readStruct(node.at("struct"), workspace);
    }
    const bool isList = node.kind() == Node::Kind::List;
    const std::span<const Node> numbers = isList ? std::span(node.items()) : std::span(&node, 1);
    if (numbers.empty())
        node.fail("an identity needs a number");
    if (named.layout.count() % numbers.size() != 0)
        node.fail(fmt::format("{} is {}, which does not divide into slots of {} numbers", named.name,
                              named.layout.text(), numbers.size()));
    std::vector<std::byte> bytes;
    appendElements(bytes, named.layout.type, numbers, workspace);
    return {ElementType{isList ? Scalar::Opaque : named.layout.type, bytes.size()}, bytes};
}

/// `kind` is "reduce" or "accumulate".
StepArgument readReduce(const Node& node, std::string_view kind, Workspace& workspace) {
    const bool keeps = kind == "accumulate";
    for (const std::string_view key : patternKeys)
        if (node.find(key))
            node.fail(fmt::format(R"("{}" covers its whole buffer, so it takes no "{}")", kind, key));
    const NamedBuffer* named = &workspace.written(node.at(kind));
    const Node* op = node.find("op");
    const Node* combine = node.find("combine");
    if (op && combine)
        node.fail(R"(has both "op" and "combine"; choose one)");
    if (!op && !combine)
        node.fail(fmt::format(
            R"("{}" needs an "op", such as "sum", or your own function as "combine", with its "identity")", kind));
    if (op && node.find("identity"))
        node.fail(R"(an "op" has its own identity; "identity" goes with "combine")");
    if (op)
        return {named, [named, keeps, op = readOperator(*op)] {
                    return keeps ? accumulate(named->buffer, op) : reduce(named->buffer, op);
                }};
    if (!isIdentifier(combine->text()))
        combine->fail("expected the name of a function in the program");
    return {named, [named, keeps, combine, identity = readIdentity(node.at("identity"), *named, workspace)] {
                return keeps ? accumulate(named->buffer, combine->text(), identity)
                             : reduce(named->buffer, combine->text(), identity);
            }};
}

StepArgument unbound(const Argument& argument) {
    return {nullptr, [argument] { return argument; }};
}

StepArgument readObject(const Node& node, Workspace& workspace) {
    std::vector<std::string_view> keys{"in", "out", "inOut", "overwrite", "reduce", "accumulate", "local", "struct"};
    std::ranges::copy(reduceKeys, std::back_inserter(keys));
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
    if (std::ranges::count_if(modes, isGiven) + (node.find("reduce") ? 1 : 0) + (node.find("accumulate") ? 1 : 0) != 1)
        node.fail(
            R"(needs exactly one of "in", "out", "inOut", "overwrite", "reduce", "accumulate", "local" and "struct")");
    for (const std::string_view kind : {"reduce", "accumulate"})
        if (node.find(kind))
            return readReduce(node, kind, workspace);
    for (const std::string_view key : reduceKeys)
        if (node.find(key))
            node.fail(fmt::format(R"("{}" goes only with "reduce" or "accumulate")", key));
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
