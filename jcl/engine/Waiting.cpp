// How the application's threads wait for the engine's tasks.

#include <jcl/engine/Engine.h>

#include <jcl/engine/replica/RankRounds.h>
#include <jcl/system/Cores.h>

#include <boost/container/small_vector.hpp>

namespace jcl::engine {
namespace {

/// While it lives, this thread reads the answers on some links.
class LinkPolling {
public:
    using Links = boost::container::small_vector<Link*, 8>;

    explicit LinkPolling(const Links& links) : _links(links) { std::ranges::for_each(_links, &Link::beginPolling); }
    LinkPolling(const LinkPolling&) = delete;
    LinkPolling& operator=(const LinkPolling&) = delete;
    ~LinkPolling() { std::ranges::for_each(_links, &Link::endPolling); }

    void poll() const { std::ranges::for_each(_links, &Link::poll); }

private:
    const Links& _links;
};

} // namespace

bool Engine::wait(const std::function<bool()>& ready, const std::function<bool(double)>& sleep, double limit) {
    constexpr double wakingSeconds = 300e-6; // of an idle core
    constexpr double relativeError = 0.05;   // of a prediction
    constexpr double longestDue = 0.05;      // beyond it, waking late hardly shows

    LinkPolling::Links links;
    double due = 0;
    bool needsCores = false;
    Lock lock = enter();
    _dispatcher.dispatch(true);
    const double began = seconds();
    for (protocol::DeviceId device; device.value < _planner.members().size(); ++device.value) {
        if (!_dispatcher.isBusy(device))
            continue;
        const plan::Member& member = _planner.members()[device];
        links.push_back(_dispatcher.link(device));
        due = std::max(due, _planner.backlog(device).wait(began));
        needsCores = needsCores || (member.info.type == DeviceType::Cpu &&
                                    (member.info.isLocal() || member.info.sharesMemory || member.contact.loopback));
    }
    lock.unlock();

    const double spin = std::chrono::duration<double>(system::spinTime()).count();
    if (spin > 0 && due < std::min(limit, needsCores ? spin : longestDue) && _rounds == nullptr) {
        const double margin = relativeError * due;
        if (due > margin + wakingSeconds && sleep(due - margin - wakingSeconds))
            return true;
        const std::chrono::duration<double> left(std::min(due + margin + spin, limit) - (seconds() - began));
        const LinkPolling polling(links);
        const auto answered = [&] {
            polling.poll();
            return ready();
        };
        if (system::spinUntil(answered, std::chrono::ceil<std::chrono::microseconds>(left)))
            return true;
    }
    return sleep(std::min(limit, forever) - (seconds() - began));
}

bool Engine::await(TaskHandle& taskHandle, TaskHandle::Stage stage, double limit) {
    const auto reached = [&] { return taskHandle.reached(stage); };
    if (_rounds != nullptr)
        return _rounds->runRoundsUntil(reached, limit);
    return reached() || wait(reached, [&](double most) { return taskHandle.sleepUntil(stage, most); }, limit);
}

} // namespace jcl::engine
