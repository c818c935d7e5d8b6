#include <jcl/offload/Variants.h>

#include <jcl/access/Analysis.h>
#include <jcl/api/Access.h>
#include <jcl/api/ProgramState.h>
#include <jcl/protocol/Bytes.h>

#include <fmt/core.h>

namespace jcl::offload {
namespace {

std::string valueAt(const Place& place) {
    return {reinterpret_cast<const char*>(place.begin), place.bytes().size()};
}

} // namespace

Variants::Variants(const Directive& directive)
    : _directive(directive), _analysis(std::make_shared<access::Analysis>(access::decoded(directive.summary).value(),
                                                                          source::LineMap{{{1, directive.file, 1}}})),
      _seen(directive.items.size()) {}

/// Whether its inner loops together have few rounds.
bool Variants::isShort(std::span<const Place> places) const {
    constexpr double fewRounds = 512;
    protocol::KernelCall call;
    call.arguments.resize(3 * _directive.loops.size());
    for (std::size_t i = 0; i < places.size(); ++i) {
        if (const Item::Role role = _directive.items[i].role; role == Item::Role::Value)
            call.arguments.push_back({valueAt(places[i])});
        else if (role == Item::Role::Size)
            call.arguments.push_back({protocol::packed(places[i].bytes().size())});
        else if (role != Item::Role::Map)
            call.arguments.resize(call.arguments.size() + 2);
    }
    const auto inference = _analysis->infer(_directive.kernel(), call);
    return inference && inference->effort() <= fewRounds;
}

const Program& Variants::programFor(std::span<const Place> places) {
    constexpr std::uint64_t small = 4096;
    constexpr std::size_t mostValues = 2;
    std::string options = _directive.options + " -w";
    bool allFixed = true;
    for (std::size_t i = 0; i < places.size(); ++i) {
        if (!_directive.items[i].fixable)
            continue;
        const auto value = protocol::unpacked<std::uint64_t>(valueAt(places[i]));
        if (_seen[i].size() <= mostValues)
            _seen[i].insert(value);
        const bool fixed = value <= small && _seen[i].size() <= mostValues;
        options += fixed ? fmt::format(" -D{}={}", macroFor(i), value) : "";
        allFixed = allFixed && fixed;
    }
    const auto [program, isNew] = _programs.try_emplace(options);
    if (isNew) {
        program->second =
            Program::fromSource(_directive.source, options + (allFixed && isShort(places) ? " -DUNROLL=1" : ""));
        std::promise<std::shared_ptr<const access::Analysis>> known;
        known.set_value(_analysis);
        detail::Access::state(program->second).generated->analysis = known.get_future();
    }
    return program->second;
}

} // namespace jcl::offload
