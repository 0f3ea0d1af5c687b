"""Gives the manual's checker pages with known faults. Usage: harness_test.py BUILD"""

import sys
import tempfile
from functools import partial
from pathlib import Path

from check import check_long_examples, check_manual
from site_under_test import Site

# Each page, and what its one fault must say.
PAGES = {
    "good": ("# A `b` c?\n[x](#a-b-c)\n```sh\necho 1 2 3\n```\n```output\n1 ...\n3\n```\n`fft 8 f32`", None),
    "indented": ("Text\n\n    wingbeat doctor", "indented"),
    "unnamed": ("```\nwingbeat doctor\n```", "nothing runs"),
    "unknown": ("```rust\nfn main() {}\n```", "nothing runs"),
    "unclosed": ("```sh\ntrue", "never closed"),
    "disguised": ("```text\nwingbeat doctor\n```", "is code"),
    "failing": ("```sh\nfalse\ntrue\n```", "exit status 1"),
    "passing": ("<!-- fails: it should -->\n```sh\ntrue\n```", "exit status 0"),
    "output": ("```sh\necho 12\n```\n```output\n1\n```", "it printed"),
    "checked": ("<!-- after: assert(x == 2); -->\n```c\nint x = 1;\n```", "x == 2"),
    "program": ("```c\nint main(void) { return undeclared; }\n```", "undeclared"),
    "python": ("<!-- needs gpu: parsed anyway -->\n```python\nprint(\n```", "line 1"),
    "problem": ("```problem\nfft 8 f32\nfft 8 f32 @ [4*4] threads=32\n```", "exit status 2"),
    "inline": ("Write `fft 8 f32 negacyclic`.", "negacyclic"),
    "flag": ("<!-- long: slow -->\n```sh\nwingbeat tune --minutes 1\n```", "has no --minutes"),
    "usage": ("```usage\nwingbeat run PROBLEM\n    [--quiet]\n```", "has no --quiet"),
    "path": ("<!-- long: slow -->\n```sh\ntools/absent\n```", "no tools/absent"),
    "shortened": ("<!-- shorten: false => true -->\n```sh\nfalse\n```", None),
    "outdated": ("<!-- long: slow -->\n<!-- shorten: 60 => 1 -->\n```sh\nsleep 5\n```", "not in the block"),
    "test": ("<!-- tested by no-such-test -->\n```sh\ntrue\n```", "no test"),
    "excerpt": ("<!-- tested by tests/main.cpp -->\n```cpp\nint absent;\n```", "with the line"),
    "unused": ("```json file=a.json\n{}\n```", "no later example"),
    "astray": ("<!-- fails: here -->\nText", "just before"),
    "link": ("[x](absent.md)", "leads nowhere"),
    "anchor": ("[x](good.md#absent)", "no heading"),
    "name": ("`wingbeat" + "_absent`", "the code has no"),
    "orphan": ("Text", "no link"),
}
LONG_PAGES = {
    "writing": ("<!-- long: it writes -->\n```sh\n[[ ! -L tools && -f CMakeLists.txt ]]\n```", None),
    "failing": ("<!-- long: slow -->\n```sh\nfalse\n```", "exit status 1"),
    "reading": ("```text file=a.txt\nA\n```\n<!-- long: slow -->\n```sh\ngrep A a.txt\n```", None),
    "lacking": ("<!-- long: slow -->\n<!-- needs absent: it is -->\n```sh\ntrue\n```", "for want of absent"),
    "others": ("```sh\nfalse\n```\n<!-- long: slow -->\n<!-- needs gpu: it does -->\n```sh\nfalse\n```", None),
}


def check_pages(texts, check, runs_long=False):
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch).resolve()
        (root / "docs").mkdir()
        (root / "README.md").write_text("\n".join(f"[x](docs/{name}.md)" for name in texts if name != "orphan"))
        for name, (text, _) in texts.items():
            (root / f"docs/{name}.md").write_text(text + "\n")
        pages = check(Site(Path(sys.argv[1]).resolve(), root, runs_long), root)
    assert len(pages) == len(texts) + 1
    for page in pages:
        expected = texts.get(page.path.stem, ("", None))[1]
        assert [expected in message for _, message in page.faults] == [True] if expected else not page.faults, page


check_pages(PAGES, check_manual)
check_pages(LONG_PAGES, partial(check_long_examples, of_gpu=False), runs_long=True)
