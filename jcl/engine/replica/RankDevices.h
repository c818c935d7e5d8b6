#pragma once

#include <jcl/engine/Connections.h>
#include <jcl/engine/GridContext.h>
#include <jcl/engine/replica/RankTransfers.h>

namespace jcl::engine {

/// The devices of all the ranks of a replicated program. Every rank must make the same calls.
class RankDevices {
public:
    /// Throws DeviceError if a rank cannot list its devices.
    RankDevices(transport::Ranks& ranks, const GridContext& gridContext);

    /// By rank.
    [[nodiscard]] const std::vector<protocol::DeviceInfo>& devices() const { return _devices; }
    /// Only for the OpenCL driver.
    [[nodiscard]] const protocol::Properties& describe(std::size_t device) const {
        return _offers.at(device).properties;
    }

    /// Gives each of `opened` its link or its failure. `which` indexes `devices()`; the ids run from `first` on.
    void open(std::vector<Connections::Device>& opened, const std::vector<std::size_t>& which,
              protocol::DeviceId first);

private:
    struct Offer {
        protocol::DeviceInfo info;
        std::uint64_t index = 0; // in its rank's process
        protocol::Properties properties;

        template <class Archive> void serialize(Archive& archive, unsigned /*version*/) {
            archive & info & index & properties;
        }
    };
    [[nodiscard]] std::vector<Offer> ownOffers() const;

    transport::Ranks& _ranks;
    const GridContext& _gridContext;
    std::shared_ptr<RankTransfers> _transfers;
    std::vector<Offer> _offers;
    std::vector<protocol::DeviceInfo> _devices;
};

} // namespace jcl::engine
