#pragma once

#include <jcl/Grid.h>
#include <jcl/offload/LoopMappings.h>
#include <jcl/offload/Variants.h>

namespace jcl::offload {

/// What all the loops of a program share.
struct Target {
    Grid grid;
    Policy policy;
    bool explains;
};

/// Runs one loop of a program as a job. It waits only for results that the program may look at.
class LoopRunner {
public:
    /// The directive must outlive this object.
    explicit LoopRunner(const Directive& directive) : _directive(directive), _variants(directive) {}

    void run(Target& target, Mappings& mappings, std::span<const Section> sections, const long long* bounds);

private:
    /// Adds the arguments of a reduction item. Returns the item's fixable number.
    std::uint64_t addObject(std::size_t index, const Section& section, std::vector<Argument>& arguments);
    [[nodiscard]] Job jobOf(const Program& program, const std::vector<std::size_t>& range) const;
    void finishReductions(LoopMappings& memory, std::span<const Section> sections) const;
    void finishCounters(LoopMappings& memory, std::span<const Section> sections, const long long* bounds,
                        const std::vector<std::size_t>& counts) const;

    const Directive& _directive;
    Variants _variants;
    std::map<std::size_t, AnyBuffer> _objects; // by item
};

} // namespace jcl::offload
