#pragma once

#include <jcl/plan/model/CostModel.h>

namespace jcl::plan {

/// Predicts the time of transfers that run at once. Those that enter or leave one machine share its network card.
class TransferLoad {
public:
    explicit TransferLoad(const CostModel& costs) : _costs(costs) {}

    void add(Location from, Location to, double bytes);

    /// The seconds until that location has all its bytes, without latency.
    [[nodiscard]] double secondsTo(Location to) const;

    [[nodiscard]] bool usesNetwork() const { return _mostLeaving > 0; }
    [[nodiscard]] std::size_t machineOf(Location location) const {
        return location.isClient() ? CostModel::clientsMachine : _costs.machineOf(location.device());
    }

private:
    const CostModel& _costs;
    protocol::PooledMap<Location, double> _copying; // within a machine
    protocol::PooledMap<std::size_t, double> _entering;
    protocol::PooledMap<std::size_t, double> _leaving;
    protocol::PooledMap<Location, bool> _usesNetwork; // for each location that receives anything
    double _mostLeaving = 0;
};

} // namespace jcl::plan
