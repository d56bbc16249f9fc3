#include "ga/statistics/distributions.h"

#include <algorithm>
#include <boost/math/distributions/fisher_f.hpp>
#include <boost/math/distributions/normal.hpp>
#include <boost/math/distributions/students_t.hpp>

namespace brood {
namespace {

template <class Distribution>
double two_sided(const Distribution& distribution, double value) {
  return std::min(1.0, 2 * std::min(cdf(distribution, value), cdf(complement(distribution, value))));
}

}  // namespace

double normal_p_value(double z) { return two_sided(boost::math::normal(), z); }

double student_p_value(double t, double degrees) { return two_sided(boost::math::students_t(degrees), t); }

double fisher_p_value(double ratio, double numerator_degrees, double denominator_degrees) {
  return two_sided(boost::math::fisher_f(numerator_degrees, denominator_degrees), ratio);
}

double student_quantile(double probability, double degrees) {
  return quantile(boost::math::students_t(degrees), probability);
}

}  // namespace brood
