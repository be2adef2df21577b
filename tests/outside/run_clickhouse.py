"""Runs the SQL statements on stdin in an embedded ClickHouse, and prints their rows as CSV."""

import sys

from chdb.session import Session

with Session(sys.argv[1]) as session:
    for statement in filter(str.strip, sys.stdin.read().split(";")):
        result = session.query(statement, "CSV")
        print(result.data() if result else "", end="")
