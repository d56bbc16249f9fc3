// The kernel's value, for both devices. It is plain scalar code with no branch on the data, so that a CPU's
// compiler turns loops over it into vector instructions.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "kernels/operands.h"
#include "kernels/svm/kernel.h"

namespace brood::svm {

// By value: device code cannot refer to a host constant, as std::min would.
template <class T>
BROOD_SHARED T lesser(T a, T b) {
  return a < b ? a : b;
}
template <class T>
BROOD_SHARED T greater(T a, T b) {
  return a > b ? a : b;
}

/// The terms of exp's series from x^Term / Term! on, over x^Term.
template <int Term, int Last, class Real>
BROOD_SHARED Real exponential_series(Real x, double coefficient = 1) {
  if constexpr (Term == Last) {
    return static_cast<Real>(coefficient);
  } else {
    return static_cast<Real>(coefficient) +
           x * exponential_series<Term + 1, Last>(x, coefficient / (Term + 1));
  }
}

/// exp(x) for x ≤ 0, to about the last bit, and 0 where that would be denormal.
template <class Real>
BROOD_SHARED Real decay(Real x) {
  constexpr bool single = std::is_same_v<Real, float>;
  using Bits = std::conditional_t<single, std::uint32_t, std::uint64_t>;
  constexpr int fraction_bits = std::numeric_limits<Real>::digits - 1;
  constexpr Real least = single ? -86 : -707;
  // Adding this rounds to an integer, and leaves it in the low bits.
  constexpr auto rounder = static_cast<Real>(Bits{3} << (fraction_bits - 1));
  constexpr auto log2_e = static_cast<Real>(1.4426950408889634);
  constexpr Real ln2_head = 355.0 / 512;  // so short that its multiples are exact
  constexpr auto ln2_tail = static_cast<Real>(-2.1219444005469058e-4);

  const Real rounded = x * log2_e + rounder;
  const Real halvings = rounded - rounder;
  const Real rest = x - halvings * ln2_head - halvings * ln2_tail;
  const Real series = exponential_series<0, (single ? 7 : 12)>(rest);
  const Bits value = std::bit_cast<Bits>(series) + (std::bit_cast<Bits>(rounded) << fraction_bits);
  return std::bit_cast<Real>(value & -static_cast<Bits>(x > least));
}

/// The distance is taken in double, since its terms cancel. Rounding may still leave it just below zero.
template <class Real>
BROOD_SHARED Real radial_part(const Kernel& kernel, double product, double norms) {
  return decay(-std::abs(static_cast<Real>(kernel.gamma * (norms - 2 * product))));
}

BROOD_SHARED double polynomial_part(const Kernel& kernel, double product) {
  const double base = kernel.scale * product + kernel.offset;
  const double square = base * base;
  return ((kernel.degree & 1) != 0 ? base : 1) * ((kernel.degree & 2) != 0 ? square : 1) *
         ((kernel.degree & 4) != 0 ? square * square : 1);
}

template <class Real>
BROOD_SHARED Real mixture(const Kernel& kernel, double product, double norms) {
  return static_cast<Real>(kernel.mix * radial_part<Real>(kernel, product, norms) +
                           (1 - kernel.mix) * polynomial_part(kernel, product));
}

/// From u·v and u·u + v·v.
template <class Real>
BROOD_SHARED Real kernel_value(const Kernel& kernel, double product, double norms) {
  return kernel.mix == 1 ? radial_part<Real>(kernel, product, norms) : mixture<Real>(kernel, product, norms);
}

}  // namespace brood::svm
