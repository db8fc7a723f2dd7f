#include "programs/validation_suite.h"

#include <algorithm>

#include "absl/strings/ascii.h"

namespace reprofarm {
namespace {

constexpr int kSkipStatus = 101;

bool PrintsResultLines(const SourcePtr& source) {
  static const RE2 kResult(R"(\[[A-Z]+_RESULT[: ])", BytePatterns());
  return RE2::PartialMatch(source->content, kResult);
}

}  // namespace

void ReadValidationSuite(const std::vector<SourcePtr>& files, Draft& draft) {
  const auto header = std::ranges::find_if(files, [&](const SourcePtr& file) {
    return file != draft.main && PrintsResultLines(file);
  });
  if (header == files.end()) return;
  v1::Program& program = draft.program;
  const fs::path& path = draft.main->path;
  program.mutable_oracle()->add_skip_exits(kSkipStatus);

  // The Fortran module says "on the host" until a probe tells it otherwise.
  static const RE2 kProbe(
      R"(_test_(?:and_set_)?(?:offloading|shared_environment))",
      BytePatterns());
  if (LanguageOf(path) == "fortran" &&
      !RE2::PartialMatch(draft.main->text.code, kProbe)) {
    program.mutable_oracle()->set_ignore_location(true);
  }

  static const RE2 kVariable(R"(test_([a-zA-Z]\w*)_env_([^.]+)\.\w+)",
                             BytePatterns());
  if (std::string name, value;
      RE2::FullMatch(path.filename().native(), kVariable, &name, &value)) {
    SetVariable(absl::AsciiStrToUpper(name), value, program);
  }
  // Folders above the suite, such as rocm/6.0, say nothing of OpenMP.
  for (const fs::path& folder :
       path.parent_path().lexically_relative((*header)->path.parent_path())) {
    if (Contains(Strings{"5.0", "5.1", "5.2", "6.0"}, folder.native())) {
      program.set_openmp_version(folder);
    }
  }
}

}  // namespace reprofarm
