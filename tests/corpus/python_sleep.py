# cause: waiting run nanosleep
import time


def run(slow):
    sum(number * number for number in range(30000))
    if slow:
        time.sleep(0.002)
