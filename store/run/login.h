#pragma once

#include <span>

#include "store/command.h"
#include "store/run/session.h"

namespace mayfly::store {

inline constexpr std::string_view login_required = "NOAUTH Authentication required.";

/// Whether it has yet to give the password. If there is none, it is logged in from now on.
inline bool must_log_in(Session& session, const Password& password) {
  if (session.logged_in) [[likely]]
    return false;
  session.logged_in = !password.is_set();
  return !session.logged_in;
}

/// Refuses all but the commands that need no login, without saying which others exist.
void check_before_login(Args args);

/// Replaces any argument that is the password, so that an error can quote the rest.
void hide_password(const Password& password, std::span<std::string_view> args);

}  // namespace mayfly::store
