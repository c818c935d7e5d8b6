// The routines of OpenMP that concern devices. An address on the device is the host's address of what is mapped, or
// lies in a range that omp_target_alloc has reserved and that the host cannot touch.

#include <jcl/Error.h>
#include <jcl/offload/Process.h>

#include <sys/mman.h>

#include <cstdlib>
#include <cstring>

namespace jcl::offload {
namespace {

Section sectionAt(const void* address, std::size_t offset, std::size_t size) {
    std::byte* base = static_cast<std::byte*>(const_cast<void*>(address));
    return {base, base + offset, base + offset + size};
}

void* allocateOnGrid(Mappings& mappings, std::size_t size) {
    // The spare byte keeps a pointer to the end from pointing into the next allocation.
    void* range = mmap(nullptr, size + 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (range == MAP_FAILED)
        return nullptr;
    mappings.declare({.name = "the memory", .motion = Item::Motion::Alloc}, sectionAt(range, 0, size));
    return range;
}

void freeOnGrid(Mappings& mappings, void* address) {
    const Section section = sectionAt(address, 0, 1);
    const Mapping* mapping = mappings.holding({}, section);
    const std::size_t size = mapping != nullptr ? mapping->bytes.size() : 0;
    if (!mappings.remove(section.begin))
        throw ArgumentError("the address is not from omp_target_alloc");
    munmap(address, size + 1);
}

Mapping& mappingAt(Mappings& mappings, const char* name, const Section& section) {
    mappings.requireOpen();
    Mapping* mapping = mappings.holding({.name = name}, section);
    if (mapping == nullptr)
        throw ArgumentError(std::string("'") + name + "' is no address on the device");
    return *mapping;
}

void copyBetween(Mappings& mappings, const Section& to, bool toGrid, const Section& from, bool fromGrid) {
    std::vector<std::byte> passing(toGrid && fromGrid ? to.bytes().size() : 0);
    if (fromGrid) {
        const Mapping& source = mappingAt(mappings, "src", from);
        source.buffer.readBytes(toGrid ? std::span(passing) : to.bytes(), source.offsetOf(from));
    }
    if (toGrid) {
        Mapping& destination = mappingAt(mappings, "dst", to);
        destination.buffer.writeBytes(fromGrid ? std::span(passing) : from.bytes(), destination.offsetOf(to));
    }
    if (!toGrid && !fromGrid)
        std::memmove(to.begin, from.begin, to.bytes().size());
}

} // namespace

// NOLINTBEGIN(readability-identifier-naming): `routinePrefix`, and OpenMP's names
extern "C" {

JCL_API int jclOffload_omp_get_num_devices() {
    return deviceCount();
}

JCL_API int jclOffload_omp_get_initial_device() {
    return deviceCount();
}

JCL_API int jclOffload_omp_get_device_num() {
    return deviceCount();
}

JCL_API void* jclOffload_omp_target_alloc(std::size_t size, int device) {
    void* address = nullptr;
    withMappings("omp_target_alloc", [&](Mappings& mappings) {
        if (size != 0)
            address = isGrid(device) ? allocateOnGrid(mappings, size) : std::malloc(size);
    });
    return address;
}

JCL_API void jclOffload_omp_target_free(void* address, int device) {
    withMappings("omp_target_free", [&](Mappings& mappings) {
        if (address != nullptr && isGrid(device))
            freeOnGrid(mappings, address);
        else
            std::free(address);
    });
}

JCL_API int jclOffload_omp_target_memcpy(void* to, const void* from, std::size_t size, std::size_t toOffset,
                                         std::size_t fromOffset, int toDevice, int fromDevice) {
    withMappings("omp_target_memcpy", [&](Mappings& mappings) {
        if (size != 0)
            copyBetween(mappings, sectionAt(to, toOffset, size), isGrid(toDevice), sectionAt(from, fromOffset, size),
                        isGrid(fromDevice));
    });
    return 0;
}

JCL_API int jclOffload_omp_target_is_present(const void* address, int device) {
    bool present = false;
    withMappings("omp_target_is_present", [&](Mappings& mappings) {
        present = !isGrid(device) || mappings.holding({}, sectionAt(address, 0, 1)) != nullptr;
    });
    return present ? 1 : 0;
}
}
// NOLINTEND(readability-identifier-naming)

} // namespace jcl::offload
