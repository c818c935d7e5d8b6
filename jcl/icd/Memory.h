#pragma once

#include <jcl/icd/CommandTransfers.h>
#include <jcl/icd/Context.h>
#include <jcl/icd/Image.h>

#include <map>
#include <optional>

namespace jcl::icd {

/// An OpenCL memory object: a buffer, a sub-buffer or an image. It is some bytes of a storage.
class Memory : public Object<Memory, _cl_mem, CL_INVALID_MEM_OBJECT> {
public:
    /// A region that the application has mapped.
    struct Mapping {
        void* pointer;
        bool writes;
        Rect rows; ///< In the storage.
        Box::Pitches pitches = {};
        std::shared_ptr<std::byte> memory = {};  ///< Owns the mapped bytes, unless the application does.
        std::shared_ptr<void> copiedOnFork = {}; ///< Set if executors share those bytes.
    };

    /// An object that is all of a new storage.
    Memory(Context& owner, cl_mem_flags given, std::shared_ptr<Storage> all, void* lent);
    /// An object that is a part of another.
    Memory(Memory& whole, cl_mem_flags given, protocol::Interval part);
    ~Memory();

    /// `size` bytes from `offset` on, counted from the storage's start. Fails if they are empty or out of range.
    [[nodiscard]] protocol::Interval part(std::size_t offset, std::size_t size) const;
    /// Fails if the object's flags forbid the application to read or write it.
    void requireHostAccess(bool reads, bool writes) const;

    void whenDestroyed(std::function<void()> callback);
    /// Whether the object or its parent has a destructor callback.
    [[nodiscard]] bool isWatched() const { return _watched || (parent && parent->isWatched()); }

    void noteMapping(Mapping mapping);
    /// Removes and returns the latest mapping with that pointer. Fails if there is none.
    Mapping takeMapping(void* pointer);
    [[nodiscard]] std::size_t mappings() const;

    const Ref<Context> context;
    const Ref<Memory> parent;
    const cl_mem_flags flags;
    const std::shared_ptr<Storage> storage;
    const protocol::Interval bytes;
    std::byte* const hostPointer; ///< With CL_MEM_USE_HOST_PTR.

    const std::shared_ptr<const void> lifetime = std::make_shared<char>(); ///< For weak pointers to the object.

    // These are set before the application gets the handle.
    std::optional<Image> image;
    std::string properties;

private:
    mutable std::mutex _mutex;
    std::vector<std::function<void()>> _destructorCallbacks;
    std::atomic<bool> _watched = false;
    std::multimap<void*, Mapping> _mappings; // those of one pointer are in the order of their maps
};

/// Fails if the flags contradict each other, or the presence of the pointer.
void checkFlags(cl_mem_flags flags, const void* pointer);
/// The flags of an object inside `whole`, with those that it inherits. Fails if they allow more than `whole` does.
cl_mem_flags inheritedFlags(cl_mem_flags flags, const Memory& whole);
/// Whether a sub-buffer may begin at `origin` on the device.
bool suitsOrigin(const Device& device, std::uint64_t origin);

} // namespace jcl::icd
