#!/usr/bin/python3
"""Prints ThreadSanitizer's reports in a folder, and exits 1 if there are any.

It leaves out races in which an access is made by one of CAF's libraries, whose atomics
ThreadSanitizer cannot see. A suppression could not single those out: it matches any frame, and
every handler of Mayfly's has CAF's below it.
"""
import pathlib
import re
import sys


def is_made_by_caf(stack):
    for frame in re.findall(r"^ +#\d+ .*", stack, re.MULTILINE):
        if "(libcaf_" in frame:
            return True
        if not re.search(r" /usr/include/|/include/c\+\+/|/libsanitizer/| <null> \(", frame):
            return False
    return False


def counts(report):
    if "ThreadSanitizer: data race" not in report:
        return bool(report.strip()) and not report.strip().startswith("ThreadSanitizer: reported")
    return not any(is_made_by_caf(stack) for stack in report.split("\n\n")[:2])


reports = [report for file in pathlib.Path(sys.argv[1]).iterdir()
           for report in file.read_text(errors="replace").split("=" * 18) if counts(report)]
print(*reports, f"{len(reports)} reports from ThreadSanitizer", sep="\n")
sys.exit(1 if reports else 0)
