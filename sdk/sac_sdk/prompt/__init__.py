"""What the model is shown: the guide, the collection card and the preview."""
