#include <jcl/compiler/kernel/Explain.h>

#include <jcl/Error.h>
#include <jcl/access/Analysis.h>
#include <jcl/compiler/kernel/Formula.h>
#include <jcl/compiler/kernel/Summarize.h>
#include <jcl/plan/geometry/Footprint.h>
#include <jcl/protocol/Bytes.h>
#include <jcl/source/Preprocessor.h>

#include <Poco/String.h>
#include <fmt/format.h>

#include <numeric>
#include <span>

namespace jcl::compiler {
namespace {

using access::KernelSummary;

constexpr std::uint64_t exampleSize = 1024;

protocol::NdRange exampleRange(const KernelSummary& kernel, const Example& example, bool observesGroup) {
    protocol::NdRange range{.dimensions = std::max({example.range.size(), example.group.size(), std::size_t{1}})};
    for (const access::Node& node : kernel.nodes) {
        if (example.range.empty() && node.op >= access::Op::GlobalId && node.op <= access::Op::GroupId)
            range.dimensions = std::max(range.dimensions, node.value + 1);
    }
    if (observesGroup || !example.group.empty())
        range.group = {1, 1, 1};
    for (std::size_t d = 0; d < range.dimensions; ++d) {
        range.size[d] = d < example.range.size() ? example.range[d] : exampleSize;
        if (d < example.group.size() || observesGroup)
            range.group[d] =
                d < example.group.size() ? example.group[d] : std::gcd(range.size[d], range.dimensions == 1 ? 64 : 16);
        if (range.hasGroup() && range.size[d] % range.group[d] != 0)
            throw ArgumentError("the group does not divide the range");
    }
    return range;
}

std::string accessesOf(const KernelSummary& kernel, std::size_t parameter, const source::LineMap& lines) {
    constexpr std::array verbs{"reads", "writes", "uses an atomic on"};
    std::vector<std::string> all;
    for (const access::Access& access : kernel.accesses) {
        if (access.parameter != parameter)
            continue;
        const std::string line =
            fmt::format("    {} {} {} byte{} at {}{}\n", lines.placeOf(access.line),
                        verbs.at(static_cast<std::size_t>(access.kind)), access.size, access.size == 1 ? "" : "s",
                        formulaOf(kernel, access.offset),
                        access.condition == access::always ? "" : ", if " + formulaOf(kernel, access.condition));
        if (std::ranges::count(all, line) == 0)
            all.push_back(line);
    }
    return fmt::to_string(fmt::join(all, ""));
}

std::string declarationOf(const protocol::BufferAccess& access, const protocol::NdRange& range) {
    constexpr std::array modes{"in", "out", "inOut", "overwrite"};
    const protocol::AccessPattern& pattern = access.pattern;
    const char* mode = modes.at(static_cast<std::size_t>(access.mode));
    if (pattern.reach->touched.empty())
        return "untouched";

    if (const protocol::Merging* merging = access.merging())
        return fmt::format("{}, {}: {}", mode, merging->name(), pattern.reach->whyMerged);
    if (pattern.kind == protocol::AccessPattern::Kind::Whole)
        return fmt::format("{}, {}", mode, access.writes() ? "on one device" : "the same for all parts");
    if (!pattern.isLinear())
        return fmt::format("{}, each part its own ranges", mode);
    const bool perGroup = pattern.kind == protocol::AccessPattern::Kind::PerGroup;
    const std::uint64_t rows = std::ranges::max(pattern.reach->own, {}, &protocol::Band::rows).rows;
    return fmt::format("{}, {} bytes for each {}{}{}{}", mode, pattern.stride, perGroup ? "group" : "id", range.cut(),
                       rows > 1 ? fmt::format(" in each of {} rows", rows) : "",
                       pattern.hasHalo() ? ", and a halo" : "");
}

std::string explainKernel(const KernelSummary& kernel, const access::Analysis& analysis, const source::LineMap& lines,
                          const Example& example) {
    if (const std::string whyUnknown = analysis.whyUnknown(kernel.name); !whyUnknown.empty())
        return fmt::format("{} does not split: {}\n", kernel.name, whyUnknown);
    protocol::KernelCall call;
    call.range = exampleRange(kernel, example, analysis.observesGroup(kernel.name));
    const auto extent = [&](const protocol::NdRange::Extent& sizes) {
        return fmt::to_string(fmt::join(std::span(sizes).first(call.range.dimensions), "x"));
    };
    std::string launch = "the range " + extent(call.range.size) +
                         (call.range.hasGroup() ? ", the group " + extent(call.range.group) : "");
    for (const KernelSummary::Parameter& parameter : kernel.parameters) {
        const std::size_t index = call.arguments.size();
        const auto given = example.arguments.find(parameter.name);
        const std::int64_t value = given != example.arguments.end() ? given->second : exampleSize;
        protocol::CallArgument& argument = call.arguments.emplace_back();
        if (parameter.isBuffer)
            argument.access = {{index + 1}, access::unknownBufferBytes, {}, {}};
        bool used = false;
        for (const access::Node& node : kernel.nodes) { // each field of a struct or a vector gets the value
            if (node.op != access::Op::Argument || node.value >> 32 != index)
                continue;
            const std::size_t at = node.value & UINT32_MAX;
            argument.value.resize(std::max<std::size_t>(argument.value.size(), at + (node.bits / 8)));
            argument.value.replace(at, node.bits / 8, protocol::packed(value), 0, node.bits / 8);
            used = true;
        }
        launch += used ? fmt::format(", {} = {}", parameter.name, value) : "";
    }
    const auto inference = analysis.cutAndInfer(kernel.name, call);
    std::string obstacle = call.range.steps() > call.range.groupSteps() ? "" : "it has one work-group";
    std::string details;
    for (std::size_t i = 0; i < call.arguments.size(); ++i) {
        if (!call.arguments[i].isBuffer())
            continue;
        inference->declare(call, i);
        obstacle = obstacle.empty() ? inference->obstacleOf(i) : obstacle;
        details += fmt::format("  {}: {}\n{}", kernel.parameters[i].name,
                               declarationOf(call.arguments[i].access, call.range), accessesOf(kernel, i, lines));
    }
    for (const auto& source : inference->indirectReads() != nullptr ? inference->indirectReads()->sources()
                                                                    : std::vector<protocol::Indirection::Source>())
        details +=
            fmt::format("  the values in '{}' narrow what is read at them\n", kernel.parameters[source.argument].name);
    const bool alongLast = call.range.cut() + 1 == call.range.dimensions;
    return fmt::format("{} {} with {}{}\n{}", kernel.name,
                       !obstacle.empty() ? "does not split"
                       : alongLast       ? "splits"
                                         : fmt::format("splits along dimension {}", call.range.cut()),
                       launch, obstacle.empty() ? "" : ": " + obstacle, details);
}

} // namespace

std::string explain(const std::string& path, const std::string& options, const Example& example) {
    const protocol::Macros macros = clangMacros(options);
    const source::Preprocessed program = source::preprocess(
        source::collectFiles(source::readSource(path), path, options), [&](const protocol::MacroNames& names) {
            protocol::Macros answers;
            for (const std::string& name : names)
                answers[name] = macros.contains(name) ? macros.at(name) : std::nullopt;
            return answers;
        });
    if (program.failed)
        throw BuildError(Poco::trim(program.log));
    const access::Summary summary = summarize(program.text, options, program.lines);
    const access::Analysis analysis({summary}, program.lines);
    if (summary.kernels.empty())
        throw BuildError(fmt::format(
            "{}: {}", path, summary.whyUnknown.reason.empty() ? "it has no kernel" : summary.whyUnknown.reason));
    for (const auto& [name, value] : example.arguments) {
        const auto has = [&name = name](const KernelSummary& kernel) {
            return std::ranges::count(kernel.parameters, name, &KernelSummary::Parameter::name) != 0;
        };
        if (std::ranges::none_of(summary.kernels, has))
            throw ArgumentError(fmt::format("no kernel in {} has a parameter '{}'", path, name));
    }
    std::vector<std::string> parts;
    parts.reserve(summary.kernels.size());
    for (const KernelSummary& kernel : summary.kernels)
        parts.push_back(explainKernel(kernel, analysis, program.lines, example));
    return fmt::to_string(fmt::join(parts, "\n"));
}

} // namespace jcl::compiler
