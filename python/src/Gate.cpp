//===- Gate.cpp - Keep PyTorch's eager ops out of Python ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// `histo.accelerate` decides in Python, and a trip there from PyTorch's
// dispatcher takes as long as a small op. So a gate stands before each of its
// kernels. It sends a call straight to PyTorch's own kernel if that is too
// small to gain from, or if Python has left one of the same *form*: a hash of
// all that its rules may read. If Python has turned such a call into one launch
// in place, the gate replays that.
//
//===----------------------------------------------------------------------===//

#include "Module.h"

#include "Interpreter.h"
#include "Recording.h"
#include "Torch.h"

#include <nanobind/stl/array.h>
#include <nanobind/stl/vector.h>

#include <array>
#include <atomic>

namespace nb = nanobind;
using namespace histo::python;
using namespace histo::python::pytorch;

namespace {
/// See `add_gate` in histo/_native.pyi.
struct Gate {
  void pass(const void *op, uint64_t keys, Stack &stack) const;
  bool isSmall(const Value *arguments) const;
  /// 0 if it has none.
  uint64_t hashForm(const Value *arguments) const;

  Kernel stock, python;
  uint64_t plainKeys;
  std::vector<bool> areLists;
  size_t samples;
  std::array<double, 64> fewest;
};

/// The launch for calls of one form. It reads the arguments at `inputs`, and
/// adds into the first argument.
struct Replay {
  /// Only this may be read without the GIL.
  std::atomic<uint64_t> form = 0;
  nb::object recording;
  std::array<size_t, 2> inputs;
};
} // namespace

static constexpr size_t kMostGates = 64, kRememberedForms = 4096;

/// Never destroyed, since other threads may be running at exit.
static auto &gates = *new std::array<Gate, kMostGates>;
/// The hashes of the forms that were left. One evicts another that has its
/// place, and Python then decides that one again.
static std::array<std::atomic<uint64_t>, kRememberedForms> leftForms;
/// The recorded launches, placed by their forms in the same way. Calls whose
/// recording is evicted go through Python from then on.
static auto &replays = *new std::array<Replay, kRememberedForms>();
/// The calls of `histo.explain`, which wants to hear of every op.
static std::atomic<int> listeners = 0;
/// That of the call which this thread has passed to Python.
static thread_local uint64_t currentForm = 0;

namespace {
/// Python may run other ops before it asks for this one's form.
class FormScope {
public:
  explicit FormScope(uint64_t form) : outer(std::exchange(currentForm, form)) {}
  FormScope(const FormScope &) = delete;
  ~FormScope() { currentForm = outer; }

private:
  uint64_t outer;
};
} // namespace

bool Gate::isSmall(const Value *arguments) const {
  uint64_t span = countElements(arguments[0]);
  return static_cast<double>(countElements(arguments[samples])) <
         fewest[span == 0 ? 0 : 64 - __builtin_clzll(span)];
}

uint64_t Gate::hashForm(const Value *arguments) const {
  auto hash = reinterpret_cast<uintptr_t>(this);
  WordUser mix = [&](uint64_t word) {
    constexpr uint64_t goldenRatio = 0x9e3779b97f4a7c15;
    hash = (hash ^ word) * goldenRatio;
    hash ^= hash >> 32;
  };
  try {
    for (size_t i = 0; i < areLists.size(); ++i)
      describe(arguments[i], areLists[i], mix);
  } catch (const std::exception &) {
    return 0;
  }
  describeModes(mix);
  return hash;
}

/// Gives false if the call is still to be made. Its target is then as it was,
/// and Python will give PyTorch's error for any fault.
static bool replay(uint64_t form, const Value *arguments) {
  const Replay &found = replays[form % kRememberedForms];
  if (found.form != form)
    return false;
  bool isDone = false;
  attemptWithGil([&] {
    // Another thread may evict it, before or during the launch.
    if (found.form != form)
      return;
    nb::object recording = found.recording;
    void *target = getAddress(arguments[0], /*isWritten=*/true);
    isDone = nb::inst_ptr<Recording>(recording)->replay(
        {getAddress(arguments[found.inputs[0]], /*isWritten=*/false),
         getAddress(arguments[found.inputs[1]], /*isWritten=*/false), target});
  });
  return isDone;
}

void Gate::pass(const void *op, uint64_t keys, Stack &stack) const {
  auto leave = [&] { stock.function(stock.functor, op, keys, &stack); };
  uint64_t form = 0;
  const Value *arguments = &stack[stack.size() - areLists.size()];
  if (listeners == 0 && (keys & ~plainKeys) == 0) {
    if (isSmall(arguments))
      return leave();
    form = hashForm(arguments);
  }
  if (form != 0 && leftForms[form % kRememberedForms] == form)
    return leave();
  // An op in place returns its first argument.
  if (form != 0 && replay(form, arguments))
    return drop(stack, areLists.size() - 1);
  FormScope scope(form);
  python.function(python.functor, op, keys, &stack);
}

/// A kernel with no functor has no state, so each gate needs its own function.
template <size_t... Numbers>
static constexpr auto listEntrances(std::index_sequence<Numbers...>) {
  return std::array<Kernel::Function *, kMostGates>{
      [](void *, const void *op, uint64_t keys, Stack *stack) {
        gates[Numbers].pass(op, keys, *stack);
      }...};
}

static void addGate(size_t number, nb::handle library, const char *op,
                    nb::handle stock, nb::handle python, uint64_t plainKeys,
                    std::vector<bool> areLists, size_t samples,
                    const std::array<double, 64> &fewest) {
  gates.at(number) = {getKernel(stock),    getKernel(python), plainKeys,
                      std::move(areLists), samples,           fewest};
  std::fill(leftForms.begin(), leftForms.end(), 0);
  for (Replay &replay : replays)
    replay.form = 0;
  addKernel(library, op,
            listEntrances(std::make_index_sequence<kMostGates>())[number]);
}

static void replayForm(uint64_t form, const Recording &recording,
                       std::array<size_t, 2> inputs) {
  Replay &replay = replays[form % kRememberedForms];
  replay.form = form;
  replay.inputs = inputs;
  replay.recording = nb::find(recording);
}

void histo::python::defineGates(nb::module_ &module) {
  module.def("add_gate", addGate);
  module.def("get_form", [] { return currentForm; });
  module.def("leave_form",
             [](uint64_t form) { leftForms[form % kRememberedForms] = form; });
  module.def("replay_form", replayForm);
  module.def("add_listeners", [](int count) { listeners += count; });
}
