#include <jcl/engine/Keeper.h>

#include <jcl/settings/DeviceFilter.h>
#include <jcl/system/Cores.h>
#include <jcl/system/Remark.h>

#include <fmt/core.h>

#include <utility>

namespace jcl::engine {

using namespace std::chrono_literals;

Keeper::Keeper(Engine& engine, Connector connector, Engine::Joining joining)
    : _engine(engine), _connector(std::move(connector)), _onJoining(std::move(joining)) {
    for (Site& site : _connector._sites) {
        if (site.inProcess())
            continue;
        Post& post = _posts.emplace_back(Post{&site});
        for (protocol::DeviceId id; id.value < _connector._origins.size(); ++id.value) {
            if (const auto [origin, index] = _connector._origins[id.value]; origin == &site)
                post.seats[index] = id;
        }
    }
}

void Keeper::start() {
    const std::vector<plan::Member> members = _engine.members();
    {
        const std::lock_guard lock(_mutex);
        for (Post& post : _posts) {
            if (!post.caller.joinable() && post.site->devices().empty())
                want(post, true);
        }
    }
    for (protocol::DeviceId id; id.value < members.size(); ++id.value) {
        if (members[id.value].gone)
            lost(id);
    }
}

void Keeper::stop() {
    {
        const std::lock_guard lock(_mutex);
        _stopped = true;
    }
    for (Post& post : _posts)
        post.caller.request_stop();
    for (Post& post : _posts)
        post.caller = {};
}

void Keeper::lost(protocol::DeviceId device, bool told) {
    const std::lock_guard lock(_mutex);
    for (Post& post : _posts) {
        if (std::erase_if(post.seats, [&](const auto& seat) { return seat.second == device; }) != 0)
            want(post, told);
    }
}

void Keeper::want(Post& post, bool missed) {
    post.missed = post.missed || missed;
    post.wanting = true;
    if (!_stopped && !post.caller.joinable())
        post.caller = std::jthread([this, &post](const std::stop_token& stop) { keep(post, stop); });
    _wanted.notify_all();
}

void Keeper::keep(Post& post, const std::stop_token& stop) {
    constexpr auto shortestPause = 100ms;
    system::bePrompt();
    std::unique_lock lock(_mutex);
    for (auto pause = shortestPause; _wanted.wait(lock, stop, [&] { return post.wanting; }) && !_stopped;) {
        const auto began = std::chrono::steady_clock::now();
        post.wanting = false;
        lock.unlock();
        std::string failure;
        try {
            fill(post, stop);
        } catch (const std::runtime_error& error) {
            failure = error.what();
        }
        lock.lock();
        const bool filled = failure.empty();
        post.failure = std::move(failure);
        ++post.attempts;
        _wanted.notify_all();
        if (post.added && post.attempts == 1 && post.seats.empty())
            return;
        post.wanting = post.wanting || !filled;
        pause = filled ? shortestPause : std::min(2 * pause, 2000ms);
        _wanted.wait_until(lock, stop, began + pause, [] { return false; });
    }
}

/// Whether the filter takes it beside the devices that the grid has.
bool Keeper::passes(const protocol::DeviceInfo& info) {
    std::vector<protocol::DeviceInfo> all{info};
    for (const plan::Member& member : _engine.members()) {
        if (member.lost.empty())
            all.push_back(member.info);
    }
    return settings::DeviceFilter(_connector._ground->settings).select(all).size() == all.size();
}

void Keeper::fill(Post& post, const std::stop_token& stop) {
    Site& site = *post.site;
    site.reach(stop);
    const auto seated = [&](std::size_t index) {
        const std::lock_guard lock(_mutex);
        return post.seats.contains(index);
    };
    std::exception_ptr failure; // of one device, which must not keep the others out
    for (std::size_t index = 0; index < site.devices().size(); ++index) {
        try {
            if (!seated(index) && passes(site.devices()[index]))
                seat(post, index);
        } catch (const std::runtime_error&) {
            failure = std::current_exception();
        }
    }
    if (failure)
        std::rethrow_exception(failure);
}

void Keeper::seat(Post& post, std::size_t index) {
    Site& site = *post.site;
    Site::Admission admission = site.admit(index, 0);
    const std::lock_guard joining(_joining);
    const std::vector<plan::Member> members = _engine.members();
    const protocol::DeviceId id{members.size()};
    const std::size_t links = 1 + std::ranges::count(members, false, &plan::Member::gone);
    const Connections connections{_connector._ground,
                                  {site.open(std::move(admission), site.devices()[index], id, links)}};
    {
        const std::lock_guard lock(_mutex);
        post.seats[index] = id;
        if (std::exchange(post.missed, false))
            system::remark(site.devices()[index].label() + " has joined");
    }
    _engine.join(connections, _onJoining);
}

std::vector<protocol::DeviceId> Keeper::add(const std::string& worker) {
    const std::lock_guard adding(_adding);
    Site site(*_connector._ground, worker);
    if (site.isLocal())
        throw ArgumentError("this process's own devices can join a grid only as it opens");
    std::unique_lock lock(_mutex);
    if (std::ranges::any_of(_posts, [&](const Post& post) { return post.site->name() == site.name(); }))
        throw ArgumentError(fmt::format("the worker {} is one of the grid's already", site.name()));
    lock.unlock();
    _connector._ground->key(site.isHere());
    site.reach();
    if (std::ranges::none_of(site.devices(), [this](const protocol::DeviceInfo& info) { return passes(info); }))
        throw DeviceError(settings::DeviceFilter(_connector._ground->settings).explainEmpty(site.devices()));

    lock.lock();
    Post& post = _posts.emplace_back(Post{&_connector._sites.emplace_back(std::move(site)), true});
    want(post, false);
    _wanted.wait(lock, [&] { return post.attempts > 0; });
    if (post.seats.empty()) { // so the worker is not called again, and may be added again
        const std::string failure = fmt::format("worker {}: {}", post.site->name(), post.failure);
        _connector._sites.remove_if([&](const Site& one) { return &one == post.site; });
        _posts.pop_back(); // its caller has let go of the lock for good
        throw ConnectionError(failure);
    }
    std::vector<protocol::DeviceId> ids;
    ids.reserve(post.seats.size());
    for (const auto& [index, id] : post.seats)
        ids.push_back(id);
    return ids;
}

} // namespace jcl::engine
