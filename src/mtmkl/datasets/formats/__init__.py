"""One module for each way of writing down the labels of images.

Each has ``find(files, labels)``, which returns the files that are in its format, and
``read(files, labels)``, which records what they say. `detection.FORMATS` lists the modules.
"""
