"""The figures of the OBSCURE slides, a confusion matrix and the kernel weights."""
