#include "ga/svm/space.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "ga/settings/values.h"

namespace brood {
namespace {

/// The first bit is the most significant.
int number_in(std::span<const std::uint8_t> bits) {
  int number = 0;
  for (const std::uint8_t bit : bits) number = 2 * number + bit;
  return number;
}

void write_number(std::span<std::uint8_t> bits, int number) {
  for (std::size_t place = bits.size(); place-- > 0; number /= 2) bits[place] = number % 2;
}

int largest(int bits) { return (1 << bits) - 1; }

double within(Interval range, double share, bool logarithmic) {
  if (logarithmic) return range.least * std::pow(range.most / range.least, share);
  return range.least + share * (range.most - range.least);
}

}  // namespace

SvmSpace::SvmSpace(GeneOptions options, std::vector<FeatureGroup> groups)
    : options_(options), groups_(std::move(groups)) {
  const auto add = [&](bool wanted, char letter, int bits) {
    if (!wanted) return;
    genes_.push_back({letter, setting_bits_, bits});
    if (letter != 'Q') setting_bits_ += bits;
  };
  add(true, 'C', options.bits);
  add(options.kernel != KernelFamily::polynomial, 'G', options.bits);
  add(options.kernel == KernelFamily::mixed, 'P', options.bits);
  add(options.kernel != KernelFamily::radial, 'D', 2);
  add(options.kernel != KernelFamily::radial, 'R', 1);
  add(options.feature_genes, 'F', static_cast<int>(groups_.size()));
  add(options.rate_gene, 'Q', rate_bits);
}

const SvmSpace::Gene* SvmSpace::find(char letter) const {
  const auto found = std::ranges::find(genes_, letter, &Gene::letter);
  return found == genes_.end() ? nullptr : &*found;
}

std::string SvmSpace::text(const Bits& bits) const {
  std::string text;
  for (const Gene& gene : genes_) {
    const auto own = std::span(bits).subspan(gene.first, gene.bits);
    text += fmt::format(
        "{}{}{}", text.empty() ? "" : "-", gene.letter,
        gene.letter == 'F' ? fmt::format("{}", fmt::join(own, "")) : std::to_string(number_in(own)));
  }
  return text;
}

Bits SvmSpace::bits(std::string_view genome) const {
  const std::vector<std::string_view> parts = split_text(genome, "-");
  Bits bits(length());
  for (std::size_t index = 0; index < std::min(parts.size(), genes_.size()); ++index) {
    const Gene& gene = genes_[index];
    const auto own = std::span(bits).subspan(gene.first, gene.bits);
    const std::string_view digits = parts[index].substr(parts[index].empty() ? 0 : 1);
    if (gene.letter == 'F') {
      std::ranges::transform(digits.substr(0, own.size()), own.begin(),
                             [](char digit) { return digit == '1'; });
    } else {
      write_number(own, parse_int(digits, 0, largest(gene.bits)));
    }
  }
  if (text(bits) != genome) throw BadInput(fmt::format("'{:.60}' is not a genome of this search", genome));
  return bits;
}

double SvmSpace::share(const Bits& bits, char letter) const {
  const Gene& gene = *find(letter);
  const int code = number_in(std::span(bits).subspan(gene.first, gene.bits));
  int number = code;
  for (int shift = 1; options_.gray && shift < gene.bits; ++shift) number ^= code >> shift;
  return static_cast<double>(number) / largest(gene.bits);
}

void SvmSpace::set_share(Bits& bits, char letter, double share) const {
  const Gene* gene = find(letter);
  if (gene == nullptr) return;
  const auto number = static_cast<int>(std::lround(std::clamp(share, 0.0, 1.0) * largest(gene->bits)));
  write_number(std::span(bits).subspan(gene->first, gene->bits),
               options_.gray ? number ^ (number >> 1) : number);
}

svm::Setting SvmSpace::decode(std::string_view genome) const {
  const Bits genes = bits(genome);
  Bits used(groups_.size(), 1);
  if (const Gene* switches = find('F'))
    std::copy_n(genes.begin() + switches->first, used.size(), used.begin());
  if (std::ranges::count(used, 1) == 0) std::ranges::fill(used, 1);

  svm::Setting setting{.cost = within(options_.cost, share(genes, 'C'), options_.logarithmic)};
  double variance = 0;
  for (std::size_t group = 0; group < groups_.size(); ++group) {
    setting.mask.insert(setting.mask.end(), groups_[group].features, used[group]);
    variance += used[group] * groups_[group].variance;
  }
  if (std::ranges::count(used, 0) == 0) setting.mask.clear();
  const double unit = options_.relative && variance > 0 ? 1 / variance : 1;

  // What has no effect keeps its default, so that equal kernels are equal settings.
  svm::Kernel& kernel = setting.kernel;
  kernel.mix =
      find('P') != nullptr ? share(genes, 'P') : static_cast<double>(options_.kernel == KernelFamily::radial);
  if (kernel.mix > 0) kernel.gamma = unit * within(options_.gamma, share(genes, 'G'), options_.logarithmic);
  if (kernel.mix < 1) {
    kernel.degree = 2 + static_cast<int>(std::lround(3 * share(genes, 'D')));
    kernel.offset = share(genes, 'R');
    kernel.scale = unit;
  }
  return setting;
}

double SvmSpace::rate(const Bits& bits) const {
  return within({1.0 / setting_bits_, 0.5}, share(bits, 'Q'), false);
}

void SvmSpace::set_rate(Bits& bits, double rate) const {
  const double least = 1.0 / setting_bits_;
  set_share(bits, 'Q', (rate - least) / (0.5 - least));
}

std::string SvmSpace::at(double cost_share, double gamma_share) const {
  Bits bits(length(), 1);
  for (const auto& [letter, share] :
       {std::pair{'C', cost_share}, {'G', gamma_share}, {'P', 1.0}, {'D', 0.0}, {'Q', 0.0}})
    set_share(bits, letter, share);
  return text(bits);
}

std::string kernel_text(const svm::Setting& setting) {
  const svm::Kernel& kernel = setting.kernel;
  std::string text = fmt::format("C {:.4g}", setting.cost);
  if (kernel.mix > 0) text += fmt::format(", gamma {:.4g}", kernel.gamma);
  if (kernel.mix < 1)
    text += fmt::format(", p {:.3g}, degree {}, r {}", kernel.mix, kernel.degree, kernel.offset);
  if (!setting.mask.empty()) text += fmt::format(", {} features", std::ranges::count(setting.mask, 1));
  return text;
}

}  // namespace brood
