#include <jcl/plan/policy/TransferLoad.h>

namespace jcl::plan {

void TransferLoad::add(Location from, Location to, double bytes) {
    constexpr double bytesPerSecondInAMachine = 5e9; // where only the link to that machine has been timed
    const std::size_t source = machineOf(from);
    const std::size_t target = machineOf(to);
    bool& usesNetwork = _usesNetwork[to];
    const auto secondsAt = [&](Location end) {
        return end.isClient() ? 0 : _costs.transferSeconds(end.device(), bytes);
    };
    if (source == target) {
        _copying[to] += source == CostModel::clientsMachine ? std::max(secondsAt(from), secondsAt(to))
                                                            : bytes / bytesPerSecondInAMachine;
        return;
    }
    const auto secondsOnCard = [&](Location end) {
        return machineOf(end) == CostModel::clientsMachine ? _costs.secondsOnOwnCard(bytes) : secondsAt(end);
    };
    usesNetwork = true;
    _entering[target] += secondsOnCard(to);
    _mostLeaving = std::max(_mostLeaving, _leaving[source] += secondsOnCard(from));
}

double TransferLoad::secondsTo(Location to) const {
    const auto found = _usesNetwork.find(to);
    if (found == _usesNetwork.end())
        return 0;
    const double copying = _copying.contains(to) ? _copying.at(to) : 0;
    return found->second ? std::max({copying, _entering.at(machineOf(to)), _mostLeaving}) : copying;
}

} // namespace jcl::plan
