#include <jcl/api/Internals.h>

#include <fmt/core.h>

namespace jcl {

using detail::Internals;

Job::Job(const Kernel& kernel) : _state(std::make_shared<State>()) {
    Internals::state(kernel.program());
    _state->kernel = kernel;
}

Job::State& Job::edit() {
    const State& state = Internals::state(*this);
    if (_state.use_count() > 1)
        _state = std::make_shared<State>(state);
    _state->checked.result.call = nullptr;
    return *_state;
}

static void requireDimensions(const char* name, std::size_t count) {
    if (count < 1 || count > 3)
        throw ArgumentError(fmt::format("{} has {} dimensions, and must have one to three", name, count));
}

Job& Job::range(std::span<const std::size_t> sizes) {
    requireDimensions("the range", sizes.size());
    edit().range.assign(sizes.begin(), sizes.end());
    return *this;
}

Job& Job::range(std::size_t x) {
    return range(std::array{x});
}

Job& Job::range(std::size_t x, std::size_t y) {
    return range(std::array{x, y});
}

Job& Job::range(std::size_t x, std::size_t y, std::size_t z) {
    return range(std::array{x, y, z});
}

Job& Job::group(std::span<const std::size_t> sizes) {
    requireDimensions("the group", sizes.size());
    edit().group.assign(sizes.begin(), sizes.end());
    return *this;
}

Job& Job::group(std::size_t x) {
    return group(std::array{x});
}

Job& Job::group(std::size_t x, std::size_t y) {
    return group(std::array{x, y});
}

Job& Job::group(std::size_t x, std::size_t y, std::size_t z) {
    return group(std::array{x, y, z});
}

Job& Job::offset(std::span<const std::size_t> sizes) {
    requireDimensions("the offset", sizes.size());
    edit().offset.assign(sizes.begin(), sizes.end());
    return *this;
}

Job& Job::offset(std::size_t x) {
    return offset(std::array{x});
}

Job& Job::offset(std::size_t x, std::size_t y) {
    return offset(std::array{x, y});
}

Job& Job::offset(std::size_t x, std::size_t y, std::size_t z) {
    return offset(std::array{x, y, z});
}

Job& Job::setArguments(const std::vector<Argument>& values) {
    edit().arguments.assign(values.begin(), values.end());
    return *this;
}

Job& Job::arg(std::size_t index, const Argument& value) {
    if (index >= State::mostArguments)
        throw ArgumentError(fmt::format("no kernel has an argument {}", index));
    auto& arguments = edit().arguments;
    arguments.resize(std::max(arguments.size(), index + 1));
    arguments[index] = value;
    return *this;
}

Job& Job::on(const std::vector<Device>& devices) {
    edit().devices = devices;
    return *this;
}

Job& Job::on(const Device& device) {
    return on(std::vector{device});
}

Job& Job::timeLimit(std::chrono::duration<double> limit) {
    if (!(limit.count() >= 0))
        throw ArgumentError("a time limit must be a number of seconds that is not negative");
    edit().limitSeconds = limit.count();
    return *this;
}

Job& Job::balance(const Policy& policy) {
    edit().balancing = Internals::pointer(policy) ? Internals::state(policy).balancing : protocol::Balancing();
    return *this;
}

const Kernel& Job::kernel() const {
    return Internals::state(*this).kernel;
}

AnyBuffer Job::buffer(std::size_t index) const {
    const auto& arguments = Internals::state(*this).arguments;
    const std::optional<Argument> argument = index < arguments.size() ? arguments[index] : std::nullopt;
    if (!argument || !Internals::state(*argument).isBuffer())
        throw ArgumentError(fmt::format("argument {} of the job is no buffer", index));
    return Internals::state(*argument).buffer;
}

} // namespace jcl
