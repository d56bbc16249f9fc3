#include "tests/conformance/cases.h"

namespace brood::conformance {

std::ostream& operator<<(std::ostream& stream, const Case& test) {
  return stream << test.genome << " on " << test.batch << " images of " << test.image.channels << 'x'
                << test.image.height << 'x' << test.image.width;
}

std::vector<Case> small_cases() {
  return {
      // name, genome, image, batch, classes, many pixels, Muon
      {"Residual", "R16x2", {3, 8, 8}, 5},
      {"BasicGrey", "B12x2", {1, 7, 9}, 6, 3},
      {"LeadingDense", "D12x2", {3, 9, 5}, 7},
      {"LeadingCap", "D4x2c2-F", {3, 6, 6}, 9, 2},
      {"DenseAfterDense", "D4x2-D8x1-D4x1c12", {1, 6, 7}, 7},
      {"DenseAfterResidual", "R24x1-D8x1-B16x1-D4x1c8", {3, 6, 6}, 9},
      {"ProjectionAfterDense", "D4x2-R16x1-F", {3, 5, 7}, 8, 17},
      {"IdentityAfterPaddedDense", "R16x1-D12x2-R40x1", {3, 6, 6}, 8},
      {"IdentityAfterPackedDense", "B8x1-D8x1-B16x1", {3, 7, 5}, 8},
      {"PoolsOfOddSides", "B8x1-Pmax-D4x2-Pavg-R8x1", {3, 15, 13}, 9},
      {"PoolsBeforeDenseAndFlatten", "D4x1-Pavg-D4x1c4-Pmax-F", {3, 11, 14}, 6, 100},
      {"PoolAfterPool", "R8x1-Pavg-Pmax-B8x1-Pavg", {4, 16, 17}, 5},
      {"Wide", "B64x1-D32x1-R72x1", {3, 5, 5}, 6},
      {"LongRows", "B8x1-D4x1", {1, 2, 150}, 2},
      {"ManySmallImages", "B32x1-Pmax-D8x1", {2, 2, 3}, 131},
      {"BatchOfOne", "R8x1-Pmax-D4x1-B8x1", {3, 13, 11}, 1},
      {"PooledToOnePixel", "B8x1-Pmax-Pavg-D4x1-B8x1-F", {3, 5, 4}, 11},
      {"OneValuePerChannel", "B8x1-Pmax-Pmax-B8x1", {1, 4, 4}, 1},
      {"Plain", "C12x2-Pmax-C8x1-D4x1-C8x3", {3, 8, 7}, 5},
      {"StemOfOddSides", "S2-B8x1", {3, 9, 7}, 5},
      {"StemBeforeDense", "S3-D4x1-F", {4, 10, 9}, 6},
      {"MuonOfMixedShapes", "C12x1-R72x1-D4x2-B8x1", {3, 4, 4}, 6, 10, false, true},
      {"WholePlain", "S2-C16x2-Pavg-C16x1", {3, 48, 48}, 8, 2, true, true},
      {"WholeResidual", "R16x1-Pavg-B16x1", {3, 24, 24}, 8, 2, true},
      {"WholeDense", "B16x1-Pmax-D8x2c8", {3, 24, 24}, 8, 2, true},
      {"WholeFlattened", "D8x1-Pavg-B16x1-Pavg-F", {3, 24, 24}, 8, 2, true},
  };
}

std::vector<Case> large_cases() {
  return {
      {"SmallAtFullBatch", "D16x1-Pavg-D12x2c16-Pmax-R32x1-Pavg-B64x1", {3, 32, 32}, 128},
      {"Narrow", "B16x1-D8x1-R32x1-B32x1-Pmax-F", {3, 32, 32}, 48},
      {"Width64", "R64x1-B64x1-Pmax-R64x1-Pavg-Pmax-Pavg-B64x1", {3, 32, 32}, 40},
      {"Width128", "R128x1-Pavg-B128x1-Pmax-Pmax-R128x1-F", {3, 32, 32}, 24, 100},
      {"Width256", "B16x1-Pmax-R256x1-Pavg-B256x1-Pmax-R128x1", {3, 32, 32}, 32},
      {"DenseOnHundredsOfChannels", "B16x1-Pavg-R256x1-D24x1-D32x2-Pmax-D40x2-D20x2c64", {3, 32, 32}, 32},
      {"DenseAtFullSize", "D40x1-D32x1-D24x1c64-D12x1-Pmax", {3, 32, 32}, 32},
      {"GreyAndOdd", "B32x1-Pmax-D20x2-Pmax-R72x1-Pavg-D12x2c64", {1, 28, 28}, 77},
      {"MuonAfterAStem", "S4-C64x1-Pmax-B256x1-C136x1", {3, 64, 64}, 16, 10, false, true},
      {"PlainAfterASmallStem", "S2-C48x2-Pmax-C96x2-Pmax-C192x1", {3, 32, 32}, 48, 10, false, true},
      {"WholeResidual", "R64x1-Pavg-B64x1", {3, 32, 32}, 32, 2, true},
      {"WholeDense", "B32x1-Pmax-D24x2c16", {3, 32, 32}, 32, 2, true},
  };
}

}  // namespace brood::conformance
