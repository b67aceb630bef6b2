"""What each plot shows, as plain data, and the renderer for exported figures."""
