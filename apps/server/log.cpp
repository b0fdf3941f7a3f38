#include "apps/server/log.h"

#include <spdlog/sinks/base_sink.h>
#include <spdlog/spdlog.h>

#include <fstream>
#include <mutex>

namespace mayfly::server {
namespace {

/// Opens the file anew for each line, as Redis does, so that rotating it takes no signal.
class ReopeningSink final : public spdlog::sinks::base_sink<std::mutex> {
 public:
  explicit ReopeningSink(std::string path) : path_(std::move(path)), file_(path_, std::ios::app) {
    if (file_) return;
    const std::string cause = std::generic_category().message(errno);
    throw std::runtime_error(fmt::format("cannot open the logfile {}: {}", path_, cause));
  }

 private:
  void sink_it_(const spdlog::details::log_msg& message) override {
    // With no descriptor to spare, the file that is open must do.
    if (std::ofstream fresh{path_, std::ios::app}) file_ = std::move(fresh);
    spdlog::memory_buf_t line;
    formatter_->format(message, line);
    file_ << std::string_view(line.data(), line.size()) << std::flush;
  }
  void flush_() override { file_.flush(); }

  std::string path_;
  std::ofstream file_;
};

}  // namespace

void open_log(const store::Settings& settings) {
  if (!settings.logfile.empty()) {
    spdlog::default_logger()->sinks() = {std::make_shared<ReopeningSink>(settings.logfile)};
  }
  spdlog::set_pattern("%Y-%m-%d %H:%M:%S.%e %l: %v");
  apply_log_level(settings.loglevel);
}

void apply_log_level(std::string_view name) {
  using namespace spdlog::level;
  spdlog::set_level(name == "notice"    ? info
                    : name == "warning" ? warn
                    : name == "nothing" ? off
                                        : debug);
}

}  // namespace mayfly::server
