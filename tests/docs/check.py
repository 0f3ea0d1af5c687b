#!/usr/bin/env python3
"""Builds and runs the examples of README.md and docs/, and checks what the pages refer to."""

import argparse
import os
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import references
from examples import Examples
from pages import Fault, read_page
from site_under_test import TREE, Missing, Site


def check_blocks(examples, blocks):
    """Adds to the page's faults, and tells what became of the blocks."""
    outcomes = Counter()
    for block in blocks:
        try:
            outcomes[examples.check(block)] += 1
        except Missing as missing:
            outcomes[f"not run for want of {missing}"] += 1
        except Fault as fault:
            examples.page.faults.append((block.line, str(fault)))
    return outcomes


def check_examples(site, page, all_blocks):
    examples = Examples(site, page, all_blocks, site.folder_for(page))
    outcomes = check_blocks(examples, page.blocks)
    for line, text, code in page.quoted():
        try:
            examples.check_quoted(text, code)
        except Fault as fault:
            page.faults.append((line, f"`{code}`: {fault}"))
    examples.close()
    return outcomes


def summary(outcomes):
    return ", ".join(f"{count} {outcome}" for outcome, count in outcomes.most_common()) or "no examples"


def report(page, root, outcomes, start):
    name = page.path.relative_to(root)
    faults = "".join(f"{name}:{line}: FAULT: {message.rstrip()}\n" for line, message in sorted(page.faults))
    print(f"{faults}{name}: {summary(outcomes)} ({time.monotonic() - start:.0f} s)", flush=True)


def conclude(site, outcomes, pages):
    print(f"On {site.device}: {summary(outcomes)}; {sum(len(page.faults) for page in pages)} faults")


def read_manual(root, only):
    """Every page by its path, and those to check."""
    pages = {path: read_page(path) for path in [root / "README.md", *sorted((root / "docs").glob("*.md"))]}
    return pages, [pages[path.resolve()] for path in only] or list(pages.values())


def check_manual(site, root, only=()):
    """Gives the pages that were checked, each with its faults."""
    pages, chosen = read_manual(root, only)
    all_blocks = [block for page in chosen for block in page.blocks]
    reachable = references.reachable(root / "README.md", pages)

    def check_page(page):
        start = time.monotonic()
        page.faults += [*references.broken_links(page, pages), *references.unknown_names(page, TREE)]
        if page.path not in reachable:
            page.faults.append((1, "no link from README.md leads here"))
        outcomes = check_examples(site, page, all_blocks)
        report(page, root, outcomes, start)
        return outcomes

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        conclude(site, sum(pool.map(check_page, chosen), Counter()), chosen)
    return chosen


def long_blocks(page, of_gpu):
    """With the files that they use."""
    examples = [block for block in page.blocks if block.long and ("gpu" in block.needs) == of_gpu]
    code = "".join(block.before + block.code + block.after for block in examples)
    return [block for block in page.blocks if block in examples or block.file and block.file in code]


def check_long_examples(site, root, of_gpu, only=()):
    """One at a time, since they take every core or time the GPU."""
    _, chosen = read_manual(root, only)
    folder = site.copy_of_checkout()
    total = Counter()
    for page in chosen:
        if blocks := long_blocks(page, of_gpu):
            start = time.monotonic()
            outcomes = check_blocks(Examples(site, page, blocks, folder), blocks)
            page.faults += [(blocks[0].line, outcome) for outcome in outcomes if outcome not in ("run", "saved")]
            report(page, root, outcomes, start)
            total += outcomes
    conclude(site, total, chosen)
    return chosen


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build's folder, or an installation")
    parser.add_argument("pages", type=Path, nargs="*", help="by default, all of them")
    parser.add_argument("--long", choices=("host", "gpu"), help="run only the long examples, without or with a GPU")
    arguments = parser.parse_intermixed_args()
    with tempfile.TemporaryDirectory(prefix="wingbeat-docs-") as scratch:
        site = Site(arguments.build.resolve(), Path(scratch), runs_long=bool(arguments.long))
        if arguments.long:
            pages = check_long_examples(site, TREE, arguments.long == "gpu", arguments.pages)
        else:
            pages = check_manual(site, TREE, arguments.pages)
    return any(page.faults for page in pages)


if __name__ == "__main__":
    sys.exit(main())
