#include <jcl/cli/job/Node.h>

#include <jcl/cli/job/Suggestion.h>

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

namespace jcl::cli {
namespace {

std::string_view describe(Node::Kind kind) {
    constexpr std::array<std::string_view, 6> names{"null",     "true or false", "a number",
                                                    "a string", "a list",        "an object"};
    return names.at(static_cast<std::size_t>(kind));
}

} // namespace

Node::Node(std::string place, Kind kind, std::string text)
    : _place(std::move(place)), _kind(kind), _text(std::move(text)) {}

bool Node::boolean() const {
    expect(Kind::Boolean);
    return _text == "true";
}

const std::string& Node::text() const {
    expect(Kind::String);
    return _text;
}

const std::string& Node::expression() const {
    if (_kind != Kind::String)
        expect(Kind::Number);
    return _text;
}

const std::vector<Node>& Node::items() const {
    expect(Kind::List);
    return _children;
}

const std::vector<Node>& Node::members() const {
    expect(Kind::Object);
    return _children;
}

const Node* Node::find(std::string_view key) const {
    const auto found = std::ranges::find(members(), key, &Node::key);
    return found == _children.end() ? nullptr : &*found;
}

const Node& Node::at(std::string_view key) const {
    const Node* found = find(key);
    if (!found)
        fail(fmt::format("the key \"{}\" is missing", key));
    return *found;
}

void Node::allowOnly(const std::vector<std::string_view>& keys) const {
    for (const Node& member : members())
        if (std::ranges::find(keys, member.key()) == keys.end())
            fail(unknownName("key", member.key(), keys));
}

void Node::fail(const std::string& cause) const {
    throw JobFileError(_place + ": " + cause);
}

void Node::expect(Kind kind) const {
    if (_kind != kind)
        fail(fmt::format("expected {}, not {}", describe(kind), _kind == Kind::Boolean ? _text : describe(_kind)));
}

} // namespace jcl::cli
