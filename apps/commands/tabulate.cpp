#include <set>

#include "apps/input/options.h"
#include "apps/output/replay_output.h"

namespace brood {
namespace {

void run(const Arguments& arguments) {
  const NewTabulation request{.folder = arguments.text("--out"),
                              .data = arguments.text("DATA"),
                              .settings = given_settings(arguments),
                              .note = arguments.has("--note") ? arguments.text("--note") : "",
                              .device_names = arguments.text("--device")};
  const Hardware hardware = given_hardware(arguments);
  report_tabulation(arguments, request.folder,
                    [&](Reporter& reporter) { return start_tabulation(request, hardware, reporter); });
}

}  // namespace

Command tabulate_command() {
  std::vector<Option> options =
      with_settings({data_option(),
                     out_option(),
                     {"--note", "TEXT", "a line for the table's header, such as the data's credit [none]"},
                     device_option(),
                     lanes_option()},
                    {Topic::general, Topic::space, Topic::training, Topic::evaluation});
  const std::set<std::string> for_searches{"--population", "--start-from", "--designs"};
  std::erase_if(options, [&](const Option& option) { return for_searches.contains(option.name); });
  return {"tabulate", "Train every genome of a small space once, for searches to look up",
          "brood tabulate fashion-mnist --units C8/16x1,Pmax --length 1..5 --epochs 0.1 --out runs/table",
          options, run};
}

}  // namespace brood
