#include <jcl/cli/job/Workspace.h>

#include <jcl/cli/job/Suggestion.h>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include <utility>

namespace jcl::cli {
namespace {

constexpr std::string_view roundName = "round";

std::map<std::string, Node> membersOf(const Node* object) {
    std::map<std::string, Node> members;
    if (object)
        for (const Node& member : object->members())
            members.emplace(member.key(), member);
    return members;
}

std::vector<std::string_view> namesIn(const std::map<std::string, Node>& definitions,
                                      std::vector<std::string_view> names = {}) {
    for (const auto& definition : definitions)
        names.emplace_back(definition.first);
    return names;
}

AnyBuffer bufferOn(const data::Array& array) {
    const ElementType type = array.layout().elementType();
    const std::size_t bytes = array.layout().bytes();
    return array.isReadOnly() ? AnyBuffer::adoptBytes(type, std::shared_ptr<const std::byte>(array.memory()), bytes)
                              : AnyBuffer::adoptBytes(type, array.memory(), bytes);
}

/// Only a literal -1 leaves a size to the file, so that an expression that comes out negative stays an error.
void readShape(const Node& node, Workspace& workspace, bool loaded, data::Expected& expected) {
    constexpr std::size_t mostDimensions = 32;
    data::Shape shape;
    for (const Node& size : node.kind() == Node::Kind::List ? std::span(node.items()) : std::span(&node, 1)) {
        const bool isFree = size.isNumber(-1);
        if (isFree && (!loaded || expected.freeAxis))
            size.fail("-1 may stand for one size, in a buffer that is loaded");
        if (isFree)
            expected.freeAxis = shape.size();
        shape.push_back(isFree ? 0 : workspace.size(size));
    }
    if (shape.size() > mostDimensions)
        node.fail(fmt::format("a shape has at most {} sizes", mostDimensions));
    expected.shape = shape;
}

data::RawEndings readEndings(const Node& node) {
    data::RawEndings endings;
    for (const Node& ending : node.kind() == Node::Kind::List ? std::span(node.items()) : std::span(&node, 1)) {
        if (ending.kind() != Node::Kind::String || (!ending.text().empty() && ending.text().rfind('.') != 0))
            ending.fail(R"(expected the last ending of a file's name, with its dot, such as ".dat")");
        endings.push_back(ending.text());
    }
    return endings;
}

[[noreturn]] void refuseWriter(const Node& writer) {
    writer.fail(
        fmt::format(R"({} holds the row starts of a "ranges", so a step may only read it, with "in")", writer.text()));
}

} // namespace

/// Marks a name as being resolved, so that a circular definition is an error and no endless recursion.
class Workspace::Visit {
public:
    Visit(std::vector<std::string>& visiting, const std::string& name) : _visiting(visiting) {
        constexpr std::size_t deepest = 64;
        if (const auto start = std::ranges::find(visiting, name); start != visiting.end())
            throw ArgumentError(fmt::format("these refer to each other in a circle: {}, {}",
                                            fmt::join(start, visiting.end(), ", "), name));
        if (visiting.size() == deepest)
            throw ArgumentError(fmt::format("more than {} names depend on each other in a row", deepest));
        visiting.push_back(name);
    }
    Visit(const Visit&) = delete;
    Visit& operator=(const Visit&) = delete;
    ~Visit() { _visiting.pop_back(); }

private:
    std::vector<std::string>& _visiting;
};

Workspace::Workspace(const Node& root, std::string folder, const Overrides& overrides)
    : _folder(std::move(folder)), _parameterNodes(membersOf(root.find("parameters"))),
      _bufferNodes(membersOf(root.find("buffers"))), _paths(root, _folder, overrides) {
    for (const auto& [name, node] : _parameterNodes) {
        if (!isIdentifier(name))
            node.fail("a parameter's name has letters, digits and underscores, and starts with no digit");
        if (_bufferNodes.contains(name))
            node.fail("a buffer has the same name");
    }
    for (const auto& [name, node] : _bufferNodes)
        node.allowOnly({"load", "save", "saveEvery", "type", "shape", "like", "channels", "raw"});
    for (const auto& [name, value] : overrides.set) {
        const Node node("--set " + name, Node::Kind::String, value);
        if (!_parameterNodes.contains(name))
            node.fail(unknownName("parameter", name, namesIn(_parameterNodes)));
        _parameterNodes.at(name) = node;
    }

    for (const auto& entry : _parameterNodes)
        Workspace::parameter(entry.first);
    for (const auto& entry : _bufferNodes)
        resolve(entry.first);
}

Number Workspace::number(const Node& node) {
    return node.attempt([&] { return evaluate(node.expression(), *this); });
}

Number::Integer Workspace::integer(const Node& node, Number::Integer least, Number::Integer most) {
    return node.attempt([&] { return number(node).within(least, most); });
}

std::size_t Workspace::size(const Node& node, std::size_t least) {
    return static_cast<std::size_t>(integer(node, least, PTRDIFF_MAX));
}

std::vector<std::size_t> Workspace::sizes(const Node& node, std::size_t least) {
    if (node.kind() != Node::Kind::List)
        return {size(node, least)};
    std::vector<std::size_t> values;
    for (const Node& item : node.items())
        values.push_back(size(item, least));
    return values;
}

std::string Workspace::path(const Node& node) const {
    return GivenPath{node, _folder}.path();
}

bool Workspace::namesBuffer(const Node& node) const {
    return node.kind() == Node::Kind::String && _bufferNodes.contains(node.text()) &&
           !(_round && node.text() == roundName);
}

const NamedBuffer& Workspace::buffer(const Node& node) {
    return *node.attempt([&] { return &resolve(node.text()); });
}

NamedBuffer& Workspace::written(const Node& node) {
    const std::string& name = buffer(node).name;
    if (_constants.contains(name))
        refuseWriter(node);
    _writers.try_emplace(name, &node);
    return *node.attempt([&] { return &writable(name); });
}

NamedBuffer& Workspace::writable(const std::string& name) {
    NamedBuffer& named = _buffers.at(name);
    if (named.loaded && named.loaded->isReadOnly()) {
        data::Array copy(named.layout);
        std::ranges::copy(std::as_const(*named.loaded).bytes(), copy.bytes().begin());
        named.buffer = bufferOn(copy);
        named.loaded = std::move(copy);
    }
    return named;
}

const data::Array& Workspace::constant(const Node& node) {
    const NamedBuffer& named = buffer(node);
    const std::string& name = named.name;
    if (!named.loaded)
        node.fail(fmt::format(R"({0} must come from a file; add "load", or give --load {0}=FILE)", name));
    if (_writers.contains(name))
        refuseWriter(*_writers.at(name));
    _constants.insert(name);
    return *named.loaded;
}

Number Workspace::parameter(const std::string& name) {
    if (name == roundName && (_round || !(_parameterNodes.contains(name) || _bufferNodes.contains(name))))
        return roundNumber();
    if (const auto found = _parameters.find(name); found != _parameters.end())
        return found->second;
    if (_bufferNodes.contains(name))
        throw ArgumentError(fmt::format("{0} is a buffer, not a number; write {0}.size or {0}.shape[0]", name));
    if (!_parameterNodes.contains(name) && name == "inf")
        return Number::infinity();
    if (!_parameterNodes.contains(name))
        throw ArgumentError(unknownName("name", name, namesIn(_bufferNodes, namesIn(_parameterNodes))));
    const Visit visit(_visiting, name);
    return _parameters.emplace(name, number(_parameterNodes.at(name))).first->second;
}

Number Workspace::roundNumber() {
    if (!_round)
        throw ArgumentError(R"(round has no value here; it has one inside the steps of "steps", except in "every")");
    const std::string name(roundName);
    if (_parameterNodes.contains(name) || _bufferNodes.contains(name))
        throw ArgumentError(fmt::format("round is the round's number here, but also the name of a {0}; rename the {0}",
                                        _bufferNodes.contains(name) ? "buffer" : "parameter"));
    ++_roundUses;
    return Number::integer(*_round);
}

const data::Layout& Workspace::layout(const std::string& buffer) {
    return resolve(buffer).layout;
}

NamedBuffer& Workspace::resolve(const std::string& name) {
    if (const auto found = _buffers.find(name); found != _buffers.end())
        return found->second;
    if (!_bufferNodes.contains(name))
        throw ArgumentError(unknownName("buffer", name, namesIn(_bufferNodes)));
    const Node& definition = _bufferNodes.at(name);
    const Visit visit(_visiting, name);
    return _buffers.emplace(name, definition.attempt([&] { return makeBuffer(name, definition); })).first->second;
}

NamedBuffer Workspace::makeBuffer(const std::string& name, const Node& definition) {
    const GivenPath* load = _paths.loads.contains(name) ? &_paths.loads.at(name) : nullptr;
    data::Expected expected;
    if (const Node* like = definition.find("like")) {
        const data::Layout& model = buffer(*like).layout;
        expected = {model.type, model.shape};
    }
    if (const Node* type = definition.find("type"))
        expected.type = type->attempt([&] { return data::typeNamed(type->text()); });
    if (const Node* shape = definition.find("shape"))
        readShape(*shape, *this, load != nullptr, expected);
    if (const Node* channels = definition.find("channels"))
        expected.channels = static_cast<std::size_t>(integer(*channels, 1, 4));
    if (const Node* raw = definition.find("raw"))
        expected.raw = readEndings(*raw);

    NamedBuffer named;
    named.name = name;
    named.raw = expected.raw;
    if (load) {
        expected.mayMap = true;
        named.loadPath = load->path();
        named.loaded = load->place.attempt([&] { return data::load(named.loadPath, expected); });
        named.layout = named.loaded->layout();
    } else if (expected.channels != 0) {
        definition.fail(fmt::format(R"("channels" is for a picture; add "load", or give --load {}=FILE)", name));
    } else if (expected.type && expected.shape) {
        named.layout = {*expected.type, *expected.shape};
    } else {
        definition.fail(fmt::format(R"(needs "load", "like", or "type" and "shape"; or give --load {}=FILE)", name));
    }

    named.buffer = named.loaded ? bufferOn(*named.loaded) : AnyBuffer(named.layout.elementType(), named.layout.count());
    named.save = _paths.saves.contains(name) ? &_paths.saves.at(name) : nullptr;
    named.saveEvery = definition.find("saveEvery");
    return named;
}

} // namespace jcl::cli
