"""A dataset's statistics and likely faults. Every rule is general; none changes the data."""

from tinyrel.check.classes import ClassCount
from tinyrel.check.findings import Case, Finding
from tinyrel.check.report import Report, check

__all__ = ["Case", "ClassCount", "Finding", "Report", "check"]
