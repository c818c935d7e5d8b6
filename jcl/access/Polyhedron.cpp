#include <jcl/access/Polyhedron.h>

#include <tuple>
#include <utility>

namespace jcl::access {

Variable Polyhedron::add(Bounds bounds) {
    _empty = _empty || bounds.empty();
    _box.push_back(bounds);
    return static_cast<Variable>(_box.size() - 1);
}

bool Polyhedron::canHold(const Form& form) const {
    constexpr Int limit = Int{1} << 100;
    return magnitudeOf(form.constant) < limit &&
           std::ranges::all_of(
               form.terms,
               [&](const Form::Term& term) {
                   const Bounds bounds = _box[term.variable];
                   Int product = std::max({magnitudeOf(bounds.least), magnitudeOf(bounds.most), Int{1}});
                   return !__builtin_mul_overflow(product, term.factor, &product) && magnitudeOf(product) < limit;
               });
}

Bounds Polyhedron::roughly(const Form& form) const {
    Bounds sum{form.constant, form.constant};
    for (const auto& [variable, factor] : form.terms) {
        const Bounds bounds = _box[variable];
        sum.least += factor * (factor > 0 ? bounds.least : bounds.most);
        sum.most += factor * (factor > 0 ? bounds.most : bounds.least);
    }
    return sum;
}

/// `slack` is the most that the row can be.
void Polyhedron::narrow(const Form& row, Int slack) {
    for (const auto& [variable, factor] : row.terms) {
        Bounds& bounds = _box[variable];
        if (factor > 0)
            bounds.least = std::max(bounds.least, bounds.most - floorDivide(slack, factor));
        else
            bounds.most = std::min(bounds.most, bounds.least + floorDivide(slack, -factor));
    }
}

void Polyhedron::require(Form form) {
    constexpr std::size_t mostRows = 48;
    if (_empty || !canHold(form)) {
        _lossy = true;
        return;
    }
    std::erase_if(form.terms, [&](const Form::Term& term) {
        const Bounds bounds = _box[term.variable];
        form.constant += bounds.least == bounds.most ? term.factor * bounds.least : 0;
        return bounds.least == bounds.most;
    });
    if (const Int divisor = form.divisor(); divisor > 1) {
        for (Form::Term& term : form.terms)
            term.factor /= divisor;
        form.constant = floorDivide(form.constant, divisor);
    }
    const Bounds bounds = roughly(form);
    _empty = bounds.most < 0;
    if (_empty || bounds.least >= 0)
        return;
    narrow(form, bounds.most);
    if (form.terms.size() == 1)
        return;
    if (const auto twin = std::ranges::find(_rows, form.terms, &Form::terms); twin != _rows.end())
        twin->constant = std::min(twin->constant, form.constant);
    else if (_rows.size() < mostRows)
        _rows.push_back(std::move(form));
    else
        _lossy = true;
}

void Polyhedron::eliminate(Variable variable) {
    std::vector<Form> below{Form::of(variable) - _box[variable].least};
    std::vector<Form> above{_box[variable].most - Form::of(variable)};
    for (Form& row : std::exchange(_rows, {})) {
        const Int factor = row.factorOf(variable);
        (factor == 0 ? _rows : factor > 0 ? below : above).push_back(std::move(row));
    }
    for (const Form& low : below) {
        for (const Form& high : above) {
            if (auto row = Form::combined(-high.factorOf(variable), low, low.factorOf(variable), high))
                require(std::move(*row));
        }
    }
}

/// Takes first the variables that make the fewest new rows, and among those the ones with small factors: rounding then
/// loses least.
void Polyhedron::eliminateAllBut(Variable kept) {
    while (!_rows.empty() && !_empty) {
        struct Tally {
            std::size_t below = 0;
            std::size_t above = 0;
            Int factor = 0;
        };
        std::vector<Tally> tallies(_box.size());
        for (const Form& row : _rows) {
            for (const auto& [variable, factor] : row.terms) {
                ++(factor > 0 ? tallies[variable].below : tallies[variable].above);
                tallies[variable].factor = std::max(tallies[variable].factor, magnitudeOf(factor));
            }
        }
        const auto best = std::ranges::min_element(tallies, {}, [&](const Tally& tally) {
            const bool out = tally.factor == 0 || static_cast<Variable>(&tally - tallies.data()) == kept;
            return std::tuple(out, tally.factor > 1, tally.below * tally.above, tally.factor);
        });
        eliminate(static_cast<Variable>(best - tallies.begin()));
    }
}

Bounds Polyhedron::closely(const Form& form) const {
    if (_empty)
        return {};
    const auto ties = [&](const Form& row) {
        return std::ranges::any_of(row.terms,
                                   [&](const Form::Term& term) { return form.factorOf(term.variable) != 0; });
    };
    if (std::ranges::none_of(_rows, ties))
        return roughly(form);
    const Int divisor = form.divisor();
    Form reduced = form - form.constant;
    for (Form::Term& term : reduced.terms)
        term.factor /= divisor;
    Polyhedron copy = *this;
    const Variable target = copy.add(roughly(reduced));
    copy.require(Form::of(target) - reduced);
    copy.require(reduced - Form::of(target));
    copy.eliminateAllBut(target);
    const auto [least, most] = copy._box[target];
    return copy._empty ? Bounds() : Bounds{(least * divisor) + form.constant, (most * divisor) + form.constant};
}

bool Polyhedron::isEmpty() const {
    if (_empty || _rows.empty())
        return _empty;
    Polyhedron copy = *this;
    copy.eliminateAllBut(UINT32_MAX);
    return copy._empty;
}

bool Polyhedron::isBox() const {
    return !_lossy && std::ranges::all_of(_rows, [this](const Form& row) { return roughly(row).least >= 0; });
}

} // namespace jcl::access
