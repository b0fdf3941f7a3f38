#include "store/run/login.h"

#include "store/arguments.h"

namespace mayfly::store {

void check_before_login(Args args) {
  const Command* const command = command_named(args[0]);
  if (command == nullptr || !command->is(before_login)) refuse(login_required);
}

void hide_password(const Password& password, std::span<std::string_view> args) {
  // No error quotes more.
  constexpr std::size_t most_quoted = 64;
  for (std::string_view& arg : args.first(std::min(args.size(), most_quoted))) {
    if (arg.size() <= Password::longest && password.matches(arg)) arg = "(redacted)";
  }
}

}  // namespace mayfly::store
