#include "net/http/page_files.h"

// Has the assembler copy in a file, and ends it with a zero byte.
#define MAYFLY_EMBED(name, path)                         \
  asm(".pushsection .rodata\n" #name ": .incbin \"" path \
      "\"\n.byte 0\n"                                    \
      ".popsection");                                    \
  extern "C" __attribute__((visibility("hidden")))       \
  const char name[]  // NOLINT(bugprone-macro-parentheses)

asm("/* " MAYFLY_PAGE_HASH " */");
MAYFLY_EMBED(mayfly_index_html, MAYFLY_PAGE "/index.html");
MAYFLY_EMBED(mayfly_page_css, MAYFLY_PAGE "/page.css");
MAYFLY_EMBED(mayfly_icon_svg, MAYFLY_PAGE "/icon.svg");
MAYFLY_EMBED(mayfly_page_js, MAYFLY_PAGE "/page.js");
MAYFLY_EMBED(mayfly_charts_js, MAYFLY_PAGE "/charts.js");
MAYFLY_EMBED(mayfly_forecast_js, MAYFLY_PAGE "/forecast.js");
MAYFLY_EMBED(mayfly_panels_js, MAYFLY_PAGE "/panels.js");
MAYFLY_EMBED(mayfly_text_js, MAYFLY_PAGE "/text.js");
MAYFLY_EMBED(mayfly_chart_library, MAYFLY_CHART_LIBRARY);

namespace mayfly::net::http {

std::optional<PageFile> page_file_at(std::string_view path) {
  constexpr std::string_view script = "text/javascript; charset=utf-8";
  static const std::pair<std::string_view, PageFile> files[] = {
      {"/", {"text/html; charset=utf-8", mayfly_index_html}},
      {"/page.css", {"text/css; charset=utf-8", mayfly_page_css}},
      {"/icon.svg", {"image/svg+xml", mayfly_icon_svg}},
      {"/page.js", {script, mayfly_page_js}},
      {"/charts.js", {script, mayfly_charts_js}},
      {"/forecast.js", {script, mayfly_forecast_js}},
      {"/panels.js", {script, mayfly_panels_js}},
      {"/text.js", {script, mayfly_text_js}},
      {"/chart-library.js", {script, mayfly_chart_library}},
  };
  for (const auto& [name, file] : files) {
    if (name == path) return file;
  }
  return std::nullopt;
}

}  // namespace mayfly::net::http
