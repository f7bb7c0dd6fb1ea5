"""Published figures, to print beside ours."""

# The last row of Table 1 in Samek, Binder and Kawanabe, "Multi-task Learning via Non-sparse
# Multiple Kernel Learning": mean AP over ten splits of VOC2009.
PAPER_MEAN_AP = {
    "B_ave": 0.4909,
    "B_2mkl": 0.4914,
    "B_1mkl": 0.4745,
    "M_ave": 0.4912,
    "M_2mkl": 0.5002,
    "M_1mkl": 0.4761,
}
VOC_CLASSES = (
    *("aeroplane", "bicycle", "bird", "boat", "bottle", "bus", "car", "cat", "chair", "cow"),
    *("diningtable", "dog", "horse", "motorbike", "person", "pottedplant", "sheep", "sofa"),
    *("train", "tvmonitor"),
)
