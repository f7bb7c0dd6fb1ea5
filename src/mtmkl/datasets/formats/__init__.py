"""One module for each way of writing down the labels of images."""
