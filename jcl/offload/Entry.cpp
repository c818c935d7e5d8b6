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

/// Copies of the device's memory that the bounds of this thread's next loop have read.
thread_local std::list<std::vector<std::byte>> viewedBytes; // NOLINT(clang-diagnostic-exit-time-destructors)

Target openTarget() {
    const settings::Settings settings;
    const std::array policies{adaptive(), even(), shortestQueue()};
    return {Grid::open(), policies.at(settings.split()), settings.isOn("explain")};
}

/// The first loop opens the grid. The mappings may be older, so they are closed before the grid's statics end.
void runLoop(const Directive& directive, Mappings& mappings, std::span<const Section> sections,
             const long long* bounds) {
    mappings.requireOpen();
    // NOLINTBEGIN(clang-diagnostic-exit-time-destructors): closing the grid ends its threads
    static Target target = openTarget();
    static const std::shared_ptr<Mappings> closing(&mappings, std::mem_fn(&Mappings::close));
    static std::map<const Directive*, LoopRunner> runners;
    // NOLINTEND(clang-diagnostic-exit-time-destructors)
    viewedBytes.clear();
    runners.try_emplace(&directive, directive).first->second.run(target, mappings, sections, bounds);
}

void carryOut(const Directive& directive, Mappings& mappings, std::span<const Section> sections,
              const long long* bounds) {
    using Kind = Directive::Kind;
    for (std::size_t i = 0; i < sections.size(); ++i) {
        if (sections[i].end < sections[i].begin)
            throw ArgumentError(fmt::format("the section of '{}' has a negative length", directive.items[i].name));
    }
    if (directive.kind == Kind::Loop)
        return runLoop(directive, mappings, sections, bounds);
    if (directive.kind == Kind::Exit)
        return mappings.exit(directive.items, sections);

    // Sections of one directive may lie within each other, so the largest comes first.
    std::vector<std::size_t> order(sections.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(), [&](std::size_t i) { return sections[i].bytes().size(); });
    const auto action = directive.kind == Kind::Enter    ? &Mappings::enter
                        : directive.kind == Kind::Update ? &Mappings::update
                                                         : &Mappings::declare;
    for (const std::size_t i : order)
        (mappings.*action)(directive.items[i], sections[i]);
}

const Directive& directiveAt(std::string_view description) {
    static auto& known = *new std::map<const char*, Directive>(); // never destroyed, since exit handlers use it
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
        std::vector<Section> sections(directive.items.size());
        for (std::size_t i = 0; i < sections.size(); ++i) {
            sections[i] = {bytesAt(addresses[3 * i]), bytesAt(addresses[(3 * i) + 1]), bytesAt(addresses[(3 * i) + 2])};
            if (const Item& item = directive.items[i]; item.role == Item::Role::Value)
                sections[i].end = sections[i].begin + typeOf(item.scalar).size;
        }
        carryOut(directive, mappings, sections, bounds);
    });
}

/// Whether the directive at `where` runs on the grid, given the device number that it names.
extern "C" JCL_API int jclOffloadIsGrid(int device, const char* where) {
    bool answer = false;
    withMappings(where, [&](Mappings& /*mappings*/) { answer = isGrid(device); });
    return answer ? 1 : 0;
}

/// Returns the address of a host copy of what the device has at `address`, valid until the next loop. A size of 0 asks
/// for all of the mapping. An address that is not mapped is returned as it is.
extern "C" JCL_API const void* jclOffloadView(const void* address, unsigned long size, const char* where) {
    withMappings(where, [&](Mappings& mappings) {
        mappings.requireOpen();
        const Item item{.name = "the loop's bound"};
        const Section section{bytesAt(address), bytesAt(address), bytesAt(address) + size};
        const Mapping* mapping = size != 0 ? mappings.holding(item, section) : mappings.pointedInto(item, section);
        if (mapping == nullptr)
            return;
        const std::span<std::byte> bytes = size != 0 ? section.bytes() : mapping->bytes;
        std::vector<std::byte>& copy = viewedBytes.emplace_back(bytes.size());
        mapping->buffer.readBytes(copy, bytes.data() - mapping->bytes.data());
        address = copy.data() + (section.base - bytes.data());
    });
    return address;
}

} // namespace jcl::offload
