"""Two independent HLSL front ends, each of which returns the SPIR-V of the pixel shader `main`."""

import ctypes
import importlib.util
import subprocess
import tempfile
from pathlib import Path


def optimize_spirv(path):
    """Folds the constant vectors, which wgpu's own translation of SPIR-V would fold into invalid code."""
    return subprocess.run(["spirv-opt", "-O", path, "-o", "-"], check=True, stdout=subprocess.PIPE).stdout


def compile_with_glslang(source):
    with tempfile.TemporaryDirectory() as directory:
        source_path = Path(directory, "shader.hlsl")
        source_path.write_text(source)
        output_path = Path(directory, "shader.spv")
        command = ["glslangValidator", "-D", "-V", "-S", "frag", "-e", "main", "--quiet", "-o", output_path]
        subprocess.run([*command, source_path], check=True)
        return optimize_spirv(output_path)


def compile_with_slang(source):
    """Uses the C interface of the compiler library in slangpy, which takes the arguments of slangc."""
    library_directory = Path(importlib.util.find_spec("slangpy").origin).parent
    slang = ctypes.CDLL(next(library_directory.glob("libslang-compiler.so*")))
    slang.spCreateSession.restype = slang.spCreateCompileRequest.restype = ctypes.c_void_p
    slang.spGetDiagnosticOutput.restype = ctypes.c_char_p
    session = ctypes.c_void_p(slang.spCreateSession(None))
    request = ctypes.c_void_p(slang.spCreateCompileRequest(session))
    with tempfile.TemporaryDirectory() as directory:
        source_path = Path(directory, "shader.hlsl")
        source_path.write_text(source)
        output_path = Path(directory, "shader.spv")
        options = ["-entry", "main", "-stage", "fragment", "-target", "spirv", "-profile", "glsl_450+spirv_1_3"]
        # Debian's spirv-opt does not know the source language that Slang's own back end records.
        options.append("-emit-spirv-via-glsl")
        arguments = [str(argument).encode() for argument in (source_path, *options, "-o", output_path)]
        # Only in this mode does it write the output file. The function has C++ linkage.
        slang._Z28spSetCommandLineCompilerModePN5slang15ICompileRequestE(request)
        status = slang.spProcessCommandLineArguments(
            request, (ctypes.c_char_p * len(arguments))(*arguments), len(arguments)
        )
        status = status or slang.spCompile(request)
        diagnostics = slang.spGetDiagnosticOutput(request).decode()
        if status != 0 or diagnostics:
            raise SystemExit(f"slang returned {status}: {diagnostics}")
        return optimize_spirv(output_path)


COMPILERS = {"glslang": compile_with_glslang, "slang": compile_with_slang}
