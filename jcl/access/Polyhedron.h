#pragma once

#include <jcl/access/Affine.h>

namespace jcl::access {

/// The integer points that satisfy some linear inequalities. Answers are conservative: they may hold for a superset.
class Polyhedron {
public:
    Variable add(Bounds bounds);

    /// Keeps the points at which the form is not negative.
    void require(Affine form);

    /// Whether the form's values are small enough for the other functions.
    [[nodiscard]] bool canHold(const Affine& form) const;

    /// The form's bounds, from the variables' own bounds alone.
    [[nodiscard]] Bounds roughly(const Affine& form) const;
    /// The form's bounds, by Fourier-Motzkin elimination. Empty if that finds that there is no point.
    [[nodiscard]] Bounds closely(const Affine& form) const;
    [[nodiscard]] Bounds boundsOf(Variable variable) const { return _box[variable]; }

    [[nodiscard]] bool isPlainlyEmpty() const { return _empty; }
    [[nodiscard]] bool isEmpty() const;
    /// Whether the set is exactly all the points within the variables' bounds.
    [[nodiscard]] bool isBox() const;

private:
    void narrow(const Affine& row, Int slack);
    void eliminate(Variable variable);
    void eliminateAllBut(Variable kept);

    std::vector<Bounds> _box;
    std::vector<Affine> _rows; // the inequalities in several variables, each as form >= 0
    bool _empty = false;
    bool _lossy = false; // a row was dropped
};

} // namespace jcl::access
