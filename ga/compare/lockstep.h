#pragma once

#include <functional>

namespace brood {

/// Returns once the next `serve` has ended. It throws if the work was given up; let that pass.
using AwaitService = std::function<void()>;

/// Runs `task` for each index, in a thread of its own. Whenever all have ended or are waiting, `serve` runs
/// on the caller's thread. If anything throws, the rest is given up and the error is thrown here.
void run_in_lockstep(int tasks, const std::function<void(int index, const AwaitService&)>& task,
                     const std::function<void()>& serve);

}  // namespace brood
