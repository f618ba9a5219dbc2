"""Built-in models, timm's and the user's own, behind one interface."""
