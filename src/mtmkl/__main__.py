import sys

from mtmkl.cli import main

sys.exit(main())
