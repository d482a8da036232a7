"""Order candidate sources by how well they suit a target."""
