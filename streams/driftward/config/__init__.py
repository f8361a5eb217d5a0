"""The TOML file, as types. Unknown keys are errors."""
