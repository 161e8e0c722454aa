"""Compiling a kernel's helpers only as far as it takes to link them into the kernel.

Numba would optimize each helper and make machine code of it, and do the same again in each of its
callers. Nothing ever runs those copies, and they are a third of the time of a first run.
"""

from collections.abc import Callable

from llvmlite import binding
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler, CompileResult


class _Library(JITCodeLibrary):
    """It hands its code to callers as it is, and keeps only what Numba looks up in it."""

    _final_module: binding.ModuleRef

    def _optimize_functions(self, module: binding.ModuleRef) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        self._finalized = True
        self._get_module_for_linking()  # It is kept for later calls.
        self._finalized = False
        bare = self._codegen._create_empty_module(self.name)
        variables = self._final_module.global_variables
        environments = [str(variable) for variable in variables if "NumbaEnv" in variable.name]
        self._final_module = binding.parse_assembly("\n".join([str(bare), *environments]))


class HelperCompiler(Compiler):
    """The `pipeline_class` for functions that only kernels call."""

    def compile_extra(self, function: Callable[..., object]) -> CompileResult:
        self.state.library = _Library(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)
