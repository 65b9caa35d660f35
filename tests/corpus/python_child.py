# cause: hot_function score
import multiprocessing


def score(size):
    value = 0
    for number in range(size):
        value += number * number


POOL = multiprocessing.get_context("fork").Pool(1)


def run(slow):
    POOL.apply(score, (300000 if slow else 100000,))
