"""From files of features and kernels to views: each file is a block, and the blocks are joined."""
