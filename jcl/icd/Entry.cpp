#include <jcl/icd/Entry.h>
#include <jcl/system/Fork.h>
#include <jcl/system/Remark.h>

#include <mutex>
#include <optional>

namespace jcl::icd {

namespace {

std::optional<system::ForkDetector> sinceDevices;

} // namespace

void refuseChildren() {
    sinceDevices.emplace();
}

void requireOwnProcess() {
    if (!sinceDevices || !sinceDevices->isInChild())
        return;
    static std::once_flag said;
    std::call_once(said, system::remark,
                   "OpenCL is not available in a process that was forked after its parent found the devices");
    throw StatusError{CL_OUT_OF_RESOURCES};
}

cl_int currentCode() noexcept {
    try {
        throw;
    } catch (const StatusError& failure) {
        return failure.code;
    } catch (const std::bad_alloc&) {
        return CL_OUT_OF_HOST_MEMORY;
    } catch (const std::exception& error) {
        system::remark(error.what());
        return CL_OUT_OF_RESOURCES;
    }
}

void reply(std::string_view answer, std::size_t room, void* value, std::size_t* size) {
    if (value != nullptr) {
        require(room >= answer.size(), CL_INVALID_VALUE);
        answer.copy(static_cast<char*>(value), answer.size());
    }
    if (size != nullptr)
        *size = answer.size();
}

} // namespace jcl::icd
