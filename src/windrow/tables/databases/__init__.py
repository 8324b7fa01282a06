"""Reading and writing databases. A driver is imported only when an address needs it."""

import warnings

# Beside pyOpenSSL, which Scrapy brings, importing PyMongo warns of a deprecation that is not the user's.
warnings.filterwarnings("ignore", module=r"pymongo\.ocsp_support")
