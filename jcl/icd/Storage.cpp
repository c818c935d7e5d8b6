#include <jcl/icd/Storage.h>

#include <jcl/icd/HostSharing.h>
#include <jcl/icd/Session.h>
#include <jcl/system/Memory.h>
#include <jcl/system/SharedMemory.h>

namespace jcl::icd {
namespace {

std::shared_ptr<std::byte> clientCopy(std::uint64_t size, const void* contents) {
    std::shared_ptr<std::byte> memory = theEngine().sharesMemory() ? system::allocateShared(size) : nullptr;
    if (!memory)
        memory = system::allocateUnreserved(size);
    if (contents != nullptr)
        system::copyMemory(memory.get(), {static_cast<const std::byte*>(contents), size});
    return memory;
}

std::string zeros() {
    return {'\0'};
}

std::shared_ptr<std::byte> unowned(std::span<std::byte> lent) {
    return {std::shared_ptr<void>(), lent.data()};
}

} // namespace

std::string fillPatternFor(std::span<const std::byte> bytes) {
    const bool fills = bytes.size() > protocol::maxInlineBytes && Session::get().devices().front()->isVirtual() &&
                       theRounds() == nullptr && // the ranks' bytes may differ
                       system::isUniform(bytes);
    return fills ? std::string(1, static_cast<char>(bytes.front())) : "";
}

Storage::Storage(std::uint64_t bytes, const void* contents)
    : Storage(bytes, contents,
              contents != nullptr ? fillPatternFor({static_cast<const std::byte*>(contents), bytes}) : zeros()) {}

Storage::Storage(std::uint64_t bytes, const void* contents, const std::string& fillPattern)
    : size(bytes), memory(clientCopy(size, fillPattern == zeros() ? nullptr : contents)),
      _id(theEngine().addBuffer(memory, size, fillPattern)) {}

Storage::Storage(std::span<std::byte> lent, bool shared)
    : size(lent.size()),
      memory(!system::isWritable(&lent.back()) || Session::get().recovers() ? clientCopy(size, nullptr)
                                                                            : unowned(lent)),
      sharing(shared ? std::make_shared<HostSharing>(*this, lent) : nullptr),
      _id(theEngine().addBuffer(memory, size, {})), _original(memory.get() != lent.data() ? lent.data() : nullptr),
      _lent(unowned(lent)) {}

protocol::BufferId Storage::id() const {
    if (_original != nullptr)
        std::call_once(_copied, [this] { system::copyMemory(memory.get(), {_original, size}); });
    return _id;
}

/// The journal can give up only a whole buffer, and takes its next checkpoint sooner for it. That costs more than a
/// copy if the buffer is small, or if it is only read while checkpoints cross a network.
const std::shared_ptr<std::byte>& Storage::mapMemory(protocol::Interval bytes, bool writes) {
    constexpr std::uint64_t leastBytes = 64 << 10;
    if (_lent)
        return _lent;
    if (!Session::get().recovers() ||
        (bytes.size() == size && size >= leastBytes && (writes || theEngine().isAllNear())))
        return memory;
    std::call_once(_secondBlockMade, [this] { _secondBlock = system::allocateUnreserved(size); });
    return _secondBlock;
}

Storage::~Storage() {
    if (sharing)
        sharing->detach();
    theEngine().dropBuffer(_id);
}

void Storage::settle() const {
    if (sharing)
        sharing->giveChanges();
    theEngine().access(_id, {0, size}, protocol::HostAccess::Kind::Write, [] {});
}

} // namespace jcl::icd
