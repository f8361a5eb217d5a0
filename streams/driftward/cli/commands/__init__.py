"""Each module here adds its commands. It imports heavy things only when one runs."""
