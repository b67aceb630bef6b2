"""What a window holds, without Qt."""
