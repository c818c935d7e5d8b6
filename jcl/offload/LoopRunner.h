#pragma once

#include <jcl/Grid.h>
#include <jcl/offload/Variants.h>

namespace jcl::offload {

/// What all the loops of a program share.
struct Target {
    Grid grid;
    Policy policy;
    bool explains;
    Mappings mappings = {};
};

/// Runs one loop of a program as a job. It waits only for results that the program may look at.
class LoopRunner {
public:
    /// The directive must outlive this object.
    explicit LoopRunner(const Directive& directive) : _directive(directive), _variants(directive) {}

    void run(Target& target, std::span<const Place> places, const long long* bounds);

private:
    [[nodiscard]] std::vector<Mapping> borrow(Mappings& mappings, std::span<const Place> places) const;
    /// These two return the item's fixable number.
    std::uint64_t addPointer(std::size_t index, Mappings& mappings, std::span<const Place> places,
                             std::vector<Mapping>& borrowed, std::vector<Argument>& arguments) const;
    std::uint64_t addObject(std::size_t index, const Place& place, std::vector<Argument>& arguments);
    [[nodiscard]] Job jobOf(const Program& program, const std::vector<std::size_t>& counts) const;
    void finishReduction(std::size_t index, Mappings& mappings, const Place& place) const;

    const Directive& _directive;
    Variants _variants;
    std::map<std::size_t, AnyBuffer> _objects; // by item
};

} // namespace jcl::offload
