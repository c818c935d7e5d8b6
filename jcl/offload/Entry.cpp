// What a program that jclc has compiled calls for each directive.

#include <jcl/jcl.h>
#include <jcl/offload/Combining.h>
#include <jcl/offload/LoopRunner.h>
#include <jcl/offload/Process.h>
#include <jcl/settings/Settings.h>

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

namespace jcl::offload {
namespace {

/// What the bounds of this thread's next loop have read of the device's memory.
thread_local std::list<std::vector<std::byte>> viewedBytes;

Target openTarget() {
    const settings::Settings settings;
    const std::array policies{adaptive(), even(), shortestQueue()};
    return {Grid::open(), policies.at(settings.choice("split", {"adaptive", "always", "never"})),
            settings.isOn("explain")};
}

/// The first loop opens the grid. Mappings may be older, but must not keep it open past its own static objects.
void runLoop(const Directive& directive, Mappings& mappings, std::span<const Place> places, const long long* bounds) {
    mappings.requireOpen();
    static Target target = openTarget();
    static const std::shared_ptr<Mappings> closing(&mappings, std::mem_fn(&Mappings::close));
    static std::map<const Directive*, LoopRunner> runners;
    viewedBytes.clear();
    runners.try_emplace(&directive, directive).first->second.run(target, mappings, places, bounds);
}

void carryOut(const Directive& directive, Mappings& mappings, std::span<const Place> places, const long long* bounds) {
    using Kind = Directive::Kind;
    for (std::size_t i = 0; i < places.size(); ++i) {
        if (places[i].end < places[i].begin)
            throw ArgumentError(fmt::format("the section of '{}' has a negative length", directive.items[i].name));
    }
    if (directive.kind == Kind::Loop)
        return runLoop(directive, mappings, places, bounds);
    if (directive.kind == Kind::Exit)
        return mappings.exit(directive.items, places);

    // Sections of one directive may lie within each other, so the largest comes first.
    std::vector<std::size_t> order(places.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(), [&](std::size_t i) { return places[i].bytes().size(); });
    const auto action = directive.kind == Kind::Enter    ? &Mappings::enter
                        : directive.kind == Kind::Update ? &Mappings::update
                                                         : &Mappings::declare;
    for (const std::size_t i : order)
        (mappings.*action)(directive.items[i], places[i]);
}

const Directive& directiveAt(std::string_view description) {
    static auto& known = *new std::map<const char*, Directive>(); // for exit handlers too
    if (!known.contains(description.data())) {
        const std::optional<Directive> directive = directiveIn(description);
        if (!directive)
            throw Error("this program was compiled by a later jclc than the library's");
        known.emplace(description.data(), *directive);
    }
    return known.at(description.data());
}

std::byte* bytesAt(const void* address) {
    return static_cast<std::byte*>(const_cast<void*>(address));
}

} // namespace

/// Carries out an encoded directive. `addresses` has three for each item: its base, and the begin and the end of its
/// bytes, of which a value needs only the begin. `bounds` has three numbers for each loop: its first value, its bound
/// and its step. If an item is a chunk, its size follows, where 0 stands for all iterations.
extern "C" JCL_API void jclOffload(const char* description, unsigned long size, const void* const* addresses,
                                   const long long* bounds) {
    std::string where = "jcl";
    withMappings(where, [&](Mappings& mappings) {
        const Directive& directive = directiveAt({description, size});
        where = fmt::format("{}:{}", directive.file, directive.line);
        std::vector<Place> places(directive.items.size());
        for (std::size_t i = 0; i < places.size(); ++i) {
            places[i] = {bytesAt(addresses[3 * i]), bytesAt(addresses[(3 * i) + 1]), bytesAt(addresses[(3 * i) + 2])};
            if (const Item& item = directive.items[i]; item.role == Item::Role::Value)
                places[i].end = places[i].begin + typeOf(item.scalar).size;
        }
        carryOut(directive, mappings, places, bounds);
    });
}

/// Whether the directive at `where` is for the grid, when it names that device.
extern "C" JCL_API int jclOffloadIsGrid(int device, const char* where) {
    bool answer = false;
    withMappings(where, [&](Mappings& /*mappings*/) { answer = isGrid(device); });
    return answer ? 1 : 0;
}

/// Where the host can read, until its next loop, what the device has at that address. A size of 0 asks for all of the
/// mapping. What is not mapped is read where it lies.
extern "C" JCL_API const void* jclOffloadView(const void* address, unsigned long size, const char* where) {
    withMappings(where, [&](Mappings& mappings) {
        mappings.requireOpen();
        const Item item{.name = "the loop's bound"};
        const Place place{bytesAt(address), bytesAt(address), bytesAt(address) + size};
        const Mapping* mapping = size != 0 ? mappings.holding(item, place) : mappings.behind(item, place);
        if (mapping == nullptr)
            return;
        const std::span<std::byte> bytes = size != 0 ? place.bytes() : mapping->bytes;
        std::vector<std::byte>& copy = viewedBytes.emplace_back(bytes.size());
        mapping->buffer.readBytes(copy, bytes.data() - mapping->bytes.data());
        address = copy.data() + (place.base - bytes.data());
    });
    return address;
}

} // namespace jcl::offload
