#include <tests/differential/Listing.h>

#include <fmt/format.h>

#include <set>

namespace jcl::differential {
namespace {

std::string textOf(const Region& region) {
    return fmt::format("m{}[{}, {})", region.memory, region.bytes.begin, region.bytes.end);
}

std::string textOf(const Triple& triple) {
    return fmt::to_string(fmt::join(triple, "x"));
}

std::string textOf(const Read& read) {
    return "read " + textOf(read.from);
}

std::string textOf(const Write& write) {
    return "write " + textOf(write.to);
}

std::string textOf(const Fill& fill) {
    return fmt::format("fill {} with a pattern of {}", textOf(fill.to), fill.patternBytes);
}

std::string textOf(const Copy& copy) {
    return fmt::format("copy {} to {}", textOf(copy.from), textOf(copy.to));
}

std::string textOf(const Rectangle& one) {
    return fmt::format("{} m{}, {} at {} with pitches {} and {}", one.writes ? "write" : "read", one.memory,
                       textOf(one.size), textOf(one.origin), one.rowPitch, one.slicePitch);
}

std::string textOf(const Map& map) {
    constexpr std::array purposes{"read", "write", "read and write", "invalidate"};
    const std::size_t begin = map.region.bytes.begin;
    const Region changed{map.region.memory, {begin + map.changed.begin, begin + map.changed.end}};
    return fmt::format("map {} to {}{}", textOf(map.region), purposes.at(static_cast<std::size_t>(map.purpose)),
                       map.changed.size() == 0 ? "" : ", changing " + textOf(changed));
}

std::string textOf(const Launch& launch) {
    std::string text = fmt::format("launch k{}(", launch.kernel);
    for (const Region& argument : launch.arguments)
        text += textOf(argument) + ", ";
    const Scalars& s = launch.scalars;
    return text +
           fmt::format("w={} h={} d={} shift={} stride={} bound={} rounds={} flag={}) range {} offset {} group {}", s.w,
                       s.h, s.d, s.shift, s.stride, s.bound, s.rounds, s.flag, textOf(launch.size),
                       textOf(launch.offset), launch.group[0] == 0 ? "null" : textOf(launch.group));
}

std::string textOf(const Memory& memory, std::size_t index) {
    constexpr std::array hosts{"", ", COPY_HOST_PTR", ", USE_HOST_PTR"};
    if (memory.root != index)
        return "sub-buffer " + textOf(Region{memory.root, memory.bytes});
    return fmt::format("{} bytes{}{}", memory.bytes.size(), memory.readOnly ? ", READ_ONLY" : "",
                       hosts.at(static_cast<std::size_t>(memory.host)));
}

} // namespace

std::string describe(const Command& command) {
    return std::visit([](const auto& action) { return textOf(action); }, command.action);
}

std::string listingOf(const Sequence& sequence, const std::vector<Kernel>& kernels) {
    std::string text;
    for (std::size_t i = 0; i < sequence.memories.size(); ++i)
        text += fmt::format("m{}: {}\n", i, textOf(sequence.memories[i], i));
    std::set<std::size_t> launched;
    for (std::size_t i = 0; i < sequence.commands.size(); ++i) {
        const Command& command = sequence.commands[i];
        text += fmt::format("#{} {}; queue {}{}\n", i, describe(command), command.queue,
                            command.blocks ? ", blocking" : "");
        if (const auto* launch = std::get_if<Launch>(&command.action))
            launched.insert(launch->kernel);
    }
    std::vector<Kernel> used;
    used.reserve(launched.size());
    for (const std::size_t kernel : launched)
        used.push_back(kernels[kernel]);
    return sourceOf(used) + "\n" + text;
}

} // namespace jcl::differential
