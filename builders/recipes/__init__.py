"""Reading a recipe, and the recipes that come with bgmbench."""
