"""Runs the examples of one page, in order, in one folder."""

import ast
import json
import re
import subprocess
import sys

import commands
import compiled
from pages import Fault, check_output
from site_under_test import HERE, TREE

PROBLEM = re.compile(
    r"(r?fft|d[cs]t[1-4]|hadamard|su(b|per)set-zeta|structured|ntt|convolve|overlap-add) \d[\dx^]* b?[fu]\d+\b")
PLACEHOLDER = re.compile(r"\.\.\.|[= ][A-Z]+\b")
CMAKE_PROJECT = """cmake_minimum_required(VERSION 3.22)
project(example CXX)
file(WRITE ${CMAKE_BINARY_DIR}/app.cpp "#include <wingbeat/wingbeat.h>\\nint main() { return !wingbeat_version(); }")
add_executable(app ${CMAKE_BINARY_DIR}/app.cpp)
"""


class Examples:
    """A method run_KIND builds or parses a block of that kind, and gives a function that runs it, if anything does."""

    def __init__(self, site, page, all_blocks, folder):
        self.site, self.page, self.all_blocks, self.folder = site, page, all_blocks, folder
        self.interpreter = None

    def close(self):
        if self.interpreter:
            self.interpreter.communicate()

    def check(self, block):
        """Says what became of the block, or raises Fault or Missing."""
        if block.tested_by:
            commands.check_test_exists(self.site, block.tested_by)
        if block.file:
            return self.save(block)
        if not hasattr(self, f"run_{block.kind}"):
            raise Fault(f"nothing runs a block of the kind '{block.kind}'")
        run = getattr(self, f"run_{block.kind}")(block)
        if block.tested_by:
            return "run by other tests"
        if block.long and not self.site.runs_long:
            return "left to --long"
        if not run:
            if block.output is not None:
                raise Fault("this is not run, so its output cannot be checked")
            return "checked"
        self.site.require(*block.needs)
        printed = run()
        if block.output is not None:
            check_output(block.output, printed)
        return "run"

    def save(self, block):
        use = "cmake " if block.file.endswith("CMakeLists.txt") else block.file.rpartition("/")[2]
        later = self.page.blocks[self.page.blocks.index(block) + 1:]
        if not block.tested_by and not any(use in other.before + other.code + other.after for other in later):
            raise Fault(f"no later example uses {block.file}")
        file = self.folder / block.file
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(block.code, encoding="utf-8")
        return "saved"

    def runner(self, block, *command):
        return lambda: self.site.run(command, self.folder, block.fails)

    def run_sh(self, block):
        commands.check_script(self.site, block.code)
        if re.search(r"\b(cmake|pkg-config) ", block.code) and not block.tested_by and not block.long:
            self.site.install()
        hidden = "{{ :\n{}}} >&2\n".format
        script = hidden(block.before) + block.shortened() + hidden(block.after)
        return self.runner(block, "bash", "-euo", "pipefail", "-c", script)

    def run_c(self, block):
        if block.tested_by:
            return commands.check_excerpt(block.code, block.tested_by)
        return self.runner(block, *compiled.build(self.site, block, self.all_blocks))

    run_cpp = run_c

    def run_cuda(self, block):
        self.site.require("toolkit")
        file = self.folder / f"example-{block.line}.cu"
        file.write_text(block.before + block.code + block.after, encoding="utf-8")
        is_program = "int main(" in file.read_text(encoding="utf-8")
        linking = [f"-L{self.site.build}/lib", "-lwingbeat"] if is_program else ["-c"]
        self.site.run(["nvcc", "-std=c++17", f"-I{TREE}/include", file, "-o", file.with_suffix(""), *linking])
        return self.runner(block, file.with_suffix("")) if is_program else None

    def run_cmake(self, block):
        project = self.folder / f"project-{block.line}"
        project.mkdir()
        (project / "parse.cmake").write_text(f"if(FALSE)\n{block.code}endif()\n", encoding="utf-8")
        self.site.run(["cmake", "-P", "parse.cmake"], project)
        (project / "CMakeLists.txt").write_text(CMAKE_PROJECT + block.before + block.code + block.after)

        def run():
            self.site.install()
            return self.site.run(["sh", "-c", "cmake -B build >&2 && cmake --build build >&2 && build/app"], project)
        return run

    def run_python(self, block):
        try:
            ast.parse(block.code)
        except SyntaxError as error:
            raise Fault(error) from None
        return lambda: self.interpret(block)

    def interpret(self, block):
        self.site.require("package")
        self.interpreter = self.interpreter or subprocess.Popen(
            [sys.executable, HERE / "interpreter.py"], cwd=self.folder, env=self.site.environment_in(self.folder),
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        parts = [(block.before, "before"), ("\n" * (block.line - 1) + block.code, str(block.page)),
                 (block.after, "after")]
        print(json.dumps(parts), file=self.interpreter.stdin, flush=True)
        reply = self.interpreter.stdout.readline()
        if not reply:
            self.interpreter = None
            raise Fault("Python died")
        printed, error = json.loads(reply)
        if bool(error) != block.fails:
            raise Fault(error or "this should fail, and does not")
        return printed + error

    def plan(self, line, fails=False):
        problem, _, mapping = re.sub(r"(^|\s)#.*", "", line).partition(" @ ")
        if problem.strip():
            options = ["--arch", "sm_90", *(["--mapping", mapping] if mapping else [])]
            self.site.run(["wingbeat", "explain", problem, *options], self.folder, fails)

    def run_problem(self, block):
        for line in block.code.splitlines():
            self.plan(line, block.fails)

    def check_quoted(self, text, code):
        """Inline code, in the line `text`."""
        if PROBLEM.match(code) and not PLACEHOLDER.search(code):
            self.plan(code.replace("\\|", "|"), fails="<!-- refused -->" in text)
        elif code.startswith(("wingbeat ", "build/bin/", "bench/", "tests/", "tools/")):
            commands.check_command(self.site, code)

    def run_usage(self, block):
        commands.check_usage(self.site, block.code)

    def run_text(self, block):
        if PROBLEM.match(block.code) or commands.PROGRAM.match(block.code):
            raise Fault("this is code, not text: name its kind")
