#pragma once

#include <jcl/icd/Context.h>
#include <jcl/icd/Image.h>
#include <jcl/icd/Transfers.h>

#include <map>
#include <optional>

namespace jcl::icd {

/// A buffer, a sub-buffer or an image: some bytes of a storage.
class Memory : public Object<Memory, _cl_mem, CL_INVALID_MEM_OBJECT> {
public:
    /// What the application has been lent by a map.
    struct Mapping {
        void* pointer;
        bool writes;
        Rows rows; ///< In the storage.
        Box::Pitches pitches = {};
        std::shared_ptr<std::byte> memory = {}; ///< Where they lie, unless that is the application's.
    };

    /// All of a new storage.
    Memory(Context& owner, cl_mem_flags given, std::shared_ptr<Storage> all, void* lent);
    /// A part of another.
    Memory(Memory& whole, cl_mem_flags given, protocol::Interval part);
    ~Memory();

    /// So many bytes from that offset on, in its storage's terms. Refuses none, and those outside.
    [[nodiscard]] protocol::Interval part(std::size_t offset, std::size_t size) const;
    /// Refuses what its flags forbid the application.
    void requireHostAccess(bool reads, bool writes) const;

    void whenDestroyed(std::function<void()> callback);
    /// Whether it, or what it lies in, has such a callback.
    [[nodiscard]] bool isWatched() const { return _watched || (parent && parent->isWatched()); }

    void noteMapping(Mapping mapping);
    /// The last of those with that pointer, which is forgotten. Refuses if there is none.
    Mapping takeMapping(void* pointer);
    [[nodiscard]] std::size_t mappings() const;

    const Ref<Context> context;
    const Ref<Memory> parent;
    const cl_mem_flags flags;
    const std::shared_ptr<Storage> storage;
    const protocol::Interval bytes;
    std::byte* const hostPointer; ///< With CL_MEM_USE_HOST_PTR.

    const std::shared_ptr<const void> lifetime = std::make_shared<char>(); ///< For those who do not hold it.

    // These are set before it is handed out.
    std::optional<Image> image;
    std::string properties;

private:
    mutable std::mutex _mutex;
    std::vector<std::function<void()>> _farewells;
    std::atomic<bool> _watched = false;
    std::multimap<void*, Mapping> _mappings; // those of one pointer in their order
};

/// Refuses flags that contradict each other, or the presence of the pointer.
void checkFlags(cl_mem_flags flags, const void* pointer);
/// The flags of an object that lies in another, with those that it inherits. Refuses any that allow more.
cl_mem_flags inheritedFlags(cl_mem_flags flags, const Memory& whole);
/// Whether a sub-buffer may begin there.
bool suitsOrigin(const Device& device, std::uint64_t origin);

} // namespace jcl::icd
