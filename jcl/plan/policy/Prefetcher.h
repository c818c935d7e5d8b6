#pragma once

#include <jcl/plan/policy/Account.h>
#include <jcl/plan/policy/RecentCommands.h>
#include <jcl/plan/policy/Strategy.h>

namespace jcl::plan {

struct GridView;
class JobView;

/// Some of the input that a part of a job would need.
struct Prefetch {
    Part part;
    BufferId buffer;
    StridedSet bytes;
};

/// Sends the input that a loop never changes to far devices behind the program, until the account can afford a probe or
/// a split there. Only a write to those bytes would wait for them, so no more is on its way than the account could
/// lose.
class Prefetcher {
public:
    /// `wanted` is the strategy that the loop would have if its data were there.
    void aim(const GridView& grid, const std::vector<const PastCommand*>& loop, const Strategy& present,
             const Strategy& wanted);

    /// For a job of the loop: input for the wanted strategy, or else for the `probes` that the account cannot afford.
    /// Charges the account.
    std::optional<Prefetch> next(const GridView& grid, const JobView& job, const Partition& probes, Account& account);

    [[nodiscard]] bool isSending(double now) const { return now < _arrivesAt; }

private:
    std::set<BufferId> _constant; // empty while the loop itself uses the network
    std::vector<Weight> _weights; // empty if it has the strategy that it wants
    double _arrivesAt = 0;
};

} // namespace jcl::plan
