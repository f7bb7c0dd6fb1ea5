# "Multi-task Learning via Non-sparse Multiple Kernel Learning": config.yaml's own settings.
download:
  url: https://thor.robots.ox.ac.uk/pascal/VOC/voc2009/VOCtrainval_11-May-2009.tar
  checksum: sha256:11cbe1741fb5bdadbbca3c08e9ec62cd95c14884845527d50847bc2cf57e7fd6
expected_data: {task: multilabel, samples: 7054, classes: 20}
group_near_duplicates: false
results:
  pairs: [[cat, dog], [chair, diningtable]]
  paper_comparison: true
  paper_means: true
