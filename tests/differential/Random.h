#pragma once

#include <cstdint>
#include <initializer_list>
#include <random>
#include <utility>
#include <vector>

namespace jcl::differential {

/// Draws the same numbers with every standard library, which its distributions do not. Draw at most once in a list of
/// arguments or operands, since compilers differ in their order.
class Random {
public:
    explicit Random(std::uint64_t seed) : _engine(seed) {}

    std::size_t below(std::size_t end) { return _engine() % end; }
    std::size_t between(std::size_t least, std::size_t most) { return least + below(most - least + 1); }
    bool oneIn(std::size_t count) { return below(count) == 0; }
    std::uint32_t word() { return static_cast<std::uint32_t>(_engine()); }

    std::size_t among(std::initializer_list<std::size_t> choices) { return choices.begin()[below(choices.size())]; }

private:
    std::mt19937_64 _engine;
};

/// Deals every card before it deals one again, so that a few draws leave nothing out.
template <class Card> class Deck {
public:
    explicit Deck(const std::vector<Card>& cards) : _cards(cards) {}

    const Card& deal(Random& random) {
        if (_left.empty()) {
            for (const Card& card : _cards)
                _left.push_back(&card);
        }
        std::swap(_left[random.below(_left.size())], _left.back());
        const Card* card = _left.back();
        _left.pop_back();
        return *card;
    }

private:
    const std::vector<Card>& _cards;
    std::vector<const Card*> _left;
};

} // namespace jcl::differential
