#include <jcl/worker/ExecutorPool.h>

#include <jcl/Error.h>
#include <jcl/protocol/Wire.h>
#include <jcl/system/Cores.h>

#include <Poco/HexBinaryDecoder.h>
#include <Poco/Logger.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <sstream>
#include <utility>

namespace jcl::worker {
namespace {

using namespace std::chrono_literals;

protocol::Message decodeLine(const std::string& line) {
    std::istringstream digits(line);
    Poco::HexBinaryDecoder decoder(digits);
    const std::string bytes(std::istreambuf_iterator<char>(decoder), {});
    return protocol::decode(std::as_bytes(std::span(bytes)));
}

} // namespace

ExecutorPool::ExecutorPool(Command command, std::string label, std::size_t most, bool isCpu)
    : _command(std::move(command)), _label(std::move(label)), _most(most),
      _warmsWhenIdle(isCpu && system::allowedCores().size() == 1),
      _thread([this](const std::stop_token& stop) { run(stop); }) {}

void ExecutorPool::admit(std::uint64_t units, Answer answer, std::stop_token gone) {
    const std::lock_guard lock(_mutex);
    if (busy() + _requests.size() >= _most)
        return answer(
            protocol::Refusal{fmt::format("it has as many clients as its setting 'clients' allows, {}", _most)});
    _requests.push_back({units, std::move(answer), std::move(gone)});
    _asked.notify_one();
}

std::size_t ExecutorPool::busy() const {
    return std::ranges::count(_serving, false, &Serving::ended);
}

std::size_t ExecutorPool::serving() {
    const std::lock_guard lock(_mutex);
    return busy();
}

std::string ExecutorPool::failure() {
    const std::lock_guard lock(_mutex);
    return _failure;
}

void ExecutorPool::announceStop() {
    const std::lock_guard lock(_mutex);
    _leaving = true;
    for (const Serving& serving : _serving)
        serving.answer(protocol::Leaving());
}

void ExecutorPool::run(const std::stop_token& stop) {
    Spare spare = warmUp(stop);
    _warmed.set_value();
    bool isTaken = false; // a spare that failed is not replaced until a client asks
    while (!stop.stop_requested()) {
        const auto request = nextRequest(stop);
        if (request && request->units != 0) {
            handOver(warmUp(stop, request->units), *request);
        } else if (request) {
            if (!spare.process || spare.process->status())
                spare = warmUp(stop);
            isTaken = spare.process != nullptr;
            handOver(std::exchange(spare, {}), *request);
        }
        if ((!_warmsWhenIdle || serving() == 0) && !stop.stop_requested() && std::exchange(isTaken, false))
            spare = warmUp(stop);
    }
    std::list<Serving> all;
    const std::lock_guard lock(_mutex);
    all.swap(_serving); // destroyed after the mutex is unlocked, since their watchers lock it
}

void ExecutorPool::handOver(Spare spare, const Request& request) {
    const Answer& answer = request.answer;
    const std::lock_guard lock(_mutex);
    _requests.pop_front();
    answer(_leaving ? protocol::Refusal{"the worker is stopping"} : spare.answer);
    if (_leaving || !spare.process)
        return;
    spare.process->write("\n"); // see `serveOneClient`
    Serving& serving = _serving.emplace_back(Serving{answer});
    serving.process = std::move(spare.process);
    serving.onGone = std::make_unique<std::stop_callback<std::function<void()>>>(
        request.gone, [&process = *serving.process] { process.closeInput(); });
    serving.watcher = std::jthread([this, &serving, pid = serving.process->pid()] { watch(serving, pid); });
}

void ExecutorPool::watch(Serving& serving, int pid) {
    constexpr std::array ofKernels{SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP};
    const int signal = system::awaitSignal(pid);
    const protocol::ExecutorEnded notice{signal != 0 ? strsignal(signal) : "",
                                         std::ranges::count(ofKernels, signal) != 0};
    serving.answer(notice);
    if (notice.crashed)
        Poco::Logger::root().warning(fmt::format("{}: an executor crashed: {}", _label, notice.signal));
    const std::lock_guard lock(_mutex);
    serving.ended = true;
    _asked.notify_one();
}

ExecutorPool::Spare ExecutorPool::warmUp(const std::stop_token& stop, std::uint64_t units) {
    try {
        auto process = std::make_unique<system::ChildProcess>(_command(units));
        const auto deadline = std::chrono::steady_clock::now() + 1min;
        std::optional<std::string> line;
        while (!(line = process->readLine(100ms))) {
            if (stop.stop_requested())
                return {nullptr, protocol::Refusal{"the worker is stopping"}};
            if (process->status() || std::chrono::steady_clock::now() > deadline)
                throw Error("its driver crashed or hung while starting");
        }
        const protocol::Message answer = decodeLine(*line);
        if (const auto* refusal = std::get_if<protocol::Refusal>(&answer))
            throw Error(refusal->reason);
        const std::lock_guard lock(_mutex);
        _failure.clear();
        return {std::move(process), answer};
    } catch (const std::exception& error) {
        Poco::Logger::root().error(fmt::format("{}: {}", _label, error.what()));
        const std::lock_guard lock(_mutex);
        _failure = error.what();
        return {nullptr, protocol::Refusal{error.what()}};
    }
}

std::optional<ExecutorPool::Request> ExecutorPool::nextRequest(const std::stop_token& stop) {
    std::unique_lock lock(_mutex);
    _asked.wait(lock, stop, [this] { return !_requests.empty() || busy() < _serving.size(); });
    _serving.remove_if([](const Serving& serving) { return serving.ended; });
    std::erase_if(_requests, [](const Request& request) { return request.gone.stop_requested(); });
    return _requests.empty() || stop.stop_requested() ? std::nullopt : std::optional(_requests.front());
}

} // namespace jcl::worker
