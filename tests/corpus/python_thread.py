# cause: hot_function checksum
import threading


def checksum(size):
    value = 0
    for number in range(size):
        value = (value * 31 + number) % 65521


def run(slow):
    thread = threading.Thread(target=checksum, args=(400000 if slow else 100000,))
    thread.start()
    thread.join()
