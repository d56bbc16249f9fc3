#include "kernels/cuda/hardware/cublas.h"

#include <gtest/gtest.h>

namespace brood::cuda {
namespace {

TEST(Cublas, LoadsWithEveryFunctionAndNeedsNoCardForThat) {
  int major = 0;
  ASSERT_EQ(cublas().property(MAJOR_VERSION, &major), CUBLAS_STATUS_SUCCESS);
  EXPECT_EQ(major, CUBLAS_VER_MAJOR);
  EXPECT_EQ(cublas().set_stream(nullptr, nullptr), CUBLAS_STATUS_NOT_INITIALIZED);
}

TEST(Cublas, AMissingLibraryOrFunctionIsAnError) {
  EXPECT_THROW(SharedLibrary("cublas", 1), Unsupported);
  EXPECT_THROW(cublas().find<void()>("absent"), Unsupported);
}

}  // namespace
}  // namespace brood::cuda
