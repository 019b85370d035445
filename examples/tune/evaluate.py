"""Train on a fixed budget of fresh examples, then print the loss on points that training never saw."""

import math
import random

import train

BUDGET = 8000


def spirals(count, source):
    for _ in range(count):
        label, radius = source.randrange(2), source.uniform(0.3, 3)
        angle = 1.5 * radius + math.pi * label + source.gauss(0, 0.4)
        yield radius * math.cos(angle), radius * math.sin(angle), label


def main():
    predict = train.fit(spirals(BUDGET, random.Random()))
    chances = [predict(x, y) if label else 1 - predict(x, y) for x, y, label in spirals(1000, random.Random(0))]
    if not all(0 <= chance <= 1 for chance in chances):
        raise SystemExit("the model must return chances between 0 and 1")
    print(f"val_loss: {-sum(math.log(max(chance, 1e-9)) for chance in chances) / len(chances):.5f}")
    print(f"val_accuracy: {sum(chance > 0.5 for chance in chances) / len(chances):.1%}")


if __name__ == "__main__":
    main()
