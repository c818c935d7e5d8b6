#include <jcl/offload/Variants.h>

#include <jcl/access/Analysis.h>
#include <jcl/api/Internals.h>
#include <jcl/protocol/Bytes.h>

#include <fmt/core.h>

namespace jcl::offload {

Variants::Variants(const Directive& directive)
    : _directive(directive),
      _analysis(std::make_shared<access::Analysis>(std::vector{access::decoded(directive.summary).value()},
                                                   source::LineMap{{{1, directive.file, 1}}})),
      _seen(directive.items.size()) {}

/// A call with two consecutive iterations, on arrays that are distinct and long enough.
protocol::KernelCall Variants::sampleCall(std::span<const Section> sections) const {
    constexpr std::uint64_t plenty = std::uint64_t{1} << 40;
    protocol::KernelCall call;
    const auto add = [&](std::uint64_t number) { call.arguments.push_back({protocol::packed(number)}); };
    call.range.size[0] = 2;
    for (const Directive::Loop& loop : _directive.loops) {
        add(0);
        add(1);
        add(&loop == &_directive.loops.back() ? 2 : 1);
    }
    for (std::size_t i = 0; i < sections.size(); ++i) {
        const Item::Role role = _directive.items[i].role;
        if (role == Item::Role::Value) {
            call.arguments.push_back({std::string(sections[i].chars())});
        } else if (role == Item::Role::Size) {
            add(sections[i].bytes().size());
        } else if (role == Item::Role::Chunk) {
            add(1);
        } else if (role != Item::Role::Map && role != Item::Role::Counter) {
            call.arguments.emplace_back();
            if (role != Item::Role::Reduction)
                call.arguments.back().access = {protocol::BufferId{i + 1}, plenty, {}, {}};
            add(0);
        }
    }
    return call;
}

/// Whether an iteration has short inner loops and few bytes of its own, and so is worth unrolling. Many bytes become as
/// many gathers, which take a CPU's driver long to build and gain nothing.
bool Variants::isShort(std::span<const Section> sections) const {
    constexpr double fewIterations = 512;
    constexpr std::uint64_t fewBytes = 256;
    protocol::KernelCall call = sampleCall(sections);
    const auto inference = _analysis->infer(_directive.kernel(), call);
    if (!inference || inference->effort() > 2 * fewIterations)
        return false;
    std::uint64_t bytes = 0;
    for (std::size_t i = 0; i < call.arguments.size(); ++i) {
        inference->declare(call, i);
        if (const auto& reach = call.arguments[i].access.pattern.reach)
            bytes += bytesOf(reach->touched, {0, 2}).size() - bytesOf(reach->touched, {0, 1}).size();
    }
    return bytes <= fewBytes;
}

const Program& Variants::programFor(std::span<const Section> sections, std::span<const std::uint64_t> numbers) {
    constexpr std::uint64_t small = 4096;
    constexpr std::size_t mostValues = 2;
    std::string options = _directive.options + " -w";
    bool allFixed = true;
    for (std::size_t i = 0; i < sections.size(); ++i) {
        if (!_directive.items[i].fixable)
            continue;
        const std::uint64_t value = numbers[i];
        if (_seen[i].size() <= mostValues)
            _seen[i].insert(value);
        const bool fixed = value <= small && _seen[i].size() <= mostValues;
        options += fixed ? fmt::format(" -D{}={}", macroFor(i), value) : "";
        allFixed = allFixed && (fixed || _directive.items[i].role != Item::Role::Value);
    }
    const auto [program, isNew] = _programs.try_emplace(options);
    if (isNew)
        program->second =
            detail::makeProgram(source::collectFiles(_directive.source, "<source>",
                                                     options + (allFixed && isShort(sections) ? " -DUNROLL=1" : "")),
                                _analysis);
    return program->second;
}

} // namespace jcl::offload
