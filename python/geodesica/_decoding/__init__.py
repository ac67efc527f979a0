"""Users' decoders: exported to the native engine, or called in their own framework."""
