#pragma once

#include <jcl/api/GridProgram.h>
#include <jcl/engine/Connector.h>
#include <jcl/engine/replica/RankRounds.h>
#include <jcl/icd/Device.h>
#include <jcl/icd/SplitThrottle.h>
#include <jcl/system/TaskPool.h>

namespace jcl::icd {

/// The grid behind the platform. The process has one session, which is never destroyed, since the application's static
/// objects may call the driver as it exits. Thread-safe.
class Session {
public:
    /// Whether there should be a platform. Reads the settings, and no more.
    static bool isWanted();
    /// The first call connects to the workers. If that fails, it prints why, and there are no devices.
    static Session& get();

    [[nodiscard]] const std::vector<Ref<Device>>& devices() const { return _devices; }
    /// Only once there are devices.
    [[nodiscard]] const std::shared_ptr<engine::Engine>& engine() const { return _engine; }
    /// The engine's rounds in a replicated program, and otherwise null.
    [[nodiscard]] engine::RankRounds* rounds() const { return _rounds; }

    [[nodiscard]] const std::shared_ptr<detail::GridPrograms>& programs() const { return _programs; }

    /// How the virtual device places its kernels.
    [[nodiscard]] protocol::Balancing::Kind placement() const { return _placement; }

    enum class Splitting : std::uint8_t { Adaptive, Always, Never };
    [[nodiscard]] Splitting splitting() const { return _splitting; }
    /// Whether the settings let the virtual device split kernels.
    [[nodiscard]] bool splits() const { return _splitting != Splitting::Never && !_inferenceCache.empty(); }
    [[nodiscard]] bool reports() const { return _reports; }
    /// Whether the virtual device goes on without members that are slow to join or to answer.
    [[nodiscard]] bool hurries() const { return _hurries; }
    /// Empty if inference is off.
    [[nodiscard]] const std::string& inferenceCache() const { return _inferenceCache; }

    /// Whether the engine rolls back to checkpoints, and so needs the client's copy of a buffer for itself.
    [[nodiscard]] bool recovers() const { return _recovers; }

    /// Starts an executor for each device that has none. Fails, and prints why, if one cannot be started.
    void open(const std::vector<Ref<Device>>& devices);
    /// Whether the virtual device has members that are yet to join.
    [[nodiscard]] bool hasDeferred() const;
    /// Waits for those members.
    void joinDeferred();
    /// Whether any of them that is not weak has yet to be tried.
    [[nodiscard]] bool isJoining() const;
    /// The image formats that all members of the virtual device have, including the weak ones.
    const protocol::Properties& commonFormats();

    /// Keeps the executor of a destroyed sub-device for the next sub-device of that size.
    void keepSpare(const engine::Connector::Request& request, std::shared_ptr<const Binding> binding);

    /// Calls the application back on a thread that does nothing else, in order.
    void callBack(std::function<void()> callback) { _callbacks->post(std::move(callback)); }

    /// Runs work that nothing need wait for, one at a time.
    void runBehind(std::function<void()> work) { _background->post(std::move(work)); }

    SplitThrottle throttle; ///< For all programs, since a loop may use several.

private:
    Session();
    void findDevices();
    void openMembers(Device& device);
    std::shared_ptr<const Binding> takeSpare(const engine::Connector::Request& request);

    std::vector<Ref<Device>> _devices;
    std::shared_ptr<engine::Engine> _engine;
    const std::shared_ptr<detail::GridPrograms> _programs = std::make_shared<detail::GridPrograms>();
    engine::RankRounds* _rounds = nullptr;
    std::optional<system::TaskPool> _callbacks;
    std::optional<system::TaskPool> _background;
    protocol::Balancing::Kind _placement = protocol::Balancing::Kind::Adaptive;
    Splitting _splitting = Splitting::Adaptive;
    std::string _inferenceCache;
    bool _recovers = false;
    bool _reports = false;
    bool _hurries = false;

    std::mutex _opening;
    std::optional<engine::Connector> _connector;
    std::uint64_t _members = 0;
    std::atomic<engine::Reconnector*> _reconnector = nullptr;

    std::mutex _formatsMutex; // may be taken under the engine's lock
    std::vector<protocol::Properties> _memberFormats;
    std::optional<protocol::Properties> _commonFormats;

    std::mutex _sparesMutex; // may be taken under the engine's lock
    std::multimap<std::pair<std::size_t, std::uint64_t>, std::shared_ptr<const Binding>> _spares;
};

inline engine::Engine& theEngine() {
    return *Session::get().engine();
}

inline engine::RankRounds* theRounds() {
    return Session::get().rounds();
}

/// Converts a time on the engine's clock to what the application gets.
inline cl_ulong nanosecondsOf(double seconds) {
    return static_cast<cl_ulong>(seconds * 1e9);
}

} // namespace jcl::icd
