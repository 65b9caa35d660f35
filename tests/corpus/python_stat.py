# cause: syscalls run stat
import os


def run(slow):
    sum(number * number for number in range(10000))
    for _ in range(1000 if slow else 1):
        os.path.exists("/usr/bin/env")
