#include <jcl/cli/job/RunIdentity.h>

#include <jcl/protocol/Seal.h>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

namespace jcl::cli {
namespace {

std::string hashText(std::uint64_t hash) {
    return fmt::format("#{:016x}", hash);
}

/// Checkpoints store its hash, so it must never change.
std::string canonicalText(const Node& node) {
    std::vector<std::string> parts;
    switch (node.kind()) {
    case Node::Kind::Object:
        for (const Node& member : node.members())
            parts.push_back(fmt::format("{}:{}={}", member.key().size(), member.key(), canonicalText(member)));
        std::ranges::sort(parts);
        return fmt::format("({})", fmt::join(parts, ","));
    case Node::Kind::List:
        std::ranges::transform(node.items(), std::back_inserter(parts), canonicalText);
        return fmt::format("[{}]", fmt::join(parts, ","));
    case Node::Kind::Boolean:
        return node.boolean() ? "true" : "false";
    case Node::Kind::Null:
        return "null";
    default:
        return fmt::format("{}:{}", node.expression().size(), node.expression());
    }
}

} // namespace

std::string inputPartOf(const std::string& buffer) {
    return "the input of " + buffer;
}

RunIdentity identityOf(const JobFile& file) {
    RunIdentity identity{{"the program", hashText(file.program().fingerprint())}};
    for (const Node& part : file.root().members()) {
        if (part.key() != "description" && part.key() != "parameters" && part.key() != "program")
            identity[fmt::format("the job file's \"{}\"", part.key())] =
                hashText(protocol::checksumOf(canonicalText(part)));
    }
    for (const auto& [name, value] : file.workspace().parameters())
        identity["the parameter " + name] = value.literal();
    for (const auto& [name, named] : file.workspace().buffers()) {
        identity["the buffer " + name] = named.layout.text();
        if (!named.loaded)
            continue;
        const std::span<const std::byte> bytes = std::as_const(*named.loaded).bytes();
        identity[inputPartOf(name)] =
            hashText(protocol::checksumOf({reinterpret_cast<const char*>(bytes.data()), bytes.size()}));
    }
    return identity;
}

std::string differences(const RunIdentity& then, const RunIdentity& now) {
    RunIdentity both = then;
    both.insert(now.begin(), now.end());
    std::vector<std::string> all;
    for (const auto& [part, value] : both) {
        if (!then.contains(part) || !now.contains(part))
            all.push_back(part + (then.contains(part) ? " is gone" : " is new"));
        else if (value != now.at(part))
            all.push_back(value.starts_with('#') ? part + " has changed"
                                                 : fmt::format("{} was {}, and is now {}", part, value, now.at(part)));
    }
    return fmt::to_string(fmt::join(all, "; "));
}

} // namespace jcl::cli
