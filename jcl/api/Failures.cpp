#include <jcl/api/Failures.h>

#include <jcl/Error.h>

namespace jcl::detail {

void throwIf(const plan::FailurePointer& failure, const source::LineMap& lines) {
    if (!failure)
        return;
    switch (failure->cause) {
    case plan::Failure::Cause::Device:
        throw DeviceError(lines.translate(failure->message));
    case plan::Failure::Cause::Connection:
        throw ConnectionError(failure->message);
    case plan::Failure::Cause::Cancelled:
        throw CancelledError(failure->message);
    case plan::Failure::Cause::Spoiled:
        throw SpoiledError("the data is spoiled, because " + failure->message);
    }
}

} // namespace jcl::detail
