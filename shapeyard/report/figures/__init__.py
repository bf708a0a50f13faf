"""Pictures of one shape, in Matplotlib. Nothing here touches pyplot."""
