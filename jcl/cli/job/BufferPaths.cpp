#include <jcl/cli/job/BufferPaths.h>

#include <jcl/cli/job/Suggestion.h>

#include <Poco/String.h>
#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <span>

namespace jcl::cli {
namespace {

constexpr const char* stemMark = "{stem}";

} // namespace

bool GivenPath::hasStem() const {
    return place.text().find(stemMark) != std::string::npos;
}

std::string GivenPath::path() const {
    if (place.text().empty())
        place.fail("the path is empty");
    return std::filesystem::path(folder) / (stem ? Poco::replace(place.text(), stemMark, stem->c_str()) : place.text());
}

SavePath GivenPath::series(std::size_t mostRounds) const {
    SavePath series(GivenPath{place, folder}.path(), mostRounds);
    if (stem) // afterwards, since a stem may itself hold "{round}"
        series.replace(stemMark, *stem);
    return series;
}

BufferPaths::BufferPaths(const Node& root, const std::string& folder, const Overrides& overrides) {
    std::optional<std::string> stem;
    if (overrides.each)
        stem = std::filesystem::path(overrides.each->second).stem();
    std::vector<std::string_view> names;
    const Node* buffers = root.find("buffers");
    for (const Node& buffer : buffers ? std::span(buffers->members()) : std::span<const Node>()) {
        names.push_back(buffer.key());
        for (const auto& [key, paths] : {std::pair("load", &loads), {"save", &saves}}) {
            if (const Node* path = buffer.find(key))
                paths->emplace(buffer.key(), GivenPath{*path, folder, stem});
        }
    }
    const auto fromFlag = [&](const char* flag, const std::string& name, const std::string& path) {
        Node node(fmt::format("--{} {}", flag, name), Node::Kind::String, path);
        if (std::ranges::count(names, name) == 0)
            node.fail(unknownName("buffer", name, names));
        return node;
    };
    for (const auto& [name, path] : overrides.load)
        loads.insert_or_assign(name, GivenPath{fromFlag("load", name, path), {}, stem});
    for (const auto& [name, path] : overrides.save)
        saves.insert_or_assign(name, GivenPath{fromFlag("save", name, path), {}, stem});
    if (overrides.each)
        loads.insert_or_assign(overrides.each->first,
                               GivenPath{fromFlag("each", overrides.each->first, overrides.each->second)});
}

} // namespace jcl::cli
