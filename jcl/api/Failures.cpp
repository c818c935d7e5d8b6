#include <jcl/api/Failures.h>

#include <jcl/Error.h>

namespace jcl::detail {

void throwIf(const protocol::FailurePointer& failure, const source::LineMap& lines) {
    if (!failure)
        return;
    switch (failure->cause) {
    case protocol::Failure::Cause::Device:
        throw DeviceError(lines.translate(failure->message));
    case protocol::Failure::Cause::Connection:
        throw ConnectionError(failure->message);
    case protocol::Failure::Cause::Cancelled:
        throw CancelledError(failure->message);
    case protocol::Failure::Cause::Spoiled:
        throw SpoiledError("the data is spoiled, because " + failure->message);
    }
}

} // namespace jcl::detail
