"""What one message or source may hold. Each limit is far above real use; past it, we refuse."""

MESSAGE_BYTES = 8 * 2**20
CELLS_PER_MESSAGE = 5_000_000  # events times features
CELLS_PER_DAY = 50_000_000  # of one source, by their own UTC day
FEATURES_PER_SOURCE = 1_000
CATEGORIES_PER_FEATURE = 1_000
EMBEDDING_WIDTH = 8_192
COHORT_FIELDS = 64
NESTING_DEPTH = 32
TEXT_LENGTH = 256  # ids, feature names, categories and cohort values, in characters
