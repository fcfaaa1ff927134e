"""Generated wire types, which are private to the package."""
