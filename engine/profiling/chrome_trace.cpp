#include <cxxabi.h>
#include <fmt/format.h>

#include <cstdlib>
#include <map>
#include <memory>

#include "engine/json.h"
#include "engine/profiling/timeline.h"

namespace brood {
namespace {

/// Demangled, and cut short: a library kernel's name can run to thousands of characters.
std::string readable(std::string name) {
  constexpr std::size_t longest = 160;
  if (name.starts_with("_Z")) {
    const std::unique_ptr<char, void (*)(void*)> plain(
        abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), std::free);
    if (plain) name = plain.get();
  }
  for (const std::string_view noise : {"void ", "brood::", "cuda::", "(anonymous namespace)::"}) {
    for (auto place = name.find(noise); place != std::string::npos; place = name.find(noise))
      name.erase(place, noise.size());
  }
  return name.substr(0, longest);
}

}  // namespace

std::string chrome_trace(std::span<const Activity> activities, const std::string& device_name) {
  std::string text = R"({"displayTimeUnit":"ns","otherData":{"format":1},"traceEvents":[)";
  const auto out = std::back_inserter(text);
  fmt::format_to(out,
                 "\n"
                 R"({{"ph":"M","pid":1,"name":"process_name","args":{{"name":{}}}}})",
                 json_text(device_name));

  struct Thread {
    std::size_t number;
    std::int64_t busy_until;
  };
  std::map<int, Thread> threads;
  std::map<std::string_view, std::string> names;
  const auto microseconds = [](std::int64_t nanoseconds) { return static_cast<double>(nanoseconds) / 1000; };
  for (const Activity& activity : activities) {
    const auto [entry, is_new] =
        threads.try_emplace(activity.lane, Thread{threads.size() + 1, activity.start});
    Thread& thread = entry->second;
    if (is_new) {
      fmt::format_to(out,
                     ",\n"
                     R"({{"ph":"M","pid":1,"tid":{0},"name":"thread_name","args":{{"name":"lane {0}"}}}})",
                     thread.number);
    }
    std::string& name = names[activity.name];
    if (name.empty()) name = json_text(readable(std::string(activity.name)));
    // A kernel may start before the last one of its lane ends, but a thread's slices may not overlap.
    const std::int64_t start = std::max(activity.start, thread.busy_until);
    thread.busy_until = std::max(activity.end, start);
    fmt::format_to(out,
                   ",\n"
                   R"({{"ph":"X","pid":1,"tid":{},"ts":{:.3f},"dur":{:.3f},"name":{}}})",
                   thread.number, microseconds(start - activities.front().start),
                   microseconds(thread.busy_until - start), name);
  }
  return text + "\n]}\n";
}

}  // namespace brood
