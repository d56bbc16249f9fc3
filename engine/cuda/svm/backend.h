#pragma once

#include <memory>

#include "engine/svm/backend.h"
#include "kernels/cuda/runtime.h"

namespace brood::svm {

std::shared_ptr<Backend> make_cuda_backend(int card, const cuda::Hardware& hardware);

}  // namespace brood::svm
