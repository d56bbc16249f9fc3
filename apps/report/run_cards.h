// The parts of a report that every kind of run has.
#pragma once

#include <string>
#include <vector>

#include "apps/report/parts/page.h"
#include "ga/store/run_store.h"

namespace brood::report {

/// A page with its title, and with a notice if the run has not ended.
Page begin_page(RunStore& store, bool has_result);

/// The last part of the data's path.
std::string data_name(RunStore& store);

KeyFigure time_figure(RunStore& store);
Card time_card(RunStore& store);

/// The stored settings that differ from their preset.
SettingValues unlike_preset(RunStore& store, const SettingList& list);

/// The command is `brood KIND DATA`, then `options`, then those that every run has. `words` take the place
/// of KIND if any are given, and `more` follows DATA.
Card repeat_card(RunStore& store, SettingValues options, std::vector<std::string> words = {},
                 const std::vector<std::string>& more = {});

}  // namespace brood::report
