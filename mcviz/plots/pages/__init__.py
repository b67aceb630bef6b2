"""One module for each page: what it shows, and how it answers the mouse."""
