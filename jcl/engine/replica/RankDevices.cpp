#include <jcl/engine/replica/RankDevices.h>

#include <jcl/Error.h>
#include <jcl/engine/replica/RankLinks.h>
#include <jcl/executor/Devices.h>
#include <jcl/launch/Platforms.h>
#include <jcl/protocol/Encoding.h>
#include <jcl/settings/DeviceFilter.h>
#include <jcl/settings/DeviceLimits.h>
#include <jcl/system/Cores.h>

#include <future>

namespace jcl::engine {
namespace {

struct Opening {
    std::string failure;
    protocol::Properties imageFormats;
    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) {
        archive & failure & imageFormats;
    }
};

std::string nameOfRank(std::size_t rank) {
    return "rank " + std::to_string(rank);
}

/// Runs `start` on a thread with a short time slice, which the threads that it starts inherit. The caller's is kept.
template <class Start> auto promptly(Start start) {
    return std::async(std::launch::async,
                      [&] {
                          system::useShortTimeSlice();
                          return start();
                      })
        .get();
}

} // namespace

RankDevices::RankDevices(transport::Ranks& ranks, const GridContext& gridContext)
    : _ranks(ranks), _gridContext(gridContext) {
    const transport::Unreplicated unreplicated;
    const std::vector<std::string> all = ranks.exchange("the listing of the devices", protocol::wireOf(ownOffers()));
    for (std::size_t rank = 0; rank < all.size(); ++rank) {
        for (Offer& offer : protocol::fromWire<std::vector<Offer>>(all[rank])) {
            offer.info.rank = rank;
            offer.info.worker = nameOfRank(rank);
            _devices.push_back(offer.info);
            _offers.push_back(std::move(offer));
        }
    }
    _transfers = promptly([&] { return std::make_shared<RankTransfers>(ranks); });
}

std::vector<RankDevices::Offer> RankDevices::ownOffers() const {
    const settings::Settings& settings = _gridContext.settings;
    executor::useDrivers(launch::hiddenDrivers());
    std::vector<protocol::DeviceInfo> all = executor::listDevices();
    for (protocol::DeviceInfo& info : all)
        info.worker = nameOfRank(_ranks.place().rank);
    settings::DeviceFilter filter(settings);
    filter.share(_ranks.placeOnMachine().rank, _ranks.placeOnMachine().count);
    const std::vector<std::size_t> chosen = filter.select(all);
    settings::applyLimits(all, chosen, settings);

    std::vector<Offer> offers;
    offers.reserve(chosen.size());
    for (const std::size_t index : chosen) {
        offers.push_back({all[index], index,
                          _gridContext.user == GridContext::User::Driver ? executor::describeDevice(index)
                                                                         : protocol::Properties()});
    }
    return offers;
}

void RankDevices::open(std::vector<Connections::Device>& opened, const std::vector<std::size_t>& which,
                       protocol::DeviceId first) {
    const transport::Unreplicated unreplicated;
    std::vector<Opening> own;
    for (std::size_t i = 0; i < opened.size(); ++i) {
        Connections::Device& device = opened[i];
        const protocol::DeviceId id{first.value + i};
        _transfers->addDevice(device.info.rank);
        device.roundTripSeconds = 20e-6;
        if (device.info.rank != _ranks.place().rank) {
            device.link = std::make_shared<OtherRankLink>(_transfers, id);
            continue;
        }
        Opening& opening = own.emplace_back();
        try {
            const executor::Executor::Setup setup{.device = _offers.at(which[i]).index,
                                                  .computeUnits = device.info.computeUnits,
                                                  .cacheFolder = _gridContext.settings.cacheFolder(),
                                                  .report = {},
                                                  .takePrinted = [&ranks = _ranks] { return ranks.takePrinted(); }};
            const auto link = promptly([&] {
                return std::make_shared<OwnRankLink>(_transfers, id, device.info.type == DeviceType::Cpu, setup);
            });
            if (_gridContext.user == GridContext::User::Driver)
                opening.imageFormats = link->imageFormats();
            device.link = link;
        } catch (const Error& error) {
            opening.failure = error.what();
        }
    }

    const std::vector<std::string> all = _ranks.exchange("the opening of devices", protocol::wireOf(own));
    for (std::size_t rank = 0; rank < all.size(); ++rank) {
        auto device = opened.begin();
        for (Opening& opening : protocol::fromWire<std::vector<Opening>>(all[rank])) {
            device = std::find_if(device, opened.end(), [&](const auto& one) { return one.info.rank == rank; });
            if (!opening.failure.empty())
                device->link = nullptr;
            device->failure = std::move(opening.failure);
            (device++)->imageFormats = std::move(opening.imageFormats);
        }
    }
}

} // namespace jcl::engine
