import json
import sys

import apitap  # type: ignore[import-not-found]

print(apitap.transfer(**json.loads(sys.argv[1])))
