import sys

from mtmkl.steps.runner import main

sys.exit(main(sys.argv[1:]))
