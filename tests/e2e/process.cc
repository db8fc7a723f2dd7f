#include "tests/e2e/process.h"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "absl/strings/match.h"
#include "base/frame.h"
#include "base/time.h"

namespace reprofarm::e2e {
namespace {

constexpr Duration kDeadline = 150s;
constexpr Duration kStopPatience = 20s;
constexpr int kNotStarted = 127;

bool Within(Duration limit, const std::function<bool()>& condition) {
  const Instant deadline = Now() + limit;
  for (Duration nap = 1ms; !condition(); nap = std::min(2 * nap, 100ms)) {
    if (Now() >= deadline) return false;
    std::this_thread::sleep_for(nap);
  }
  return true;
}

Fd Create(const std::string& file) {
  return Fd(open(file.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
}

}  // namespace

bool Eventually(const std::function<bool()>& condition) {
  return Within(kDeadline, condition);
}

std::ostream& operator<<(std::ostream& stream, const Result& result) {
  return stream << "exit status " << result.status << "\n--- stdout\n"
                << result.out << "--- stderr\n"
                << result.err;
}

Process::Process(const Strings& argv, const Environment& env,
                 const fs::path& folder, const fs::path& log)
    : out_(log.string() + ".out"), err_(log.string() + ".err") {
  const std::string program = FindProgram(argv[0], env);
  EXPECT_FALSE(program.empty()) << argv[0] << " is not installed";
  const Strings entries = ToEntries(env);
  const auto arguments = Pointers(argv);
  const auto variables = Pointers(entries);
  const Fd in(open("/dev/null", O_RDONLY | O_CLOEXEC));
  const Fd out = Create(out_);
  const Fd err = Create(err_);
  pid_ = fork();
  if (pid_ < 0) status_ = kNotStarted;
  if (pid_ != 0) return;
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  dup2(in.get(), STDIN_FILENO);
  dup2(out.get(), STDOUT_FILENO);
  dup2(err.get(), STDERR_FILENO);
  if (chdir(folder.c_str()) == 0) {
    execve(program.c_str(), arguments.data(), variables.data());
  }
  _exit(kNotStarted);
}

bool Process::Running() {
  if (int raw = 0; !status_ && waitpid(pid_, &raw, WNOHANG) == pid_) {
    status_ = WIFEXITED(raw) ? WEXITSTATUS(raw) : 128 + WTERMSIG(raw);
  }
  return !status_;
}

void Process::Signal(int signal) {
  if (Running()) kill(pid_, signal);
}

Result Process::Peek() const {
  return {.status = status_.value_or(-1),
          .out = ReadFile(out_).value_or(""),
          .err = ReadFile(err_).value_or("")};
}

bool Process::Says(const std::string& text) {
  const auto said = [&] {
    const Result result = Peek();
    return absl::StrContains(result.out, text) ||
           absl::StrContains(result.err, text);
  };
  return Eventually([&] { return !Running() || said(); }) && said();
}

Result Process::Wait() {
  EXPECT_TRUE(Eventually([this] { return !Running(); }))
      << "the command did not end\n"
      << Peek();
  Stop();
  return Peek();
}

void Process::Stop() {
  for (const int signal : {SIGTERM, SIGKILL}) {
    Signal(signal);
    if (Within(kStopPatience, [this] { return !Running(); })) return;
  }
}

}  // namespace reprofarm::e2e
