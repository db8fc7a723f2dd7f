// A generated program, apart from its language. Inventing and shrinking may
// make any model; Evaluate says which are legal, and what they compute.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

namespace reprofarm::generator {

enum class Api : std::uint8_t { kOpenMp, kOpenAcc };
enum class Type : std::uint8_t { kInt, kLong, kFloat, kDouble, kComplex };
enum class Storage : std::uint8_t {
  kLocal,
  // From malloc, or allocatable.
  kHeap,
  // An array between two scalars in a structure.
  kMember,
  // `declare target`, or `declare create`.
  kGlobal,
};

// An index into Case::variables.
using VariableId = int;
inline constexpr VariableId kNone = -1;

struct Variable {
  int Elements() const { return length == 0 ? 1 : length; }

  Type type = Type::kInt;
  Storage storage = Storage::kLocal;
  // 0 for a scalar.
  int length = 0;
  // Element i starts as `start + i % kPeriod`.
  int start = 0;
  bool checked = true;
};
inline constexpr int kPeriod = 7;

// Part of an array; a count of 0 stands for the whole variable.
struct Section {
  int first = 0;
  int count = 0;
};

struct Map {
  enum Kind : std::uint8_t {
    // No clause: the rules of the specification decide.
    kImplicit,
    kToFrom,
    kTo,
    kFrom,
    kAlloc,
    // OpenACC only.
    kPresent,
    kFirstprivate,
  };
  VariableId variable = kNone;
  Kind kind = kToFrom;
  Section section;
};

// `(scale * index + input + constant) % kModulus`, less the parts that are 0.
// The index counts the iterations of a whole loop nest from 0.
struct Expression {
  int scale = 0;
  int constant = 0;
  // A scalar, or an array read at `input_offset + index`.
  VariableId input = kNone;
  int input_offset = 0;
  bool wrapped = false;
  // The value goes through a device function, and then a private scalar.
  bool call = false;
  VariableId temporary = kNone;
};
inline constexpr int kModulus = 19;

struct Statement {
  enum Kind : std::uint8_t {
    // To the element `offset + index`.
    kStore,
    kAdd,
    kReduce,
    kLastprivate,
    // Adds to a scalar, or to the element `index % length`.
    kAtomicAdd,
    // Takes a ticket from `counter`, and stores it at `offset + ticket`.
    kAtomicCapture,
  };
  enum Operator : std::uint8_t { kSum, kProduct, kMax, kMin, kAnd, kOr, kXor };

  Kind kind = kStore;
  VariableId variable = kNone;
  int offset = 0;
  Operator op = kSum;
  VariableId counter = kNone;
  Expression value;
};

struct Loop {
  int first = 0;
  int trips = 1;
  int step = 1;
};

// In the order that they nest.
enum class Word : std::uint8_t {
  kTarget,
  kTeams,
  kDistribute,
  kParallel,
  kFor,
  kSimd,
  kLoop,
  kAccParallel,
  kAccKernels,
  kAccSerial,
  kGang,
  kWorker,
  kVector,
};

// One word of a construct's name.
struct Leaf {
  Word word = Word::kTarget;
  // It opens a directive of its own.
  bool split = false;
  // Of its team, chunk or vector, unless 0. Below 0: a dynamic schedule.
  int size = 0;
};

// One directive of a kernel.
struct Layer {
  bool Has(Word word) const;

  std::vector<Leaf> leaves;
  // The loops that it applies to; 0 for a plain region.
  int loops = 0;
};

struct Kernel {
  int Iterations() const;
  std::vector<Layer> Layers() const;
  bool Has(Word word) const;
  std::set<VariableId> Temporaries() const;
  // The variables that its statements share with the host.
  std::set<VariableId> Shared() const;
  const Map* MapOf(VariableId variable) const;
  // The index of the directive that gets the `private` clause.
  std::size_t PrivateLayer() const;

  std::vector<Leaf> leaves;
  // Those that no directive takes are sequential.
  std::vector<Loop> loops;
  // Of the outermost loop directive. `tile` is a tile's edge, unless 0.
  int collapse = 1;
  int tile = 0;
  std::vector<Statement> statements;
  // A shared variable that is not here is implicit.
  std::vector<Map> maps;
  bool async = false;
  // Asynchronous kernels with one queue above 0 run in order.
  int queue = 0;
};

// True if `layer` names the statement's variable in its own kind of clause.
bool Carries(const Layer& layer, const Statement& statement);

// A product's factor is not 1 at every this many iterations, which keeps it
// exact.
inline int ProductStride(const Kernel& kernel) {
  return kernel.Iterations() / 8 + 1;
}

struct Step {
  enum Kind : std::uint8_t {
    kKernel,
    kUpdateDevice,
    kUpdateHost,
    // The host adds 1 to each element.
    kHostAdd,
    kWait,
  };
  Kind kind = kKernel;
  Kernel kernel;
  VariableId variable = kNone;
  Section section;
};

// A function that shares nothing with the others.
struct Case {
  std::set<VariableId> Used() const;

  std::vector<Variable> variables;
  // A data region around the steps, unless empty.
  std::vector<Map> region;
  // With `enter data` and `exit data`.
  bool unstructured = false;
  std::vector<Step> steps;
};

struct Model {
  Api api = Api::kOpenMp;
  // It says whether it runs on a device.
  bool probe = true;
  std::vector<Case> cases;
};

}  // namespace reprofarm::generator
