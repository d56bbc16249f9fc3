#include "apps/report/run_cards.h"

#include "apps/report/parts/wording.h"

namespace brood::report {
namespace {

namespace fs = std::filesystem;

/// Absolute, and with no slash at the end.
fs::path tidy(const fs::path& path) {
  const fs::path normal = fs::absolute(path).lexically_normal();
  return normal.has_filename() ? normal : normal.parent_path();
}

}  // namespace

Page begin_page(RunStore& store, bool has_result) {
  const fs::path folder = tidy(store.folder());
  Page page{.title = fmt::format("{} · {}", store.fact("kind"), folder.filename().string())};
  if (!has_result || fs::exists(store.checkpoint_folder())) {
    page.lead = html(
        "<p class='notice'>This run has not finished{}. If it was stopped, <code>{}</code> goes on with "
        "it.</p>",
        has_result ? ", and the result shown is from before it was extended" : "",
        shell_line({"brood", "resume", folder.string()}));
  }
  return page;
}

std::string data_name(RunStore& store) { return shortened(tidy(store.fact("data")).filename().string(), 48); }

KeyFigure time_figure(RunStore& store) {
  return {"Time", elapsed_text(store.seconds()), "on " + store.fact("device_model")};
}

Card time_card(RunStore& store) {
  const double total = store.seconds();
  std::vector<Bar> rows;
  for (const auto& [phase, seconds] : store.phases()) {
    rows.push_back(
        {phase, seconds,
         fmt::format("{} · {}", elapsed_text(seconds), percent(total > 0 ? seconds / total : 0, 0))});
  }
  return {"Where the time went",
          fmt::format("{} by the clock, without any work lost to an interruption.", elapsed_text(total)),
          bars(rows)};
}

SettingValues unlike_preset(RunStore& store, const SettingList& list) {
  SettingValues values = store.settings();
  const SettingValues preset = list.with_preset({}, values.at("preset"));
  std::erase_if(values, [&](const auto& value) { return preset.at(value.first) == value.second; });
  return values;
}

Card repeat_card(RunStore& store, SettingValues options, std::vector<std::string> words,
                 const std::vector<std::string>& more) {
  const SettingValues settings = store.settings();
  // The default preset depends on the device, so it is always named.
  for (const char* name : {"preset", "seed"}) options[name] = settings.at(name);
  options["device"] = store.fact("device");
  options["out"] = tidy(store.folder()).string() + "-again";
  if (words.empty()) words = {store.fact("kind")};
  words.insert(words.begin(), "brood");
  words.push_back(store.fact("data"));
  words.insert(words.end(), more.begin(), more.end());
  Markup command = plain(shell_line(words));
  for (const auto& [name, value] : options) {
    if (!value.empty()) command += html(" <span>{}</span>", shell_line({"--" + name, value}));
  }

  std::vector<std::vector<Markup>> rows;
  rows.reserve(settings.size());
  for (const auto& [name, value] : settings) rows.push_back({plain(name), html("<code>{}</code>", value)});
  return {
      "Repeat this run",
      fmt::format("It began with brood {} on {}.{}", store.fact("version.brood"), store.fact("device_model"),
                  options.contains("time-budget") || options.contains("max-latency")
                      ? " It was planned by the clock, so a repeat may differ."
                      : ""),
      html("<pre>{}</pre>{}", command, folded("Every setting", table({{}, {}}, rows))), Span::full};
}

}  // namespace brood::report
