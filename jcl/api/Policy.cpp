#include <jcl/api/Internals.h>

#include <Poco/StringTokenizer.h>
#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

namespace jcl {

using detail::Internals;
using protocol::Balancing;

Policy adaptive() {
    return {};
}

Policy earliestFinish() {
    return Internals::make<Policy>({{.kind = Balancing::Kind::EarliestFinish}});
}

Policy roundRobin() {
    return Internals::make<Policy>({{.kind = Balancing::Kind::RoundRobin}});
}

Policy shortestQueue() {
    return Internals::make<Policy>({{.kind = Balancing::Kind::ShortestQueue}});
}

Policy even() {
    return Internals::make<Policy>({{.kind = Balancing::Kind::Even}});
}

Policy proportional(const std::vector<double>& speeds) {
    if (std::ranges::any_of(speeds, [](double speed) { return !std::isfinite(speed) || speed < 0; }) ||
        (!speeds.empty() && std::ranges::max(speeds) == 0))
        throw ArgumentError(
            fmt::format("the speeds {} must be finite, not negative and not all 0", fmt::join(speeds, ",")));
    return Internals::make<Policy>({{.kind = Balancing::Kind::Proportional, .speeds = speeds}});
}

Policy chunks(std::size_t size) {
    return Internals::make<Policy>({{.kind = Balancing::Kind::Chunks, .chunkSteps = size}});
}

Policy nonuniform(std::size_t size, std::size_t factor) {
    if (factor == 0)
        throw ArgumentError("a GPU cannot take 0 chunks at a time");
    return Internals::make<Policy>({{.kind = Balancing::Kind::Nonuniform, .chunkSteps = size, .gpuChunks = factor}});
}

Policy Policy::parse(const std::string& text) {
    const auto wrong = [&] {
        return ArgumentError(fmt::format(
            "'{}' is no policy; there are adaptive, earliest-finish, round-robin, shortest-queue, even, proportional, "
            "proportional:SPEED,SPEED..., chunks, chunks:SIZE, nonuniform, nonuniform:SIZE and nonuniform:SIZE,FACTOR",
            text));
    };
    const auto number = [&]<class T>(const std::string& word, T value) {
        const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
        if (error != std::errc() || end != word.data() + word.size())
            throw wrong();
        return value;
    };
    if (text == "adaptive")
        return adaptive();
    if (text == "earliest-finish")
        return earliestFinish();
    if (text == "round-robin")
        return roundRobin();
    if (text == "shortest-queue")
        return shortestQueue();
    if (text == "even")
        return even();
    if (text == "proportional")
        return proportional();
    if (text == "chunks")
        return chunks();
    if (text == "nonuniform")
        return nonuniform();
    const std::string parameters = text.substr(text.find(':') + 1);
    if (text.starts_with("chunks:"))
        return chunks(number(parameters, std::size_t()));
    const Poco::StringTokenizer words(parameters, ",", Poco::StringTokenizer::TOK_TRIM);
    if (text.starts_with("nonuniform:") && words.count() == 1)
        return nonuniform(number(words[0], std::size_t()));
    if (text.starts_with("nonuniform:") && words.count() == 2)
        return nonuniform(number(words[0], std::size_t()), number(words[1], std::size_t()));
    if (!text.starts_with("proportional:") || parameters.empty())
        throw wrong();
    std::vector<double> speeds;
    for (const std::string& word : words)
        speeds.push_back(number(word, 0.0));
    return proportional(speeds);
}

} // namespace jcl
