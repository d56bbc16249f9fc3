// The chromosome of a support vector machine, and the settings that it stands for: see docs/svm.md.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "engine/svm/model.h"

namespace brood {

struct Interval {
  double least = 0;
  double most = 0;
};

enum class KernelFamily : std::uint8_t { radial, polynomial, mixed };

struct GeneOptions {
  KernelFamily kernel = KernelFamily::mixed;
  Interval cost;
  Interval gamma;
  int bits = 16;  ///< of C, gamma and p
  bool logarithmic = false;
  bool gray = false;
  bool relative = false;  ///< gamma and u·v are divided by the total variance of the features in use
  bool feature_genes = false;
  bool rate_gene = false;  ///< for self-adaptive mutation
};

/// A column of the table that gives features. One feature gene switches all of them.
struct FeatureGroup {
  int features = 1;
  double variance = 1;  ///< summed over them
};

/// For people: "C 10, gamma 0.25".
std::string kernel_text(const svm::Setting& setting);

using Bits = std::vector<std::uint8_t>;

/// A genome's text is each gene's letter and number, such as C29598-G62867-P44730-D0-R1, then F and the
/// feature bits, then Q and the rate gene. Genes that the options leave without effect are absent.
class SvmSpace {
 public:
  static constexpr int rate_bits = 16;

  SvmSpace(GeneOptions options, std::vector<FeatureGroup> groups);

  const std::vector<FeatureGroup>& groups() const { return groups_; }
  /// Of the chromosome, the rate gene included.
  int length() const { return setting_bits_ + (options_.rate_gene ? rate_bits : 0); }
  /// The leading bits, which decide the setting.
  int setting_bits() const { return setting_bits_; }

  std::string text(const Bits& bits) const;
  /// Throws BadInput if it is not a genome of this space.
  Bits bits(std::string_view genome) const;
  /// With no feature bit set, all features are used.
  svm::Setting decode(std::string_view genome) const;

  /// The rate gene spans 1 / `setting_bits` to 1/2.
  double rate(const Bits& bits) const;
  void set_rate(Bits& bits, double rate) const;

  /// The genome nearest to these shares of the ranges of C and gamma, with p = 1 where that is a gene, degree
  /// 2, r = 1 and all features.
  std::string at(double cost_share, double gamma_share) const;

 private:
  struct Gene {
    char letter;
    int first;
    int bits;
  };

  const Gene* find(char letter) const;
  double share(const Bits& bits, char letter) const;
  void set_share(Bits& bits, char letter, double share) const;

  GeneOptions options_;
  std::vector<FeatureGroup> groups_;
  std::vector<Gene> genes_;
  int setting_bits_ = 0;
};

}  // namespace brood
