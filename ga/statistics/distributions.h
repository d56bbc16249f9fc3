// Boost.Math's distributions, kept to one file because they are slow to compile.
#pragma once

namespace brood {

/// Each is the chance of a value at least this far out, on either side.
double normal_p_value(double z);
double student_p_value(double t, double degrees);
double fisher_p_value(double ratio, double numerator_degrees, double denominator_degrees);

double student_quantile(double probability, double degrees);

}  // namespace brood
