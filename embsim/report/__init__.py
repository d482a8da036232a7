"""Tables, figures and pages. Each result brings its own `View`, so nothing here knows a command."""
