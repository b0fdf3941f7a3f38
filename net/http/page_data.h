#pragma once

#include <string>

#include "actors/lookout.h"

namespace mayfly::net::http {

/// All that the page shows, as the JSON that page/state.d.ts describes.
/// `tail` is null if there was no room for the page's filter.
std::string page_data(actors::Lookout& lookout, const actors::TailLog* tail);

}  // namespace mayfly::net::http
