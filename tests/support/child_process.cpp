#include "tests/support/child_process.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "tests/support/waiting.h"

namespace mayfly::test {
namespace {

Words server_command(const std::string& program, Words flags, std::uint16_t port) {
  flags.insert(flags.begin(), {program, "--port", std::to_string(port)});
  return flags;
}

}  // namespace

TemporaryFolder::TemporaryFolder()
    : path_(std::filesystem::temp_directory_path() / "mayfly-test-XXXXXX") {
  if (mkdtemp(path_.data()) == nullptr) {
    throw std::system_error(errno, std::generic_category(), path_);
  }
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

ChildProcess::ChildProcess(const Words& command) {
  std::vector<char*> argv;
  for (const std::string& word : command) argv.push_back(const_cast<char*>(word.c_str()));
  argv.push_back(nullptr);
  const std::string output_path = log_path();

  pid_ = fork();
  if (pid_ < 0) throw std::system_error(errno, std::generic_category(), "fork");
  if (pid_ > 0) return;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const int output = open(output_path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
  dup2(output, STDOUT_FILENO);
  dup2(output, STDERR_FILENO);
  if (chdir(folder().c_str()) == 0) execvp(argv[0], argv.data());
  perror(argv[0]);
  _exit(127);
}

ChildProcess::~ChildProcess() {
  if (!running()) return;
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

std::string ChildProcess::log() const {
  std::ifstream file(log_path());
  return {std::istreambuf_iterator<char>(file), {}};
}

bool ChildProcess::running() {
  int status = 0;
  if (!status_ && waitpid(pid_, &status, WNOHANG) == pid_) {
    status_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  }
  return !status_;
}

int ChildProcess::wait() {
  if (!eventually([this] { return !running(); })) {
    throw std::runtime_error("the program did not end:\n" + log());
  }
  return status_.value();
}

int ChildProcess::stop(int signal) {
  if (running()) kill(pid_, signal);
  return wait();
}

ServerProcess::ServerProcess(const std::string& program, const Words& flags)
    : ServerProcess(program, flags, free_port()) {}

ServerProcess::ServerProcess(const std::string& program, const Words& flags, std::uint16_t port)
    : ChildProcess(server_command(program, flags, port)), port_(port) {
  if (!eventually([this] { return !running() || answers(); }) || !running()) {
    throw std::runtime_error(program + " did not start:\n" + log());
  }
}

bool ServerProcess::answers() const {
  try {
    return !SocketClient(port_).run("PING").starts_with("-LOADING");
  } catch (const std::runtime_error&) {
    return false;
  }
}

}  // namespace mayfly::test
