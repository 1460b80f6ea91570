import sys

from tammar._cli import main

sys.exit(main())
