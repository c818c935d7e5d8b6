#include <jcl/Reduction.h>
#include <jcl/api/Internals.h>

namespace jcl {

Reduction::Reduction(const Program& program, const std::string& function) : _job(program.kernel(function)) {
    _job.edit().elementwise = true;
}

Reduction& Reduction::range(std::size_t count) {
    _job.range(count);
    return *this;
}

Reduction& Reduction::offset(std::size_t first) {
    _job.offset(first);
    return *this;
}

Reduction& Reduction::arg(std::size_t index, const Argument& value) {
    _job.arg(index, value);
    return *this;
}

Reduction& Reduction::on(const std::vector<Device>& devices) {
    _job.on(devices);
    return *this;
}

Reduction& Reduction::on(const Device& device) {
    _job.on(device);
    return *this;
}

Reduction& Reduction::balance(const Policy& policy) {
    _job.balance(policy);
    return *this;
}

Reduction& Reduction::timeLimit(std::chrono::duration<double> limit) {
    _job.timeLimit(limit);
    return *this;
}

Reduction& Reduction::repeatable(bool wanted) {
    _job.edit().repeatable = wanted;
    return *this;
}

} // namespace jcl
