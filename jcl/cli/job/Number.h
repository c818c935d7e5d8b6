#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace jcl::cli {

/// A job file's number: an exact integer that fits int64 or uint64, or else a double that is no NaN.
/// An operation throws ArgumentError if its result is neither, as does arithmetic whose result is infinite.
class Number {
public:
    __extension__ using Integer = __int128;

    static Number integer(Integer value);

    /// A whole `value` becomes an integer, unless it is so large that doubles skip integers there.
    static Number real(double value);

    static Number infinity();

    /// Reads digits, with any fraction and exponent.
    static Number parse(std::string_view text);

    /// The value, which must be whole and in [least, most].
    [[nodiscard]] Integer within(Integer least, Integer most) const;

    [[nodiscard]] bool isFinite() const;

    [[nodiscard]] double toDouble() const { return _integer ? static_cast<double>(*_integer) : _real; }

    /// The same, but exact for every integer.
    [[nodiscard]] long double toLongDouble() const { return _integer ? static_cast<long double>(*_integer) : _real; }

    /// Decimal text that loses nothing.
    [[nodiscard]] std::string text() const;

    /// In OpenCL C: a floating literal if it, or a number that it comes from, has a point, an exponent or a fraction.
    [[nodiscard]] std::string literal() const;

    /// The greatest integer that is not above it.
    [[nodiscard]] Number floor() const;

    /// The least multiple of `step` that is not below it.
    [[nodiscard]] Number roundUp(const Number& step) const;

    [[nodiscard]] Number sqrt() const;

    /// Exact if both are integers and `exponent` is not negative, as far as 64 bits go.
    [[nodiscard]] Number pow(const Number& exponent) const;

    Number operator-() const;
    Number operator+(const Number& other) const;
    Number operator-(const Number& other) const;
    Number operator*(const Number& other) const;
    Number operator/(const Number& other) const;
    bool operator<(const Number& other) const;

private:
    Number() = default;

    [[nodiscard]] Number exactWith(const Number& other, Integer result) const;

    std::optional<Integer> _integer;
    double _real = 0;
    bool _floating = false;
};

} // namespace jcl::cli
