#include <transport/Reactor.h>

#include <transport/Error.h>

#include <array>
#include <cstring>
#include <span>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

namespace jcl::transport {

Reactor::Reactor() : _poller(epoll_create1(EPOLL_CLOEXEC)), _wakeUp(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
    watch(_wakeUp, {});
    _thread = std::thread([this] { run(); });
}

Reactor::~Reactor() {
    post([this] { _stopping = true; });
    _thread.join();
    close(_wakeUp);
    close(_poller);
}

void Reactor::watch(int descriptor, Task handler) {
    const std::lock_guard lock(_mutex);
    epoll_event event{.events = EPOLLIN, .data = {.fd = descriptor}};
    if (epoll_ctl(_poller, EPOLL_CTL_ADD, descriptor, &event) != 0)
        throw Error(std::string("cannot watch a connection: ") + std::strerror(errno));
    _handlers[descriptor] = std::make_shared<Task>(std::move(handler));
}

void Reactor::forget(int descriptor) {
    decltype(_handlers)::node_type handler; // released after the lock
    const std::lock_guard lock(_mutex);
    epoll_ctl(_poller, EPOLL_CTL_DEL, descriptor, nullptr);
    handler = _handlers.extract(descriptor);
}

void Reactor::mute(int descriptor, bool muted) const {
    epoll_event event{.events = muted ? 0U : EPOLLIN, .data = {.fd = descriptor}};
    epoll_ctl(_poller, EPOLL_CTL_MOD, descriptor, &event);
}

void Reactor::post(Task task) {
    const std::lock_guard lock(_mutex);
    if (_posted.empty())
        eventfd_write(_wakeUp, 1);
    _posted.push_back(std::move(task));
}

bool Reactor::runPosted() {
    std::vector<Task> tasks;
    {
        const std::lock_guard lock(_mutex);
        eventfd_t count = 0;
        eventfd_read(_wakeUp, &count);
        tasks.swap(_posted);
    }
    for (const Task& task : tasks)
        task();
    return !tasks.empty();
}

void Reactor::postAfter(std::chrono::duration<double> delay, Task task) {
    post([this, due = Clock::now() + std::chrono::ceil<Clock::duration>(delay), task = std::move(task)] {
        _delayed.emplace(due, task);
    });
}

/// Runs the delayed tasks that are due. Returns the milliseconds until the next is due, or -1.
int Reactor::runDue() {
    while (!_delayed.empty()) {
        const auto left = std::chrono::ceil<std::chrono::milliseconds>(_delayed.begin()->first - Clock::now());
        if (left.count() > 0)
            return static_cast<int>(left.count());
        _delayed.extract(_delayed.begin()).mapped()();
    }
    return -1;
}

void Reactor::run() {
    std::array<epoll_event, 32> events{};

    while (!_stopping) {
        const int count = std::max(epoll_wait(_poller, events.data(), events.size(), runDue()), 0);
        for (const epoll_event& event : std::span(events).first(count)) {
            const int descriptor = event.data.fd;
            if (descriptor == _wakeUp) {
                runPosted();
                continue;
            }
            std::shared_ptr<Task> handler;
            {
                const std::lock_guard lock(_mutex);
                if (const auto found = _handlers.find(descriptor); found != _handlers.end())
                    handler = found->second;
            }
            if (handler)
                (*handler)();
        }
    }
    while (runPosted()) {
    }
}

} // namespace jcl::transport
