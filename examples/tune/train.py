"""A small neural network that tells two spirals apart. This is the file to experiment with."""

import math
import random

HIDDEN = 2
LEARNING_RATE = 0.0003


def fit(examples):
    """Learn from a stream of (x, y, label), and return a function from (x, y) to the chance of label 1."""
    inner = [[random.gauss(0, 1) for _ in range(3)] for _ in range(HIDDEN)]
    outer = [random.gauss(0, 0.1) for _ in range(HIDDEN)]

    def forward(x, y):
        hidden = [math.tanh(wx * x + wy * y + bias) for wx, wy, bias in inner]
        logit = sum(w * h for w, h in zip(outer, hidden))
        return hidden, 0.5 + 0.5 * math.tanh(logit / 2)

    for x, y, label in examples:
        hidden, chance = forward(x, y)
        step = LEARNING_RATE * (label - chance)
        for i, (weights, h) in enumerate(zip(inner, hidden)):
            back = step * outer[i] * (1 - h * h)
            outer[i] += step * h
            weights[0] += back * x
            weights[1] += back * y
            weights[2] += back

    return lambda x, y: forward(x, y)[1]
