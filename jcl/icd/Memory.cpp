#include <jcl/icd/Memory.h>

#include <jcl/executor/Quirks.h>
#include <jcl/icd/Scheduler.h>

#include <bit>
#include <ranges>

namespace jcl::icd {
namespace {

constexpr cl_mem_flags kernelAccess = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
constexpr cl_mem_flags hostAccess = CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
constexpr cl_mem_flags hostMemory = CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;

bool callsItselfACpu(const Device& device) {
    return (device.type() & CL_DEVICE_TYPE_CPU) != 0;
}

cl_mem createBufferWithProperties(cl_context handle, const cl_mem_properties* properties, cl_mem_flags flags,
                                  std::size_t size, void* pointer) {
    Context& context = Context::from(handle);
    const PropertyList<cl_mem_properties> list(properties, {}, CL_INVALID_PROPERTY);
    checkFlags(flags, pointer);
    require(size > 0 && context.any([&](const Device& device) { return size <= device.info().maxAllocationBytes; }),
            CL_INVALID_BUFFER_SIZE);
    const bool lent = (flags & CL_MEM_USE_HOST_PTR) != 0;
    const Ref<Memory> buffer(new Memory(
        context, flags,
        lent
            ? std::make_shared<Storage>(std::span(static_cast<std::byte*>(pointer), size), context.any(callsItselfACpu))
            : std::make_shared<Storage>(size, pointer),
        lent ? pointer : nullptr));
    buffer->properties = list.bytes();
    return buffer->handOut();
}

cl_mem createBuffer(cl_context context, cl_mem_flags flags, std::size_t size, void* pointer) {
    return createBufferWithProperties(context, nullptr, flags, size, pointer);
}

cl_mem createSubBuffer(cl_mem handle, cl_mem_flags flags, cl_buffer_create_type type, const void* description) {
    Memory& whole = Memory::from(handle);
    require(!whole.parent && !whole.image, CL_INVALID_MEM_OBJECT);
    flags = inheritedFlags(flags, whole);
    require(type == CL_BUFFER_CREATE_TYPE_REGION && description != nullptr, CL_INVALID_VALUE);
    const auto& region = *static_cast<const cl_buffer_region*>(description);
    require(region.size > 0, CL_INVALID_BUFFER_SIZE);
    const protocol::Interval part = whole.part(region.origin, region.size);
    require(whole.context->any([&](const Device& device) { return suitsOrigin(device, part.begin); }),
            CL_MISALIGNED_SUB_BUFFER_OFFSET);
    return (new Memory(whole, flags, part))->handOut();
}

/// After the last release, an application may free the memory that it lent.
void releaseMemory(cl_mem handle) {
    const Memory& memory = Memory::from(handle);
    const std::shared_ptr<Storage> lent = memory.hostPointer != nullptr ? memory.storage : nullptr;
    if (memory.isWatched()) // the application may wait for the callback without calling the driver
        Scheduler::get().settle();
    Memory::release(handle);
    if (lent.use_count() == 1)
        lent->settle();
}

std::string memoryInfo(cl_mem handle, cl_mem_info name) {
    const Memory& memory = Memory::from(handle);
    switch (name) {
    case CL_MEM_TYPE:
        return packed<cl_mem_object_type>(memory.image ? memory.image->shape.type : CL_MEM_OBJECT_BUFFER);
    case CL_MEM_FLAGS:
        return packed(memory.flags);
    case CL_MEM_SIZE:
        return packed<std::size_t>(memory.bytes.size());
    case CL_MEM_HOST_PTR:
        return packed(memory.hostPointer);
    case CL_MEM_MAP_COUNT:
        return packed<cl_uint>(memory.mappings());
    case CL_MEM_REFERENCE_COUNT:
        return memory.packedCount();
    case CL_MEM_CONTEXT:
        return memory.context->packedHandle();
    case CL_MEM_ASSOCIATED_MEMOBJECT:
        return packed<cl_mem>(memory.parent.get());
    case CL_MEM_OFFSET:
        return packed<std::size_t>(memory.image ? 0 : memory.bytes.begin);
    case CL_MEM_USES_SVM_POINTER:
        return packed<cl_bool>(CL_FALSE);
    case CL_MEM_PROPERTIES:
        return memory.properties;
    default:
        throw StatusError{CL_INVALID_VALUE};
    }
}

void setMemoryDestructor(cl_mem handle, void(CL_CALLBACK* callback)(cl_mem, void*), void* userData) {
    Memory& memory = Memory::from(handle);
    require(callback != nullptr, CL_INVALID_VALUE);
    memory.whenDestroyed([=] { callback(handle, userData); });
}

} // namespace

void checkFlags(cl_mem_flags flags, const void* pointer) {
    require((flags & ~(kernelAccess | hostAccess | hostMemory)) == 0 && std::popcount(flags & kernelAccess) <= 1 &&
                std::popcount(flags & hostAccess) <= 1 &&
                ((flags & CL_MEM_USE_HOST_PTR) == 0 || (flags & hostMemory) == CL_MEM_USE_HOST_PTR),
            CL_INVALID_VALUE);
    require((pointer != nullptr) == ((flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR)) != 0), CL_INVALID_HOST_PTR);
}

