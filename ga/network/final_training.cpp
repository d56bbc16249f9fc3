#include "ga/network/final_training.h"

#include <fmt/format.h>

#include "engine/model_file.h"
#include "engine/onnx/network_export.h"
#include "ga/network/deadline.h"
#include "ga/network/preparation.h"
#include "ga/network/resident_data.h"
#include "kernels/errors.h"

namespace brood {
namespace {

std::shared_ptr<const ImageSet> final_images(const Settings& settings, const DataSet& data) {
  if (settings.split.train_limit == 0) return data.training;
  const Split split = split_stratified(data.training->labels, data.classes(), settings.final_split());
  return std::make_shared<const ImageSet>(subset(*data.training, split.training));
}

bool fits(const TrainingTask& task, const ResidentData& resident, const Target& target) try {
  return compile_training(task, resident.data(), target).arena_bytes <= resident.free_bytes();
} catch (const OutOfMemory&) {
  return false;
}

}  // namespace

TrainingTask final_task(const std::string& genome, const Settings& settings, const Problem& problem,
                        const ResidentData& resident, const Target& target) {
  TrainingTask task{.architecture = parse_architecture(genome), .seed = settings.seed};
  task.recipe =
      settings.final_recipe(final_epochs(settings, problem, work_per_image(task.architecture, problem)),
                            resident.data().training.count, problem.image);
  while (task.recipe.batch / 2 >= settings.batch.least && !fits(task, resident, target))
    task.recipe.batch /= 2;
  return task;
}

FinalResult train_final(const std::string& genome, const RunContext& run) {
  const auto& [settings, data, hardware, store, clock, reporter] = run;
  Device& device = hardware.first();
  const Target target = device.target(Sharing::alone);
  const ResidentData resident(device, data.classes(), final_images(settings, data), data.test,
                              settings.balanced);
  const Problem problem = problem_of(settings, data, hardware);
  const TrainingTask task = final_task(genome, settings, problem, resident, target);
  const Program program = compile_training(task, resident.data(), target);
  if (program.arena_bytes > resident.free_bytes()) {
    throw OutOfMemory(
        fmt::format("{} is too large: it needs {} bytes of memory and {} are available; lower --batch",
                    genome, program.arena_bytes, resident.free_bytes()));
  }

  reporter.note(fmt::format("training {} on {} images; epochs: {:.3g}{}", genome,
                            resident.data().training.count, task.recipe.epochs,
                            settings.time_budget > 0 ? ", or as the time allows" : ""));
  TrainingControl control;
  control.keep_weights = true;
  // An extended run has lost its budget, and must not go on from steps that the clock paced.
  control.checkpoint = store.checkpoint_folder() / (settings.time_budget > 0 ? "final-paced" : "final");
  control.checkpoint_interval = std::chrono::duration<double>(settings.checkpoint_seconds);
  control.on_progress = [&](double done) { run.reporter.progress("training", done); };
  if (settings.time_budget > 0) {
    const double testing_steps =
        forward_share * (data.test ? data.test->count() : 0) / task.recipe.batch_for(problem.images);
    control.pacer =
        pace_to_deadline(settings.time_budget, testing_steps, !settings.final_epochs, store, clock);
  }
  Outcome outcome = train(*device.make_lane(Sharing::alone), target, task, resident.data(), control);
  if (outcome.status != Status::ok) {
    throw std::runtime_error(fmt::format("the training of {} has status {}: {}", genome,
                                         to_string(outcome.status), outcome.reason));
  }

  // The result is stored last, so a run that is killed before that writes both files again.
  const Model model{task.architecture, data.training->shape, data.class_names, resident.data().normalisation,
                    std::move(outcome.weights)};
  write_model(store.model_path(), model);
  write_onnx(store.onnx_path(), model);
  FinalResult result{.genome = genome,
                     .parameters = program.trainable_parameters(),
                     .flops = program.flops(),
                     .curve = outcome.curve};
  if (data.test) {
    result.test_accuracy = outcome.accuracies.front();
    result.confusion = confusion_of(data.test->labels, outcome.predictions.front());
    result.mistakes = sample_mistakes(*data.test, outcome.predictions.front());
  }
  clock.charge("final training");
  store.set_result(result);
  return result;
}

}  // namespace brood
