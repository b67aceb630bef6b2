"""How often an error bar lies: many seeds of each setting, against exact values or long independent runs."""
