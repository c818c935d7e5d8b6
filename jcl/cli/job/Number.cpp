#include <jcl/cli/job/Number.h>

#include <jcl/Error.h>

#include <fmt/format.h>

#include <charconv>
#include <cmath>

namespace jcl::cli {
namespace {

[[noreturn]] void overflow() {
    throw ArgumentError("an integer is too large for 64 bits");
}

template <class T> T parseAs(std::string_view text, std::string_view limit) {
    T value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error == std::errc::result_out_of_range)
        throw ArgumentError(fmt::format("{} does not fit {}", text, limit));
    if (error != std::errc() || end != text.data() + text.size())
        throw ArgumentError(fmt::format("{} is not a number", text));
    return value;
}

} // namespace

Number Number::integer(Integer value) {
    if (value < INT64_MIN || value > UINT64_MAX)
        overflow();
    Number number;
    number._integer = value;
    return number;
}

Number Number::real(double value) {
    if (!std::isfinite(value))
        throw ArgumentError("a number is too large for a double");
    const bool negativeZero = value == 0 && std::signbit(value);
    Number number;
    number._floating = true;
    if (value == std::floor(value) && std::abs(value) <= 0x1p53 && !negativeZero)
        number._integer = static_cast<Integer>(value);
    else
        number._real = value;
    return number;
}

Number Number::infinity() {
    Number number;
    number._real = INFINITY;
    return number;
}

Number Number::parse(std::string_view text) {
    if (text.find_first_not_of("0123456789") == std::string_view::npos)
        return integer(parseAs<std::uint64_t>(text, "a 64-bit integer"));
    return real(parseAs<double>(text, "a double"));
}

Number::Integer Number::within(Integer least, Integer most) const {
    const double rough = toDouble();
    if (rough != std::floor(rough))
        throw ArgumentError(fmt::format("expected a whole number, not {}", text()));
    const Integer value = _integer ? *_integer : static_cast<Integer>(std::fmax(-0x1p65, std::fmin(rough, 0x1p65)));
    if (value < least)
        throw ArgumentError(fmt::format("{} is too small; the least is {}", text(), least));
    if (value > most)
        throw ArgumentError(fmt::format("{} is too large; the most is {}", text(), most));
    return value;
}

bool Number::isFinite() const {
    return std::isfinite(_real);
}

std::string Number::text() const {
    return _integer ? fmt::format("{}", *_integer) : fmt::format("{}", _real);
}

std::string Number::literal() const {
    if (!isFinite())
        return _real < 0 ? "-INFINITY" : "INFINITY";
    const std::string digits = text();
    return _floating && digits.find_first_of(".e") == std::string::npos ? digits + ".0" : digits;
}

Number Number::exactWith(const Number& other, Integer result) const {
    Number number = integer(result);
    number._floating = _floating || other._floating;
    return number;
}

Number Number::floor() const {
    Number whole = _integer ? *this : real(std::floor(_real));
    whole._floating = false;
    return whole;
}

Number Number::roundUp(const Number& step) const {
    if (!(integer(0) < step))
        throw ArgumentError(fmt::format("cannot round up to a multiple of {}", step.text()));
    if (!_integer || !step._integer)
        return real(std::ceil(toDouble() / step.toDouble())).floor() * step;
    const Integer rest = *_integer % *step._integer;
    return step.exactWith(step, *_integer - rest + (rest > 0 ? *step._integer : 0));
}

Number Number::sqrt() const {
    if (toDouble() < 0)
        throw ArgumentError(fmt::format("{} has no square root", text()));
    return real(std::sqrt(toDouble()));
}

Number Number::pow(const Number& exponent) const {
    const double rough = std::pow(toDouble(), exponent.toDouble());
    if (std::isnan(rough) || (toDouble() == 0 && exponent.toDouble() < 0))
        throw ArgumentError(fmt::format("{} has no power of {}", text(), exponent.text()));
    if (!_integer || !exponent._integer || *exponent._integer < 0 || rough >= 0x1p64 || rough < -0x1p63)
        return real(rough);
    constexpr Integer most = 64; // beyond it the base is 0, 1 or -1, so only the exponent's parity matters
    Integer result = 1;
    for (Integer left = std::min(*exponent._integer, most + (*exponent._integer % 2)); left > 0; --left)
        result *= *_integer;
    return exactWith(exponent, result);
}

Number Number::operator-() const {
    if (isFinite())
        return _integer ? exactWith(*this, -*_integer) : real(-_real);
    Number opposite;
    opposite._real = -_real;
    return opposite;
}

Number Number::operator+(const Number& other) const {
    return _integer && other._integer ? exactWith(other, *_integer + *other._integer)
                                      : real(toDouble() + other.toDouble());
}

Number Number::operator-(const Number& other) const {
    return _integer && other._integer ? exactWith(other, *_integer - *other._integer)
                                      : real(toDouble() - other.toDouble());
}

Number Number::operator*(const Number& other) const {
    if (!_integer || !other._integer)
        return real(toDouble() * other.toDouble());
    if (std::abs(toDouble() * other.toDouble()) > 0x1p65)
        overflow();
    return exactWith(other, *_integer * *other._integer);
}

Number Number::operator/(const Number& other) const {
    if (other.toDouble() == 0)
        throw ArgumentError("division by zero");
    if (_integer && other._integer && *_integer % *other._integer == 0)
        return exactWith(other, *_integer / *other._integer);
    return real(toDouble() / other.toDouble());
}

bool Number::operator<(const Number& other) const {
    return _integer && other._integer ? *_integer < *other._integer : toDouble() < other.toDouble();
}

} // namespace jcl::cli
