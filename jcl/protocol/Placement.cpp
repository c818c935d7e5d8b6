#include <jcl/protocol/Placement.h>

#include <fmt/core.h>

#include <array>

namespace jcl::protocol {

std::string Placement::explain(const std::function<std::string(DeviceId)>& nameOf) const {
    constexpr std::array reasons{"no other device can run it",
                                 "it should end first there",
                                 "where it should end first, it would hold up other clients too much",
                                 "the kernels on its data should gain more there than moving it costs",
                                 "its time there was unknown or stale, and finding out costs little",
                                 "it was that device's turn",
                                 "the fewest launches were queued there"};
    if (!call)
        return {};
    std::string text =
        fmt::format("{} went to {}: {}", call->label(), nameOf(device), reasons.at(static_cast<std::size_t>(reason)));
    for (const Forecast& forecast : forecasts)
        text += fmt::format("\n  {}: {:.3f} ms = {:.3f} waiting + {:.3f} moving + {:.3f} running{}",
                            nameOf(forecast.device), 1e3 * forecast.total(), 1e3 * forecast.waiting,
                            1e3 * forecast.moving, 1e3 * forecast.running, forecast.guessed ? " (a guess)" : "");
    return text;
}

} // namespace jcl::protocol
