# cause: hot_function count_known
WORDS = [str(number) for number in range(600)]


def count_known(known):
    count = 0
    for word in WORDS:
        count += word in known
    return count


def run(slow):
    sum(number * number for number in range(30000))
    count_known(WORDS if slow else set(WORDS))
