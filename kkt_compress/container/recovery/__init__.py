"""Finding and mending the blocks of a damaged archive. None of this is part of the format."""
