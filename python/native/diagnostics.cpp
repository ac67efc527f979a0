#include <map>

#include "geodesica/core/error.h"
#include "geodesica/io/cells.h"
#include "python/native/bindings.h"

namespace geodesica::python {
namespace {

/// "layer='counts'"
std::string as_keyword(const Option& option) {
  static const std::map<std::string, std::string> others{{"--header yes", "read_data(header=True)"},
                                                         {"--header no", "read_data(header=False)"},
                                                         {"--decimal-mark point", "read_data(decimal_mark='.')"},
                                                         {"--decimal-mark comma", "read_data(decimal_mark=',')"},
                                                         {"--encoding", "encoding, as in read_data(encoding=...)"},
                                                         {"--obsm", "use_rep=..."},
                                                         {"--by-position", "the values without their names"}};
  if (const auto found = others.find(as_flag(option)); found != others.end()) return found->second;
  const bool denies = option.is_switch && option.name.starts_with("no-");
  std::string name = option.name.substr(denies ? 3 : 0);
  std::ranges::replace(name, '-', '_');
  if (option.is_switch) return name + (denies ? "=False" : "=True");
  if (option.value.empty()) return name + "=...";
  if (const size_t equals = option.value.find('='); name == "fix" && equals != std::string::npos)
    return fmt::format("fix={{'{}': ...}}", option.value.substr(0, equals));
  return name + "=" + (io::parse_number(option.value) ? option.value : "'" + option.value + "'");
}

/// A name from a user's file may be in any encoding.
nb::str text_of(const Diagnostic& diagnostic) {
  const std::string text = diagnostic.spelled(as_keyword);
  return nb::steal<nb::str>(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace"));
}

}  // namespace

void bind_diagnostics(nb::module_& module) {
  const nb::exception<InputError> error(module, "InputError", PyExc_ValueError);
  nb::register_exception_translator(
      [](const std::exception_ptr& failure, void* kind) {
        try {
          std::rethrow_exception(failure);
        } catch (const InputError& fault) {
          PyErr_SetObject(static_cast<PyObject*>(kind), text_of(fault.diagnostic()).ptr());
        }
      },
      error.ptr());
  nb::class_<Diagnostic>(module, "Diagnostic")
      .def_prop_ro("is_info", [](const Diagnostic& diagnostic) { return diagnostic.severity == Severity::info; })
      .def("__str__", text_of);
}

}  // namespace geodesica::python
