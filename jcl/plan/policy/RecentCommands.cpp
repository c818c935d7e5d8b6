#include <jcl/plan/policy/RecentCommands.h>

#include <boost/container_hash/hash.hpp>

#include <algorithm>

namespace jcl::plan {

std::size_t PastCommand::kernelOf(const Work& job) {
    std::size_t hash = job.key.kernel;
    boost::hash_combine(hash, job.key.program.value);
    return hash;
}

std::size_t PastCommand::identity() const {
    std::size_t hash = kernel();
    for (const std::uint64_t number : {static_cast<std::uint64_t>(kind), buffer.value, source.value})
        boost::hash_combine(hash, number);
    for (std::size_t i = 0; kind == Kind::Job && i < work.call->arguments.size(); ++i)
        boost::hash_combine(hash, work.call->arguments[i].access.buffer.value);
    return hash;
}

void RecentCommands::add(PastCommand command) {
    _ring.resize(capacity);
    _ring[_count++ % capacity] = std::move(command);
}

std::vector<const PastCommand*> RecentCommands::loopFrom(const PastCommand& job) const {
    std::vector<const PastCommand*> all;
    for (std::uint64_t i = _count - std::min<std::uint64_t>(_count, capacity); i < _count; ++i)
        all.push_back(&_ring[i % capacity]);
    auto first = std::ranges::find(all, job.identity(), &PastCommand::identity);
    if (first == all.end()) { // each round may make new buffers, but two buffers that take turns need two rounds
        first = std::ranges::find(all, job.kernel(), &PastCommand::kernel);
        if (std::ranges::count(all, job.kernel(), &PastCommand::kernel) < 2)
            return {};
    }
    all.erase(all.begin(), first);

    std::vector<std::size_t> identities(all.size());
    std::ranges::transform(all, identities.begin(), &PastCommand::identity);
    identities.push_back(job.identity());
    for (std::ptrdiff_t period = 1; period < std::ssize(all); ++period) {
        if (std::equal(identities.begin() + period, identities.end(), identities.begin()))
            return {all.end() - period, all.end()};
    }
    return all;
}

} // namespace jcl::plan
