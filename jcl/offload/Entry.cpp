// What a program that jclc has compiled calls for each directive.

#include <jcl/jcl.h>
#include <jcl/offload/LoopRunner.h>
#include <jcl/settings/Settings.h>

#include <fmt/core.h>

#include <algorithm>
#include <mutex>
#include <numeric>

namespace jcl::offload {
namespace {

/// One directive of the program.
struct Site {
    Directive directive;
    std::optional<LoopRunner> runner = {};
};

Target openTarget() {
    const settings::Settings settings;
    const std::array policies{adaptive(), even(), shortestQueue()};
    return {Grid::open(), policies.at(settings.choice("split", {"adaptive", "always", "never"})),
            settings.isOn("explain")};
}

void carryOut(Target& target, Site& site, std::span<const Place> places, const long long* bounds) {
    const Directive& directive = site.directive;
    for (std::size_t i = 0; i < places.size(); ++i) {
        if (places[i].end < places[i].begin)
            throw ArgumentError(fmt::format("the section of '{}' has a negative length", directive.items[i].name));
    }
    if (directive.kind == Directive::Kind::Loop)
        return (site.runner ? *site.runner : site.runner.emplace(directive)).run(target, places, bounds);

    if (directive.kind == Directive::Kind::Exit)
        return target.mappings.exit(directive.items, places);

    // Sections of one directive may lie within each other, so the largest comes first.
    std::vector<std::size_t> order(places.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(), [&](std::size_t i) { return places[i].bytes().size(); });
    for (const std::size_t i : order)
        (target.mappings.*(directive.kind == Directive::Kind::Enter ? &Mappings::enter : &Mappings::update))(
            directive.items[i], places[i]);
}

/// Says what went wrong, if anything did.
bool succeeds(std::string_view description, const void* const* addresses, const long long* bounds) {
    static std::mutex mutex;
    const std::lock_guard lock(mutex);
    std::string where = "jcl";
    try {
        static Target target = openTarget();
        static std::map<const char*, Site> sites;
        if (!sites.contains(description.data())) {
            const std::optional<Directive> directive = directiveIn(description);
            if (!directive)
                throw Error("this program was compiled by a later jclc than the library's");
            sites.emplace(description.data(), Site{*directive});
        }
        Site& site = sites.at(description.data());
        where = fmt::format("{}:{}", site.directive.file, site.directive.line);
        const auto at = [&](std::size_t i) { return static_cast<std::byte*>(const_cast<void*>(addresses[i])); };
        std::vector<Place> places(site.directive.items.size());
        for (std::size_t i = 0; i < places.size(); ++i)
            places[i] = {at(3 * i), at((3 * i) + 1), at((3 * i) + 2)};
        carryOut(target, site, places, bounds);
        return true;
    } catch (const std::exception& error) {
        fmt::print(stderr, "{}: error: {}\n", where, error.what());
        return false;
    }
}

} // namespace
} // namespace jcl::offload

/// A failure ends the program, since OpenMP has no way to tell it.
extern "C" JCL_API void jclOffload(const char* description, unsigned long size, const void* const* places,
                                   const long long* bounds) {
    if (!jcl::offload::succeeds({description, size}, places, bounds))
        std::exit(1);
}