cl_mem_flags inheritedFlags(cl_mem_flags flags, const Memory& whole) {
    require((flags & hostMemory) == 0, CL_INVALID_VALUE);
    checkFlags(flags, nullptr);
    for (const cl_mem_flags kind : {kernelAccess, hostAccess}) {
        const cl_mem_flags limit = whole.flags & kind;
        flags |= (flags & kind) == 0 ? limit : 0;
        require(limit == 0 || limit == CL_MEM_READ_WRITE || (flags & kind) == limit ||
                    (flags & kind) == CL_MEM_HOST_NO_ACCESS,
                CL_INVALID_VALUE);
    }
    return flags | (whole.flags & hostMemory);
}

bool suitsOrigin(const Device& device, std::uint64_t origin) {
    return origin == 0 || executor::quirks::takesAnyOrigin(device.info()) ||
           origin % std::max(device.get<cl_uint>(CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8, 1U) == 0;
}

Memory::Memory(Context& owner, cl_mem_flags given, std::shared_ptr<Storage> all, void* lent)
    : context(&owner), flags(given != 0 ? given : CL_MEM_READ_WRITE), storage(std::move(all)), bytes{0, storage->size},
      hostPointer(static_cast<std::byte*>(lent)) {}

Memory::Memory(Memory& whole, cl_mem_flags given, protocol::Interval part)
    : context(whole.context), parent(&whole), flags(given), storage(whole.storage), bytes(part),
      hostPointer(whole.hostPointer != nullptr ? whole.hostPointer + (part.begin - whole.bytes.begin) : nullptr) {}

Memory::~Memory() {
    if (!parent && _watched) // the callbacks may free the application's memory
        storage->settle();
    for (const std::function<void()>& callback : _destructorCallbacks | std::views::reverse)
        callback();
}

protocol::Interval Memory::part(std::size_t offset, std::size_t size) const {
    require(size > 0 && offset <= bytes.size() && size <= bytes.size() - offset, CL_INVALID_VALUE);
    return {bytes.begin + offset, bytes.begin + offset + size};
}

void Memory::requireHostAccess(bool reads, bool writes) const {
    const cl_mem_flags forbidding =
        CL_MEM_HOST_NO_ACCESS | (reads ? CL_MEM_HOST_WRITE_ONLY : 0) | (writes ? CL_MEM_HOST_READ_ONLY : 0);
    require((flags & forbidding) == 0, CL_INVALID_OPERATION);
}

void Memory::whenDestroyed(std::function<void()> callback) {
    const std::lock_guard lock(_mutex);
    _destructorCallbacks.push_back(std::move(callback));
    _watched = true;
}

void Memory::noteMapping(Mapping mapping) {
    const std::lock_guard lock(_mutex);
    void* const pointer = mapping.pointer;
    _mappings.emplace(pointer, std::move(mapping));
}

Memory::Mapping Memory::takeMapping(void* pointer) {
    const std::lock_guard lock(_mutex);
    require(_mappings.contains(pointer), CL_INVALID_VALUE);
    return std::move(_mappings.extract(std::prev(_mappings.upper_bound(pointer))).mapped());
}

std::size_t Memory::mappings() const {
    const std::lock_guard lock(_mutex);
    return _mappings.size();
}

void addMemoryCalls(cl_icd_dispatch& table) {
    table.clCreateBuffer = entry<createBuffer>;
    table.clCreateBufferWithProperties = entry<createBufferWithProperties>;
    table.clCreateSubBuffer = entry<createSubBuffer>;
    table.clRetainMemObject = entry<Memory::retain>;
    table.clReleaseMemObject = entry<releaseMemory>;
    table.clGetMemObjectInfo = query<memoryInfo>;
    table.clSetMemObjectDestructorCallback = entry<setMemoryDestructor>;
}

} // namespace jcl::icd
