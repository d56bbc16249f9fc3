// A short search through brood's library. Usage: search DATA FOLDER
#include <apps/report/report.h>
#include <ga/network/run.h>

#include <iostream>

struct Printer : brood::Reporter {
  void note(std::string_view line) override { std::cerr << line << '\n'; }
};

int main(int argc, char** argv) try {
  if (argc != 3) throw std::invalid_argument("usage: search DATA FOLDER");

  // The settings are those of `brood search --help`, without the dashes.
  const brood::NewRun request{.folder = argv[2],
                              .data = argv[1],
                              .settings = {{"generations", "2"}, {"epochs", "1"}, {"final-epochs", "2"}},
                              .device_names = "auto"};
  const brood::Hardware hardware = brood::open_hardware(request.device_names, /*lanes=*/0);
  Printer printer;
  const brood::RunResult result = brood::start_run(request, hardware, printer);

  std::cout << "genome: " << result.winner.genome << '\n';
  if (result.winner.test_accuracy) std::cout << "test accuracy: " << *result.winner.test_accuracy << '\n';
  std::cout << "model: " << result.model.string() << '\n';
  std::cout << "report: " << brood::write_report(request.folder).string() << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
