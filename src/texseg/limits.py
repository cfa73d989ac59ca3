"""The largest inputs that texseg accepts. Readers refuse anything past them before decoding it."""

MAX_PIXELS = 50_000_000_000  # a whole glass slide at 40x is about 20 gigapixels
MAX_DECODED_BYTES = 2_000_000_000  # of a PNG, a JPEG or one TIFF strip, which can only be decoded whole
MAX_BANDS = 256  # hyperspectral sensors have up to about 240
MAX_CLASSES = 64  # in one image or model; land-cover schemes have up to 44
MAX_CLASS_ID = 65_535  # label images are at most 16-bit
MAX_LABEL_ROWS = 2_000_000  # of a table of clicks or links
MAX_PLANES = 1_000_000  # of an OME-TIFF; a long light-sheet series has about 100,000
MAX_SIDE = 1_000_000  # pixels; libpng's own limit, and three times the length of a slide at 40x
MIN_STORED_SHARE = 0.001  # of the tiles of an image past MAX_DECODED_BYTES; with fewer its size is a claim
