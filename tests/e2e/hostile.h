#pragma once

#include "tests/e2e/stand_ins.h"

namespace reprofarm::e2e {

// Markup of every format that reprofarm writes, on one line.
inline constexpr char kMarkup[] =
    "</script></title></pre><script>window.ran=1</script>"
    "<img src=x onerror=window.ran=1> \"' onfocus=window.ran=1 <!-- ]]> &amp; "
    "&{x} ``` | __bold__ ~~gone~~ [a](b) --> $x$";

// An escape sequence, a C1 control, a right-to-left override, a bell and a byte
// that is no UTF-8; and how reports spell them.
// NOLINTNEXTLINE(misc-misleading-bidirectional)
inline constexpr char kControls[] = "\x1b[2J\xc2\x9b\xe2\x80\xae\a\xff";
inline constexpr char kSpelled[] = R"(\x1b[2J\xc2\x9b\xe2\x80\xae\x07\xff)";

inline constexpr char kHostileName[] =
    "<img src=x onerror=ran=1>\"'|`\x1b[2J.c";

// A campaign with one finding, whose program's name, title, source and output
// all try to be more than text.
class Hostile : public StandIns {
 protected:
  void SetUp() override {
    AddToolchain("gcc", "gcc");
    WriteCompiler("gcc", "gcc (GCC) 12.2.0 <b>banner</b>",
                  "run='cat " + Path("payload").string() + "'");
    AddCpu("cpu");
    Write("payload", absl::StrCat(kMarkup, "\n```\n# heading\n````\n",
                                  kControls, std::string(1, '\0'), "end\n"));
    WriteSource(kHostileName,
                absl::StrCat("// farm-title: ", kMarkup,
                             "\n// farm-spec: ", kMarkup, kControls, "\n"));
    ASSERT_THAT(RunAll(), Exits(1));
  }
};

}  // namespace reprofarm::e2e
