"""Reading the likeliest passages first, and knowing when to stop."""
