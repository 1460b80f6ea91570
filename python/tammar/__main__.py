import sys

from tammar._commands.cli import main

sys.exit(main())
