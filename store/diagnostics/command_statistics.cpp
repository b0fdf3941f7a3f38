#include "store/diagnostics/command_statistics.h"

#include "store/commands/catalog.h"

namespace mayfly::store {

CommandStatistics::CommandStatistics(std::size_t cores) {
  std::vector<Row> rows;
  const auto add = [&](const CatalogEntry& entry) {
    places_[place_of(entry.command)] = {entry.command, rows.size()};
    rows.emplace_back().command = entry.command;
  };
  for (const CatalogEntry& entry : catalog()) {
    add(entry);
    for (const CatalogEntry& child : entry.subcommands) add(child);
  }
  rows_.assign(cores, rows);
}

std::vector<CommandFigures> CommandStatistics::since_reset() const {
  std::vector<CommandFigures> figures = sums();
  for (std::size_t i = 0; i < baseline_.size(); ++i) {
    figures[i].time -= baseline_[i].time;
    figures[i].rejected -= baseline_[i].rejected;
    figures[i].failed -= baseline_[i].failed;
  }
  return used(std::move(figures));
}

std::vector<CommandFigures> CommandStatistics::sums() const {
  std::vector<CommandFigures> sums(rows_.front().size());
  for (const std::vector<Row>& rows : rows_) {
    for (std::size_t i = 0; i < rows.size(); ++i) {
      sums[i].command = rows[i].command;
      sums[i].time += rows[i].time;
      sums[i].rejected += rows[i].rejected;
      sums[i].failed += rows[i].failed;
    }
  }
  return sums;
}

std::vector<CommandFigures> CommandStatistics::used(std::vector<CommandFigures> figures) {
  std::erase_if(figures, [](const CommandFigures& each) {
    return each.time.count() + each.rejected + each.failed == 0;
  });
  return figures;
}

}  // namespace mayfly::store
